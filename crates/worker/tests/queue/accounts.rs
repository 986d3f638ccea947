//! `examples/server.conf`, among tenants that do their worst.

use std::fs;
use std::time::Duration;

use async_nats::ConnectOptions;
use base64::prelude::{BASE64_URL_SAFE, Engine};
use cyclotome::Bfv;
use cyclotome_worker::{Client, Error, FailureKind, Settings};
use futures_util::StreamExt;
use tempfile::TempDir;

use crate::access::{refusal, write_certificate};
use crate::by_hand::digest;
use crate::processes::{Process, Server, server_is_at_least, until};
use crate::tenant::Tenant;

const TENANTS: [&str; 2] = ["acme", "globex"];

struct Example(Server);

impl Example {
    async fn start(more_config: &str) -> Self {
        let folder = TempDir::new().unwrap();
        for name in ["server", "other"] {
            write_certificate(folder.path(), name);
        }
        let config = [include_str!("../../examples/server.conf"), more_config].concat();
        fs::write(folder.path().join("server.conf"), config).unwrap();
        for role in ["operator", "worker"] {
            fs::write(folder.path().join(role), format!("for-{role}\n")).unwrap();
        }
        let server = Server::in_folder(folder, Some("server.conf".into())).await;
        for name in TENANTS {
            let login = login(name, "operator");
            server.setup(&format!("--tenant {name} --tls-authority server.pem {login}"));
        }
        Self(server)
    }

    /// One for every tenant.
    async fn worker(&self) -> Process {
        let logins = TENANTS.map(|name| login(name, "worker")).join(" ");
        self.0.worker(&format!("--tls-authority server.pem {logins}")).await
    }

    fn settings(&self, user: &str) -> Settings {
        let with_tls = Settings::new(self.0.url()).tls_authority(self.0.path("server.pem"));
        with_tls.user_and_password(user, format!("for-{user}"))
    }

    async fn tenant(&self, name: &str) -> Tenant<Bfv> {
        Tenant::small(Client::connect(&self.settings(name), name).await.unwrap()).await
    }

    async fn raw(&self, user: &str, password: &str) -> async_nats::Client {
        let options = ConnectOptions::with_user_and_password(user.into(), password.into());
        let options = options.add_root_certificates(self.0.path("server.pem"));
        let options = options.custom_inbox_prefix(format!("cyclotome.inbox.{user}"));
        options.connect(self.0.url()).await.unwrap()
    }

    async fn operator(&self, tenant: &str) -> async_nats::jetstream::Context {
        async_nats::jetstream::new(self.raw(&user(tenant, "operator"), "for-operator").await)
    }
}

fn user(tenant: &str, role: &str) -> String {
    format!("{tenant}-{role}")
}

fn login(tenant: &str, role: &str) -> String {
    format!("--user {} --password-file {role}", user(tenant, role))
}

