//! Links that are slow, that break, and that are not there yet.

use std::time::Duration;

use cyclotome::{Bfv, EvaluationKeys};
use cyclotome_worker::{Client, Error, Settings};
use futures_util::future::join_all;

use crate::processes::{Server, until};
use crate::proxy::Proxy;
use crate::tenant::Tenant;

/// Of at least so many KiB.
fn large_keys(tenant: &Tenant<Bfv>, size: usize) -> EvaluationKeys<Bfv> {
    let count = (size << 10).div_ceil(tenant.keys.to_bytes().unwrap().len() / 2);
    let keys = tenant.owner.evaluation_keys().relinearization();
    keys.rotations((1..count).map(|step| step as _)).generate().unwrap()
}

async fn client_behind(proxy: &Proxy, patience: u64) -> Client {
    let settings = Settings::new(proxy.url()).patience(Duration::from_secs(patience));
    Client::connect(&settings, "acme").await.unwrap()
}

/// So many sets of keys go up at once, and then the jobs that need them.
async fn keys_cross_once(megabits: f64, sets: usize, size: usize) {
    let server = Server::start("--tenant acme").await;
    let proxy = Proxy::new(Some(server.port), megabits).await;
    let tenant = Tenant::small(server.client("acme").await).await;
    let (task, slow) = (tenant.task(0).await, client_behind(&proxy, 60).await);
    let keys: Vec<_> = (0..sets).map(|_| large_keys(&tenant, size)).collect();
    let bytes = sets * keys[0].to_bytes().unwrap().len();
    let stored = join_all(keys.iter().map(|keys| slow.store_keys(keys))).await;
    let stored: Vec<_> = stored.into_iter().map(Result::unwrap).collect();
    assert!(proxy.carried()[0] < bytes * 11 / 10, "{:?} for {bytes}", proxy.carried());

    let (before, x, mut jobs) = (server.stored().await, tenant.encrypt(3, 1), Vec::new());
    for keys in &stored {
        jobs.push(tenant.client.submit(&task.stored, keys, [&x, &x]).await.unwrap());
    }
    let worker = server.worker(&format!("--server {}", proxy.url())).await;
    for job in &jobs {
        let sum = tenant.owner.decrypt(&tenant.wait(job).await.unwrap()[1]).unwrap();
        assert_eq!(sum.decode().unwrap()[0], 6);
        tenant.client.remove(job).await.unwrap();
    }
    let bytes = bytes + sets * 2 * x.to_bytes().unwrap().len();
    assert!(proxy.carried()[1] < bytes * 11 / 10, "{:?} for {bytes}", proxy.carried());
    assert_eq!((server.stored().await, worker.count("WARN")), (before, 0));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn many_keys_at_once_cross_20_megabits() {
    keys_cross_once(20.0, 20, 900).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn keys_cross_a_link_on_which_one_chunk_takes_six_seconds() {
    keys_cross_once(1.0, 1, 750).await;
}

async fn has_carried(proxy: &Proxy, bytes: usize) {
    until("part of an upload", async || (proxy.carried()[0] > bytes).then_some(())).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn an_upload_goes_on_where_its_link_broke() {
    let server = Server::start("--tenant acme").await;
    let proxy = Proxy::new(Some(server.port), 40.0).await;
    let mut tenant = Tenant::small(server.client("acme").await).await;
    tenant.keys = large_keys(&tenant, 6 << 10);
    let client = client_behind(&proxy, 60).await;
    let break_once = async {
        has_carried(&proxy, 4 << 20).await;
        proxy.lead_to(Some(server.port));
    };
    tenant.stored_keys = tokio::join!(client.store_keys(&tenant.keys), break_once).0.unwrap();
    assert!(proxy.carried()[0] < tenant.keys.to_bytes().unwrap().len() + (2 << 20));
    let _worker = server.worker("").await;
    tenant.check(&tenant.job(&tenant.task(0).await, 1).await).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn an_upload_that_is_dropped_or_cut_off_leaves_nothing() {
    let server = Server::start("--tenant acme").await;
    let proxy = Proxy::new(Some(server.port), 20.0).await;
    let tenant = Tenant::small(server.client("acme").await).await;
    let (task, client) = (tenant.task(0).await, client_behind(&proxy, 1).await);
    let (keys, x, before) =
        (large_keys(&tenant, 6 << 10), tenant.encrypt(1, 80), server.stored().await);
    let has_begun = async || {
        until("a chunk", async || (server.stored().await > before).then_some(())).await;
    };
    tokio::select! {
        _ = client.store_keys(&keys) => panic!("the keys went up too soon"),
        () = has_begun() => server.store_returns_to(before),
    }
    .await;
    tokio::select! {
        _ = client.submit(&task.stored, &tenant.stored_keys, [&x, &x]) => panic!("too soon"),
        () = has_begun() => server.store_returns_to(before),
    }
    .await;
    assert_eq!(server.messages_in("cyclotome_jobs").await, 0);

    let cut = async {
        has_begun().await;
        proxy.lead_to(None);
    };
    assert!(matches!(tokio::join!(client.store_keys(&keys), cut).0, Err(Error::Nats { .. })));
    proxy.lead_to(Some(server.port));
    server.store_returns_to(before).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn a_worker_waits_for_its_server_and_then_for_the_queue() {
    let server = Server::configured("jetstream { store_dir: store }").await;
    let proxy = Proxy::new(None, f64::INFINITY).await;
    let [mut stopped, worker] =
        [(); 2].map(|()| server.spawn(&format!("run --device cpu --server {}", proxy.url())));
    stopped.logged("waiting").await;
    stopped.signal("TERM");
    assert!(stopped.ended().await.success());

    worker.logged("waiting").await;
    proxy.lead_to(Some(server.port));
    worker.logged("cyclotome-worker setup").await;
    server.setup("--tenant acme");
    let tenant = Tenant::small(server.client("acme").await).await;
    tenant.check(&tenant.job(&tenant.task(0).await, 1).await).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn a_worker_waits_for_a_port_that_is_closed() {
    let mut server = Server::start("--tenant acme").await;
    server.process.kill();
    let worker = server.spawn("run --device cpu");
    worker.logged("waiting").await;
    server.restart().await;
    worker.logged("ready").await;
}
