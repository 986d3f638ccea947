//! How to reach a NATS server.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use async_nats::{ConnectOptions, ServerAddr};

use crate::error::{Error, Result};

/// The server, the credentials and the TLS of a connection. Files are read when it is made.
#[derive(Clone)]
#[must_use]
pub struct Settings {
    servers: String,
    pub(crate) namespace: String,
    pub(crate) patience: Duration,
    login: Login,
    requires_tls: bool,
    authority: Option<PathBuf>,
    certificate: Option<(PathBuf, PathBuf)>,
}

#[derive(Clone)]
enum Login {
    None,
    Password { user: String, password: String },
    CredentialsFile(PathBuf),
}

impl Settings {
    /// `servers` are URLs such as `nats://host:4222`, separated by commas. `tls://` demands TLS.
    pub fn new(servers: impl Into<String>) -> Self {
        Self {
            servers: servers.into(),
            namespace: "cyclotome".into(),
            patience: Duration::from_secs(60),
            login: Login::None,
            requires_tls: false,
            authority: None,
            certificate: None,
        }
    }

    /// Sets one queue apart from others on the server; `cyclotome` by default.
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        Self { namespace: namespace.into(), ..self }
    }

    /// How long a step is tried again while the server is away; a minute by default.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Logs in with a password.
    pub fn user_and_password(self, user: impl Into<String>, password: impl Into<String>) -> Self {
        Self { login: Login::Password { user: user.into(), password: password.into() }, ..self }
    }

    /// Logs in with a `.creds` file, which holds a user's JWT and NKey seed.
    pub fn credentials_file(self, path: impl Into<PathBuf>) -> Self {
        Self { login: Login::CredentialsFile(path.into()), ..self }
    }

    /// Demands TLS, and trusts the authorities in a PEM file instead of the system's.
    pub fn tls_authority(self, path: impl Into<PathBuf>) -> Self {
        Self { requires_tls: true, authority: Some(path.into()), ..self }
    }

    /// Demands TLS, and shows the server a certificate. Both files are PEM.
    pub fn tls_certificate(self, certificate: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        Self { requires_tls: true, certificate: Some((certificate.into(), key.into())), ..self }
    }

    pub(crate) fn addresses(&self) -> Result<Vec<ServerAddr>> {
        // The text stays out of the message, since it may hold a password.
        let invalid = |reason: &str| Error::Connect { reason: format!("a server's URL {reason}") };
        let parse = |url: &str| match url.trim().parse::<ServerAddr>() {
            Ok(address) if address.has_user_pass() => {
                Err(invalid("holds a login, which has settings of its own"))
            }
            Ok(address) if !address.host().is_empty() => Ok(address),
            _ => Err(invalid("is not of the form nats://host:port or tls://host:port")),
        };
        self.servers.split(',').map(parse).collect()
    }

    pub(crate) fn options(&self) -> Result<ConnectOptions> {
        // Otherwise a server that the cluster announces could be reached without.
        let requires_tls =
            self.requires_tls || self.addresses()?.iter().any(|it| it.tls_required());
        let mut options = match self.login.clone() {
            Login::None => ConnectOptions::new(),
            Login::Password { user, password } => {
                ConnectOptions::with_user_and_password(user, password)
            }
            Login::CredentialsFile(path) => ConnectOptions::with_credentials(&read(&path)?)
                .map_err(|error| Error::File { path, reason: error.to_string() })?,
        };
        if let Some(path) = &self.authority {
            options = options.add_root_certificates(readable(path)?);
        }
        if let Some((certificate, key)) = &self.certificate {
            options = options.add_client_certificate(readable(certificate)?, readable(key)?);
        }
        Ok(options.require_tls(requires_tls))
    }
}

pub(crate) fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path)
        .map_err(|it| Error::File { path: path.into(), reason: it.to_string() })
}

/// The NATS client would not say which file it lacks.
fn readable(path: &Path) -> Result<PathBuf> {
    read(path).map(|_| path.into())
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings").field("namespace", &self.namespace).finish_non_exhaustive()
    }
}
