//! Credentials, TLS and mistakes in the settings.

use std::fs;
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use cyclotome_worker::{Client, Error, Settings};
use nkeys::KeyPair;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::passwords::not_loopback;
use crate::processes::Server;
use crate::tenant::Tenant;

pub fn write_certificate(folder: &Path, name: &str) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    fs::write(folder.join(format!("{name}.pem")), made.cert.pem()).unwrap();
    fs::write(folder.join(format!("{name}.key")), made.signing_key.serialize_pem()).unwrap();
}

pub async fn refusal(settings: Settings, tenant: &str) -> Error {
    Client::connect(&settings, tenant).await.unwrap_err()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn a_server_may_demand_a_certificate() {
    let folder = TempDir::new().unwrap();
    for name in ["server", "client"] {
        write_certificate(folder.path(), name);
    }
    let config = "jetstream { store_dir: store }\n\
        tls { cert_file: server.pem, key_file: server.key, ca_file: client.pem, verify: true }";
    fs::write(folder.path().join("mutual.conf"), config).unwrap();
    let server = Server::in_folder(folder, Some("mutual.conf".into())).await;
    let setup = "setup --tls-authority server.pem";
    assert_eq!(server.command(setup).status.code(), Some(1));
    let done =
        server.command(&format!("{setup} --tls-certificate client.pem --tls-key client.key"));
    assert!(done.status.success(), "{done:?}");
}

/// A NATS token, of version 2.
fn token(issuer: &KeyPair, subject: &KeyPair, kind: &str, mut claims: Value) -> String {
    (claims["type"], claims["version"]) = (kind.into(), 2.into());
    let parts = [
        json!({"typ": "JWT", "alg": "ed25519-nkey"}),
        json!({"iss": issuer.public_key(), "sub": subject.public_key(), "iat": 1, "nats": claims}),
    ];
    let text = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    format!("{text}.{}", BASE64_URL_SAFE_NO_PAD.encode(issuer.sign(text.as_bytes()).unwrap()))
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn a_credentials_file_logs_in() {
    let (operator, folder) = (KeyPair::new_operator(), TempDir::new().unwrap());
    let [system, account, unknown] = [(); 3].map(|()| KeyPair::new_account());
    let limits = json!({"limits": {
        "subs": -1, "data": -1, "payload": -1, "conn": -1,
        "disk_storage": -1, "streams": -1, "consumer": -1,
    }});
    let preload = [(&system, json!({})), (&account, limits)].map(|(key, claims)| {
        format!("{}: {}", key.public_key(), token(&operator, key, "account", claims))
    });
    let config = format!(
        "jetstream {{ store_dir: store }}\noperator: {}\nsystem_account: {}\n\
         resolver: MEMORY\nresolver_preload: {{ {} }}",
        token(&operator, &operator, "operator", json!({})),
        system.public_key(),
        preload.join(", "),
    );
    fs::write(folder.path().join("operator.conf"), config).unwrap();
    for (name, account) in [("good", &account), ("bearer", &account), ("unknown", &unknown)] {
        let user = KeyPair::new_user();
        let claims =
            json!({"subs": -1, "data": -1, "payload": -1, "bearer_token": name == "bearer"});
        let jwt = token(account, &user, "user", claims);
        let blocks = [("NATS USER JWT", jwt), ("USER NKEY SEED", user.seed().unwrap())].map(
            |(kind, text)| format!("-----BEGIN {kind}-----\n{text}\n------END {kind}------\n"),
        );
        fs::write(folder.path().join(format!("{name}.creds")), blocks.concat()).unwrap();
    }
    let server = Server::in_folder(folder, Some("operator.conf".into())).await;

    let done = server.command("setup --tenant acme --credentials good.creds");
    assert!(done.status.success(), "{done:?}");
    let _worker = server.worker("--credentials good.creds").await;
    let with = |file| Settings::new(server.url()).credentials_file(server.path(file));
    let tenant = Tenant::small(Client::connect(&with("good.creds"), "acme").await.unwrap()).await;
    tenant.check(&tenant.job(&tenant.task(0).await, 1).await).await;
    assert!(refusal(with("unknown.creds"), "acme").await.to_string().contains("authorization"));

    // A bearer token needs no signature, so it is as good as a password.
    let afar = |file| Settings::new(not_loopback(server.port)).credentials_file(server.path(file));
    Client::connect(&with("bearer.creds"), "acme").await.unwrap();
    Client::connect(&afar("good.creds"), "acme").await.unwrap();
    assert!(refusal(afar("bearer.creds"), "acme").await.to_string().contains("without TLS"));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn mistakes_in_the_settings_are_named() {
    let mut server = Server::start("--tenant acme").await;
    let settings = || Settings::new(server.url());
    assert!(matches!(refusal(settings(), "globex").await, Error::NotSetUp { .. }));
    assert!(matches!(refusal(settings().namespace("x"), "acme").await, Error::NotSetUp { .. }));
    assert!(matches!(refusal(settings(), "a.*").await, Error::InvalidName { .. }));
    fs::write(server.path("empty"), "").unwrap();
    for file in ["absent", "empty"] {
        let settings = settings().credentials_file(server.path(file));
        assert!(matches!(refusal(settings, "acme").await, Error::File { .. }));
    }
    // A server without TLS is not good enough, and a password in a URL is not repeated.
    write_certificate(&server.path(""), "server");
    let with_tls = settings().tls_authority(server.path("server.pem"));
    assert!(matches!(refusal(with_tls, "acme").await, Error::Connect { .. }));
    for login in ["//u:hunter2@", "//:hunter2@", "//hunter2@"] {
        let in_url = refusal(Settings::new(server.url().replace("//", login)), "acme").await;
        assert!(matches!(&in_url, Error::Connect { reason, .. } if !reason.contains("hunter2")));
    }

    let done = server.command("run --device cpu --namespace x");
    assert!(String::from_utf8_lossy(&done.stderr).contains("run `cyclotome-worker setup`"));
    assert_eq!(server.command("setup --tenant acme --expire 5").status.code(), Some(2));

    for logins in ["--user a --user b --password-file empty", "--credentials a --credentials b"] {
        assert_eq!(server.command(&format!("setup {logins}")).status.code(), Some(2));
    }

    let hasty = Client::connect(&settings().patience(Duration::ZERO), "acme").await.unwrap();
    server.process.freeze().await;
    assert!(matches!(hasty.remove(&"1".parse().unwrap()).await, Err(Error::Nats { .. })));
    server.process.kill();
}
