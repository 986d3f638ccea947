//! Workers and the server die, stall and stop.

use std::time::Duration;

use cyclotome_worker::FailureKind;
use futures_util::StreamExt;

use crate::processes::{Process, Server, until};
use crate::tenant::Tenant;

/// Leaves it stopped at a moment when its log shows a job that it has not finished.
async fn freeze_mid_job(worker: &Process) {
    let freeze = async || {
        worker.freeze().await;
        (worker.unfinished() > 1).then_some(()).or_else(|| {
            worker.signal("CONT");
            None
        })
    };
    until("a job in progress", freeze).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn three_workers_lose_none_of_200_jobs_to_a_kill_and_a_restart_of_the_server() {
    let mut server = Server::start("--tenant acme --tenant globex --ack-wait 3s").await;
    let (mut tenants, mut jobs) = (Vec::new(), Vec::new());
    for name in ["acme", "globex"] {
        let tenant = Tenant::small(server.client(name).await).await;
        tenants.push((tenant.task(8).await, tenant));
    }
    let mut submit = async |values: std::ops::Range<u64>| {
        for value in values {
            let (task, tenant) = &tenants[value as usize % 2];
            jobs.push((tenant, tenant.job(task, value).await));
        }
    };
    // The workers stand still until the queue is long.
    let mut workers = Vec::new();
    for _ in 0..3 {
        workers.push(server.worker("--jobs 4").await);
        workers.last().unwrap().freeze().await;
    }
    tokio::time::sleep(Duration::from_millis(1500)).await;
    submit(0..180).await;

    workers[0].signal("CONT");
    workers[0].logged(": done").await;
    freeze_mid_job(&workers[0]).await;
    workers[0].kill();

    workers[1..].iter().for_each(|worker| worker.signal("CONT"));
    workers[1].logged(": done").await;
    freeze_mid_job(&workers[1]).await;
    server.process.kill();
    workers[1].signal("CONT");
    let before: String = workers.iter().map(Process::log).collect();
    assert!(before.matches(": done").count() < 180, "the server was killed too late");
    // The last jobs are submitted while it is away.
    let restart = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        server.restart().await;
    };
    tokio::join!(submit(180..200), restart);

    assert_eq!(jobs.len(), 200);
    for (tenant, job) in &jobs {
        tenant.check(job).await;
    }
    server.every_job_is_acknowledged().await;
    // NATS saves an acknowledgement and the removal of its message apart, and a kill can part them.
    let queue = server.jetstream().await.get_stream("cyclotome_jobs").await.unwrap();
    let is_old =
        |subject: &str| before.lines().any(|it| it.contains(subject) && it.ends_with(": done"));
    let only_old_ones_stay = async || {
        let left = queue.info_with_subjects(">").await.unwrap().map(Result::unwrap);
        left.all(async |(subject, _)| is_old(&subject)).await.then_some(())
    };
    until("the removal of every later job", only_old_ones_stay).await;
    assert!(workers.iter().any(|worker| worker.count("delivery=2") > 0));
    assert!(workers.iter().all(|worker| worker.count(": done") > 0));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn a_long_job_stays_with_its_worker_which_finishes_it_after_sigterm() {
    let server = Server::start("--tenant acme --ack-wait 2s").await;
    let tenant = Tenant::small(server.client("acme").await).await;
    let job = tenant.slow_job(Duration::from_secs(6)).await;
    let mut first = server.worker_on("cpu", "").await;
    first.logged(": taken").await;
    let second = server.worker_on("cpu", "").await;

    first.signal("TERM");
    first.logged("draining jobs=1").await;
    let later = tenant.job(&tenant.task(0).await, 1).await;
    assert!(first.ended().await.success());
    tenant.check(&job).await;
    tenant.check(&later).await;
    assert_eq!([&first, &second].map(|it| (it.count(": taken"), it.count(": done"))), [(1, 1); 2]);
    server.queue_empties().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn a_job_that_outlives_its_workers_gets_an_error() {
    let server = Server::start("--tenant acme --ack-wait 1s").await;
    let tenant = Tenant::small(server.client("acme").await).await;
    let (task, x) = (tenant.task(2000).await, tenant.encrypt(1, 64));
    let job = tenant.client.submit(&task.stored, &tenant.stored_keys, [&x, &x]).await.unwrap();

    let mut first = server.worker_on("cpu", "--attempts 1").await;
    first.logged(": taken").await;
    first.signal("TERM");
    first.logged("draining").await;
    first.signal("INT");
    assert_eq!(first.ended().await.code(), Some(1));

    let _second = server.worker_on("cpu", "--attempts 1").await;
    assert_eq!(tenant.failure(&job).await.kind, FailureKind::Abandoned);
    server.queue_empties().await;
}
