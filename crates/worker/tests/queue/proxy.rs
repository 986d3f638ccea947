//! A link to a port on loopback, which may be slow or broken.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

pub struct Proxy {
    pub port: u16,
    target: watch::Sender<Option<u16>>,
    /// To the server, and from it.
    directions: [Arc<Direction>; 2],
}

struct Direction {
    megabits: f64,
    carried: AtomicUsize,
}

impl Direction {
    async fn carry(&self, mut from: OwnedReadHalf, mut to: OwnedWriteHalf) -> std::io::Result<()> {
        let (mut bytes, mut due) = (vec![0; 1 << 15], Instant::now());
        while let len @ 1.. = from.read(&mut bytes).await? {
            if self.megabits.is_finite() {
                // A late timer is made up for, but idleness is not saved up.
                due = due.max(Instant::now() - Duration::from_millis(20));
                due += Duration::from_secs_f64(len as f64 * 8e-6 / self.megabits);
                sleep_until(due).await;
            }
            to.write_all(&bytes[..len]).await?;
            self.carried.fetch_add(len, Ordering::Relaxed);
        }
        Ok(())
    }
}

impl Proxy {
    /// Each connection gets so many megabits a second, each way.
    pub async fn new(target: Option<u16>, megabits: f64) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (target, targets) = watch::channel(target);
        let directions = [(); 2].map(|()| Arc::new(Direction { megabits, carried: 0.into() }));
        let (port, shared) = (listener.local_addr().unwrap().port(), directions.clone());
        tokio::spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                tokio::spawn(relay(near, targets.clone(), shared.clone()));
            }
        });
        Self { port, target, directions }
    }

    /// Breaks every connection. With no target, it closes each new one.
    pub fn lead_to(&self, target: Option<u16>) {
        self.target.send_replace(target);
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }

    /// The bytes so far, to the server and from it.
    pub fn carried(&self) -> [usize; 2] {
        self.directions.each_ref().map(|it| it.carried.load(Ordering::Relaxed))
    }
}

async fn relay(
    near: TcpStream,
    mut target: watch::Receiver<Option<u16>>,
    [up, down]: [Arc<Direction>; 2],
) -> std::io::Result<()> {
    let Some(port) = *target.borrow_and_update() else { return Ok(()) };
    let far = TcpStream::connect(SocketAddr::from(([127, 0, 0, 1], port))).await?;
    near.set_nodelay(true).and(far.set_nodelay(true))?;
    let (near, far) = (near.into_split(), far.into_split());
    tokio::select! {
        ended = up.carry(near.0, far.1) => ended,
        ended = down.carry(far.0, near.1) => ended,
        _ = target.changed() => Ok(()),
    }
}
