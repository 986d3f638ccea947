//! The first signal drains a worker, and the second stops it.

use std::io;

use tokio::sync::watch;

pub(super) struct Signals(watch::Receiver<u32>);

impl Signals {
    pub fn listen() -> io::Result<Self> {
        let (count, received) = watch::channel(0);
        #[cfg(unix)]
        let sources = {
            use tokio::signal::unix::{SignalKind, signal};
            [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]
        };
        #[cfg(windows)]
        let sources = [tokio::signal::windows::ctrl_c()?];
        for mut source in sources {
            let count = count.clone();
            tokio::spawn(async move {
                while source.recv().await.is_some() {
                    count.send_modify(|count| *count += 1);
                }
            });
        }
        Ok(Self(received))
    }

    pub fn has_come(&self) -> bool {
        *self.0.borrow() > 0
    }

    pub async fn reach(&self, count: u32) {
        // The senders end only with the runtime.
        let _ = self.0.clone().wait_for(|&it| it >= count).await;
    }
}
