//! Memory, sizes and expiry.

use cyclotome_worker::{Error, FailureKind};

use crate::processes::{Server, until};
use crate::tenant::Tenant;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn keys_and_jobs_beyond_the_memory_cap_take_turns() {
    let server = Server::start("--tenant acme").await;
    let client = server.client("acme").await;
    // Each has 768 KiB of keys, and each job 2 MiB of inputs.
    let mut tenants = Vec::new();
    for _ in 0..24 {
        tenants.push(Tenant::small(client.clone()).await);
    }
    let (task, mut jobs) = (tenants[0].task(0).await, Vec::new());
    for tenant in tenants.iter().chain(&tenants) {
        jobs.push((
            tenant,
            tenant.submit(&task, &[tenant.encrypt(1, 8), tenant.encrypt(2, 8)]).await,
        ));
    }
    let tenant = &tenants[0];
    let huge = tenant.submit(&task, &[tenant.encrypt(1, 60), tenant.encrypt(2, 60)]).await;

    let worker = server.worker("--memory-cap 16MiB").await;
    for (tenant, job) in &jobs {
        tenant.check(job).await;
    }
    assert_eq!(tenant.failure(&huge.id).await.kind, FailureKind::TooLarge);
    assert!(worker.count("loaded name=\"keys") > tenants.len());
    assert_eq!(worker.count("delivery=2"), 0);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn inputs_outputs_and_stores_have_limits() {
    let server = Server::start("--tenant acme --store-size 4MiB").await;
    let _worker = server.worker("--job-size 512KiB").await;
    let tenant = Tenant::small(server.client("acme").await).await;
    let task = tenant.task(0).await;
    // Fresh inputs are half the size of outputs.
    for (items, cause) in [(8, "inputs/"), (4, "the outputs")] {
        let job = tenant.submit(&task, &[tenant.encrypt(1, items), tenant.encrypt(2, items)]).await;
        let failure = tenant.failure(&job.id).await;
        assert!(
            failure.kind == FailureKind::TooLarge && failure.message.contains(cause),
            "{failure}"
        );
    }

    let x = tenant.encrypt(1, 64);
    let stored = async || server.messages_in("OBJ_cyclotome_acme").await;
    let before = stored().await;
    let submit = || tenant.client.submit(&task.stored, &tenant.stored_keys, [&x, &x]);
    assert_eq!(submit().await, Err(Error::StoreFull));
    // Neither that, nor a removed job, nor a replaced object leaves anything behind.
    let job = tenant.job(&task, 1).await;
    tenant.check(&job).await;
    tenant.client.remove(&job.id).await.unwrap();
    tenant.client.store_program(&task.program).await.unwrap();
    assert_eq!(stored().await, before);

    assert!(server.command("setup --tenant acme --store-size 1GiB").status.success());
    assert!(submit().await.is_ok());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn objects_expire_and_a_job_that_waited_too_long_says_so() {
    let server = Server::start("--tenant acme").await;
    let tenant = Tenant::small(server.client("acme").await).await;
    let task = tenant.task(0).await;
    let stale = tenant.job(&task, 1).await;
    assert!(server.command("setup --tenant acme --expire 1s").status.success());
    let is_empty = async || (server.messages_in("OBJ_cyclotome_acme").await == 0).then_some(());
    until("an empty store", is_empty).await;
    assert_eq!(tenant.wait(&stale.id).await.unwrap_err(), Error::UnknownJob);

    assert!(server.command("setup --tenant acme --expire 1h").status.success());
    let _worker = server.worker("").await;
    let failure = tenant.failure(&tenant.job(&task, 1).await.id).await;
    assert!(failure.kind == FailureKind::Missing && failure.message.contains("programs/"));
    tenant.client.store_program(&task.program).await.unwrap();
    tenant.client.store_keys(&tenant.keys).await.unwrap();
    tenant.check(&tenant.job(&task, 1).await).await;
    server.queue_empties().await;
}
