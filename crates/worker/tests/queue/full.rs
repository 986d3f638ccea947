//! Stores, queues and accounts that are full, or that demand a size.

use async_nats::jetstream::consumer::PullConsumer;
use cyclotome_worker::{Error, FailureKind};
use futures_util::StreamExt;
use futures_util::future::join_all;

use crate::by_hand::ByHand;
use crate::processes::{STORE, Server};
use crate::tenant::Tenant;

/// Leaves the store so many bytes of room.
async fn leave_room(server: &Server, bytes: usize) {
    let jetstream = server.jetstream().await;
    let mut info = jetstream.get_stream(STORE).await.unwrap().cached_info().clone();
    info.config.max_bytes = info.state.bytes as i64 + bytes as i64;
    jetstream.update_stream(info.config).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn in_a_store_without_a_free_byte_each_job_ends_in_its_result_or_its_error() {
    let server = Server::start("--tenant acme").await;
    let tenant = Tenant::small(server.client("acme").await).await;
    let first = tenant.context.record(4, |it, x| Ok(vec![it.negate(&x[0])?])).unwrap();
    let (shrinks, grows) = (tenant.store(first).await, tenant.task(0).await);
    let before = server.stored().await;
    for (task, inputs, expected) in [
        (&shrinks, 4, None),
        (&grows, 2, Some(FailureKind::StoreFull)),
        (&grows, 1, Some(FailureKind::Refused)),
    ] {
        leave_room(&server, 1 << 30).await;
        let job = tenant.submit(task, &vec![tenant.encrypt(1, 1); inputs]).await;
        leave_room(&server, 0).await;
        let _worker = server.worker("--attempts 2").await;
        match expected {
            None => tenant.check(&job).await,
            Some(kind) => assert_eq!(tenant.failure(&job.id).await.kind, kind),
        }
        server.queue_empties().await;
        tenant.client.remove(&job.id).await.unwrap();
        assert_eq!(server.stored().await, before);
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn a_job_with_no_room_even_for_its_error_ends_its_wait() {
    let server = Server::start("--tenant acme").await;
    let tenant = Tenant::small(server.client("acme").await).await;
    let (task, before) = (tenant.task(0).await, server.stored().await);
    let job = tenant.submit(&task, &[]).await;
    leave_room(&server, 0).await;
    let _worker = server.worker("--attempts 1").await;
    assert_eq!(tenant.wait(&job.id).await.unwrap_err(), Error::UnknownJob);
    server.queue_empties().await;
    assert_eq!(server.stored().await, before);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn a_full_account_is_a_full_store() {
    let server = Server::with_account("max_file: 4MB").await;
    server.setup("--tenant acme");
    let tenant = Tenant::small(server.client("acme").await).await;
    let (task, before) = (tenant.task(0).await, server.stored().await);
    let x = tenant.encrypt(1, 64);
    let refused = tenant.client.submit(&task.stored, &tenant.stored_keys, [&x, &x]).await;
    assert_eq!((refused, server.stored().await), (Err(Error::StoreFull), before));

    // The account gets back the room of each job, though together they would fill it twice.
    let _worker = server.worker("--attempts 1").await;
    for _ in 0..5 {
        let job = tenant.submit(&task, &vec![tenant.encrypt(1, 8); 2]).await;
        tenant.check(&job).await;
        tenant.client.remove(&job.id).await.unwrap();
    }
    let job = tenant.submit(&task, &vec![tenant.encrypt(1, 32); 2]).await;
    assert_eq!(tenant.failure(&job.id).await.kind, FailureKind::StoreFull);
    tenant.client.remove(&job.id).await.unwrap();
    assert_eq!(server.stored().await, before);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn nothing_stays_of_a_job_that_another_client_wrote_or_that_comes_back_once_removed() {
    let server = Server::start("--tenant acme --ack-wait 1s").await;
    let tenant = Tenant::small(server.client("acme").await).await;
    let (task, before) = (tenant.task(0).await, server.stored().await);
    let job = ByHand::new(&server).await.submit("1", b"{}", &[0; 1 << 20]).await;
    tenant.client.remove(&job).await.unwrap();
    tenant.client.remove(&tenant.job(&task, 1).await.id).await.unwrap();
    assert_eq!(server.stored().await, before);

    // Both are delivered, and get no acknowledgement.
    let queue = server.jetstream().await.get_stream("cyclotome_jobs").await.unwrap();
    let consumer: PullConsumer = queue.get_consumer("workers").await.unwrap();
    assert_eq!(consumer.batch().max_messages(2).messages().await.unwrap().count().await, 2);
    let _worker = server.worker("").await;
    server.queue_empties().await;
    assert_eq!(server.stored().await, before);
}

/// NATS 2.9 takes a message whose payload fits, and drops the oldest to make room for the rest.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn neither_an_object_that_nearly_fits_nor_a_lower_limit_drops_another() {
    let server = Server::start("--tenant acme").await;
    let tenant = Tenant::small(server.client("acme").await).await;
    let (task, before) = (tenant.task(0).await, server.stored().await);
    let mut outcomes = Vec::new();
    for room in (0..4096).step_by(32) {
        leave_room(&server, room).await;
        outcomes.push(server.client("acme").await.store_program(&task.program).await.err());
        assert_eq!(server.stored().await, before, "with {room} bytes of room");
    }
    outcomes.dedup();
    assert_eq!(outcomes, [Some(Error::StoreFull), None]);

    let done = server.command("setup --tenant acme --store-size 64KiB");
    assert!(String::from_utf8_lossy(&done.stderr).contains("already holds"), "{done:?}");
    assert_eq!((done.status.code(), server.stored().await), (Some(1), before));
}

pub async fn store_the_same_keys_at_once(servers: &[&Server]) {
    let tenant = Tenant::small(servers[0].client("acme").await).await;
    let before = servers[0].stored().await;
    let clients = join_all(servers.iter().cycle().take(4).map(|it| it.client("acme"))).await;
    for _ in 0..5 {
        for stored in join_all(clients.iter().map(|it| it.store_keys(&tenant.keys))).await {
            stored.unwrap();
        }
        assert_eq!(servers[0].stored().await, before);
    }
    let _worker = servers[0].worker("").await;
    tenant.check(&tenant.job(&tenant.task(0).await, 1).await).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn clients_that_store_the_same_keys_at_once_leave_one_copy() {
    store_the_same_keys_at_once(&[&Server::start("--tenant acme").await]).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn an_account_that_demands_sizes_gets_those_that_fit() {
    for limits in ["max_file: 64MB", "disk_max_stream_bytes: 8MB", "max_streams: 3"] {
        let server = Server::with_account(&format!("max_bytes_required: true, {limits}")).await;
        server.setup("--tenant acme --tenant globex");
        server.setup("--tenant acme --expire 1h");
        let _worker = server.worker("").await;
        for name in ["acme", "globex"] {
            let tenant = Tenant::small(server.client(name).await).await;
            tenant.check(&tenant.job(&tenant.task(0).await, 1).await).await;
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn a_full_queue_refuses_a_job_and_keeps_the_others() {
    let server = Server::start("--tenant acme --queue-size 16KiB").await;
    let tenant = Tenant::small(server.client("acme").await).await;
    let (task, x) = (tenant.task(0).await, tenant.encrypt(1, 1));
    let jobs = join_all((0..3).map(|value| tenant.job(&task, value))).await;
    let before = server.stored().await;
    let submit = || tenant.client.submit(&task.stored, &tenant.stored_keys, [&x, &x]);
    assert_eq!((submit().await, server.stored().await), (Err(Error::QueueFull), before));
    assert_eq!(server.command("setup --queue-size 8KiB").status.code(), Some(1));

    server.setup("--queue-size 1MiB");
    submit().await.unwrap();
    let _worker = server.worker("").await;
    for job in &jobs {
        tenant.check(job).await;
    }
}
