//! The command line of `cyclotome-worker`. It is not part of the library's API.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::connection::Connection;
use crate::settings::{self, Settings};
use crate::{Result, setup, worker};

/// Replays Cyclotome programs from a NATS JetStream queue
#[derive(Parser)]
#[command(name = "cyclotome-worker", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Make the queue and tenants' stores, or change their settings
    Setup {
        #[command(flatten)]
        arguments: setup::Arguments,
        #[command(flatten)]
        server: Server,
    },
    /// Take jobs until SIGTERM or SIGINT, then finish those at hand
    Run {
        #[command(flatten)]
        arguments: worker::Arguments,
        #[command(flatten)]
        server: Server,
    },
}

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
struct Server {
    /// Such as nats://host:4222, separated by commas; tls:// demands TLS
    #[arg(long, value_name = "URLS")]
    server: String,
    /// Sets one queue apart from others on the server
    #[arg(long, value_name = "NAME", default_value = "cyclotome")]
    namespace: String,
    /// Log in with a password
    #[arg(long, value_name = "NAME", requires = "password_file")]
    user: Option<String>,
    /// The file whose first line is that password
    #[arg(long, value_name = "FILE", requires = "user")]
    password_file: Option<PathBuf>,
    /// Log in with a .creds file
    #[arg(long, value_name = "FILE", conflicts_with = "user")]
    credentials: Option<PathBuf>,
    /// Demand TLS, and trust these authorities instead of the system's (PEM)
    #[arg(long, value_name = "FILE")]
    tls_authority: Option<PathBuf>,
    /// Demand TLS, and show the server this certificate (PEM)
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_certificate: Option<PathBuf>,
    /// The key of that certificate (PEM)
    #[arg(long, value_name = "FILE", requires = "tls_certificate")]
    tls_key: Option<PathBuf>,
}

impl Server {
    async fn connect(self) -> Result<Connection> {
        let mut settings = Settings::new(self.server).namespace(self.namespace);
        if let Some((user, file)) = self.user.zip(self.password_file) {
            let text = settings::read(&file)?;
            settings = settings.user_and_password(user, text.lines().next().unwrap_or_default());
        }
        if let Some(file) = self.credentials {
            settings = settings.credentials_file(file);
        }
        if let Some(file) = self.tls_authority {
            settings = settings.tls_authority(file);
        }
        if let Some((certificate, key)) = self.tls_certificate.zip(self.tls_key) {
            settings = settings.tls_certificate(certificate, key);
        }
        Connection::open(&settings, None).await
    }
}

/// Runs the command.
pub fn main() -> ExitCode {
    run(Cli::parse().command).map_or_else(
        |error| {
            // If stderr is closed too, only the status is left to tell.
            let _ = writeln!(io::stderr(), "error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(command: Command) -> Result<(), Box<dyn std::error::Error>> {
    let runtime = tokio::runtime::Runtime::new()?;
    match command {
        Command::Setup { arguments, server } => {
            runtime.block_on(async { Ok(setup::run(&server.connect().await?, &arguments).await?) })
        }
        Command::Run { arguments, server } => {
            let log = tracing_subscriber::fmt::layer().with_target(false).with_writer(io::stderr);
            let ours = Targets::new().with_target("cyclotome_worker", Level::INFO);
            let log =
                tracing_subscriber::registry().with(log.log_internal_errors(false)).with(ours);
            tracing::subscriber::set_global_default(log)?;
            runtime.block_on(async { worker::run(server.connect().await?, arguments).await })
        }
    }
}
