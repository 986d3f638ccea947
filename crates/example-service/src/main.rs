//! The server and the client, as one command.

use std::error::Error;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use example_service::client::{Client, Connection};
use example_service::server::{Budget, router};
use tokio::net::TcpListener;

/// Evaluates 3x² + 5x + 7 on encrypted integers.
#[derive(Parser)]
enum Command {
    /// Runs the server.
    Serve {
        /// Any other than a loopback address lets other machines in, without TLS.
        #[arg(long, default_value_t = Ipv4Addr::LOCALHOST.into())]
        host: IpAddr,
        /// 0 takes any free port.
        #[arg(long, default_value_t = 8750)]
        port: u16,
        /// auto, cpu, cuda or cuda:N.
        #[arg(long, default_value = "auto")]
        device: String,
        /// The cap on the device's memory.
        #[arg(long, default_value_t = 1024)]
        memory_mib: u32,
        /// The largest body of a request.
        #[arg(long, default_value_t = 4096)]
        body_kib: u32,
    },
    /// Makes a secret key, and has a server evaluate on the values.
    Ask {
        /// The address that the server printed.
        server: String,
        /// Integers from -99 to 99.
        #[arg(required = true, allow_negative_numbers = true)]
        values: Vec<i64>,
    },
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Serve { host, port, device, memory_mib, body_kib } => {
            let (memory, body) = ((memory_mib as usize) << 20, (body_kib as usize) << 10);
            let budget = Budget { memory, body, requests: 16, time: Duration::from_secs(60) };
            serve((host, port).into(), &device, budget)
        }
        Command::Ask { server, values } => ask(&server, &values),
    };
    outcome
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| 0.into())
}

fn serve(address: SocketAddr, device: &str, budget: Budget) -> Result<(), Box<dyn Error>> {
    let device = cyclotome::open(device)?;
    let routes = router(&device, budget)?;
    // One thread is enough: the device's threads do all the work.
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let refused = |error| format!("cannot listen on {address}: {error}");
        let listener = TcpListener::bind(address).await.map_err(refused)?;
        println!("listening on {} with {device}", listener.local_addr()?);
        Ok(axum::serve(listener, routes).await?)
    })
}

fn ask(server: &str, values: &[i64]) -> Result<(), Box<dyn Error>> {
    let results = Client::register(Connection::new(server))?.evaluate(values)?;
    println!("{results:?}");
    Ok(())
}