async fn one_worker_serves_each_tenant(example: &Example) {
    let worker = example.worker().await;
    for name in TENANTS {
        let tenant = example.tenant(name).await;
        tenant.client.store_keys(&tenant.keys).await.unwrap();
        let job = tenant.job(&tenant.task(0).await, 1).await;
        tenant.check(&job).await;
        tenant.client.remove(&job.id).await.unwrap();
        let queue = example.operator(name).await.get_stream("cyclotome_jobs").await.unwrap();
        let is_settled = async || {
            assert_eq!(example.0.process.count("Violation"), 0);
            (queue.get_info().await.unwrap().state.messages == 0).then_some(())
        };
        until("an acknowledgement", is_settled).await;
    }
    assert_eq!((worker.count("WARN"), worker.count("for-worker")), (0, 0));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn one_worker_serves_every_account_and_only_right_logins_enter() {
    let example = Example::start("").await;
    one_worker_serves_each_tenant(&example).await;

    let acme = || example.settings("acme");
    let denied = refusal(acme(), "globex").await.to_string();
    assert!(denied.to_lowercase().contains("permissions violation"), "{denied}");
    let wrong = refusal(acme().user_and_password("acme", "for-globex"), "acme").await;
    assert!(wrong.to_string().contains("authorization"), "{wrong}");
    let untrusted = refusal(acme().tls_authority(example.0.path("other.pem")), "acme").await;
    assert!(untrusted.to_string().contains("certificate"), "{untrusted}");
    assert!(!format!("{:?}", acme()).contains("for-acme"));
    let login = login("acme", "worker");
    let mut worker =
        example.0.spawn(&format!("run --device cpu --tls-authority other.pem {login}"));
    assert_eq!((worker.ended().await.code(), worker.count("certificate")), (Some(1), 1));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn the_newer_subjects_of_acknowledgements_work() {
    // An earlier server has no such subjects, and refuses the setting.
    let flag = "feature_flags { js_ack_fc_v2: true }";
    let example = Example::start(if server_is_at_least(2, 14) { flag } else { "" }).await;
    let watcher = example.raw(&user("acme", "operator"), "for-operator").await;
    let mut acknowledgements = watcher.subscribe("$JS.ACK.>").await.unwrap();
    one_worker_serves_each_tenant(&example).await;
    let tokens = acknowledgements.next().await.unwrap().subject.split('.').count();
    assert_eq!(tokens, if server_is_at_least(2, 14) { 11 } else { 9 });
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn a_tenant_can_neither_read_nor_disturb_another() {
    let example = Example::start("").await;
    let (worker, globex) = (example.worker().await, example.tenant("globex").await);
    let task = globex.task(0).await;
    let finished = globex.job(&task, 1).await;
    globex.check(&finished).await;

    // Not by its jobs' names, nor by its keys in the worker's cache, even under its own name.
    let acme = example.tenant("acme").await;
    assert_eq!(acme.wait(&finished.id).await.unwrap_err(), Error::UnknownJob);
    acme.client.remove(&finished.id).await.unwrap();
    let operator = login("acme", "operator");
    example.0.setup(&format!("--tenant globex --tls-authority server.pem {operator}"));
    let settings = example.settings("acme").user_and_password("acme-operator", "for-operator");
    let x = globex.encrypt(1, 1);
    for client in [&acme.client, &Client::connect(&settings, "globex").await.unwrap()] {
        let job = client.submit(&task.stored, &globex.stored_keys, [&x, &x]).await.unwrap();
        let outcome = client.wait(&job, &globex.context).await;
        assert!(matches!(outcome, Err(Error::Job(it)) if it.kind == FailureKind::Missing));
    }
    drop(worker);
    let waiting = globex.job(&task, 2).await;

    let theirs = example.operator("globex").await;
    let state = async || {
        let mut states = Vec::new();
        for name in ["cyclotome_jobs", "OBJ_cyclotome_globex"] {
            let info = theirs.get_stream(name).await.unwrap().cached_info().clone();
            states.push((info.state.messages, info.state.last_sequence));
        }
        states
    };
    let (before, hostile) = (state().await, example.raw("acme", "for-acme").await);
    let keys = format!("keys/{}", digest(&globex.keys.to_bytes().unwrap()));
    let keys = format!("$O.cyclotome_globex.M.{}", BASE64_URL_SAFE.encode(keys));
    let mut inbox = hostile.subscribe("cyclotome.inbox.acme.loot").await.unwrap();
    for subject in [
        &keys,
        &format!("$JS.API.DIRECT.GET.OBJ_cyclotome_globex.{keys}"),
        "cyclotome.jobs.globex.1",
        "$JS.API.CONSUMER.MSG.NEXT.cyclotome_jobs.workers",
        "$JS.API.STREAM.PURGE.OBJ_cyclotome_globex",
        "$JS.API.STREAM.DELETE.cyclotome_jobs",
    ] {
        let (subject, loot) = (subject.to_owned(), "cyclotome.inbox.acme.loot");
        hostile.publish_with_reply(subject.clone(), loot, "".into()).await.unwrap();
        // No permission covers the subject of a reply, on which the server then writes.
        for allowed in ["$JS.API.DIRECT.GET.OBJ_cyclotome_acme", "$O.cyclotome_acme.C.1"] {
            hostile.publish_with_reply(allowed, subject.clone(), "".into()).await.unwrap();
        }
    }
    assert!(tokio::time::timeout(Duration::from_secs(1), inbox.next()).await.is_err());
    assert_eq!(state().await, before);

    // Nor does a worker stop for a tenant that has wrecked its own queue.
    let _ = example.operator("acme").await.delete_stream("cyclotome_jobs").await;
    let worker = example.worker().await;
    worker.logged("cyclotome-worker setup").await;
    globex.check(&finished).await;
    globex.check(&waiting).await;
}
