//! The server and the workers of a test.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output};
use std::time::{Duration, Instant};

use cyclotome_worker::{Client, Settings};
use tempfile::{NamedTempFile, TempDir};

/// It only keeps a broken test from hanging.
pub const DEADLINE: Duration = Duration::from_secs(180);

pub const STORE: &str = "OBJ_cyclotome_acme";

pub async fn until<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe().await {
            return found;
        }
        assert!(start.elapsed() < DEADLINE, "waited in vain for {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

pub struct Process {
    child: Child,
    log: NamedTempFile,
}

impl Process {
    fn start(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let child = command.stderr(File::create(&log).unwrap()).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("{command:?}: {error}")), log }
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// The lines of its log that have the text.
    pub fn count(&self, text: &str) -> usize {
        self.log().lines().filter(|line| line.contains(text)).count()
    }

    pub async fn logged(&self, text: &str) {
        until(text, async || (self.count(text) > 0).then_some(())).await;
    }

    /// Where a server listens for connections of a kind.
    pub fn port_for(&self, kind: &str) -> u16 {
        let log = self.log();
        let rest = log.split(&format!("{kind} connections on 127.0.0.1:")).nth(1).unwrap();
        rest.lines().next().unwrap().parse().unwrap()
    }

    pub fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }

    /// Returns once every thread stands still. On a busy machine they run on after the signal.
    pub async fn freeze(&self) {
        self.signal("STOP");
        let is_stopped = |thread: fs::DirEntry| {
            fs::read_to_string(thread.path().join("status"))
                .is_ok_and(|it| it.contains("(stopped)"))
        };
        let threads = || fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap().flatten();
        until("a stop", async || threads().all(is_stopped).then_some(())).await;
    }

    pub async fn ended(&mut self) -> ExitStatus {
        until("an exit", async || self.child.try_wait().unwrap()).await
    }

    /// The jobs that a worker has taken, and has not finished.
    pub fn unfinished(&self) -> usize {
        let log = self.log();
        log.matches(": taken").count() - log.matches(": done").count()
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill();
        self.child.wait().unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("--- {}", self.log());
        }
    }
}

fn server_program() -> PathBuf {
    // Debian keeps it off a user's PATH.
    let debian = Path::new("/usr/sbin/nats-server");
    let installed = if debian.exists() { debian } else { Path::new("nats-server") };
    std::env::var_os("CYCLOTOME_NATS_SERVER").map_or(installed.into(), PathBuf::from)
}

pub fn server_is_at_least(major: u32, minor: u32) -> bool {
    let text = Command::new(server_program()).arg("--version").output().unwrap().stdout;
    let text = String::from_utf8(text).unwrap();
    let numbers = text.split_once(": v").unwrap().1.split('.').take(2);
    numbers.map(|it| it.parse::<u32>().unwrap()).ge([major, minor])
}

/// Configuration that puts whoever connects in an account with these limits on JetStream.
pub fn account(limits: &str) -> String {
    let users = "[{ user: a, password: a }]";
    format!("no_auth_user: a\naccounts {{ A {{ jetstream {{ {limits} }}, users: {users} }} }}")
}

pub struct Server {
    pub process: Process,
    pub port: u16,
    folder: TempDir,
    config: Option<PathBuf>,
}

impl Server {
    /// An open server with a queue, after `setup` with these arguments.
    pub async fn start(setup: &str) -> Self {
        let server = Self::in_folder(TempDir::new().unwrap(), None).await;
        server.setup(setup);
        server
    }

    pub async fn configured(config: &str) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("server.conf"), config).unwrap();
        Self::in_folder(folder, Some("server.conf".into())).await
    }

    pub async fn with_account(limits: &str) -> Self {
        Self::configured(&format!("jetstream {{ store_dir: store }}\n{}", account(limits))).await
    }

    pub fn setup(&self, arguments: &str) {
        let done = self.command(&format!("setup {arguments}"));
        assert!(done.status.success(), "{done:?}");
    }

    pub async fn in_folder(folder: TempDir, config: Option<PathBuf>) -> Self {
        let process = Self::launch(folder.path(), "-1", config.as_deref()).await;
        Self { port: process.port_for("client"), process, folder, config }
    }

    async fn launch(folder: &Path, port: &str, config: Option<&Path>) -> Process {
        let mut command = Command::new(server_program());
        command.current_dir(folder).args(["-a", "127.0.0.1", "-p", port]);
        match config {
            Some(config) => command.arg("-c").arg(config),
            None => command.args(["-js", "-sd", "store"]),
        };
        for user in ["operator", "worker", "acme", "globex"] {
            command.env(format!("{}_PASSWORD", user.to_uppercase()), format!("for-{user}"));
        }
        let process = Process::start(&mut command);
        process.logged("Server is ready").await;
        process
    }

    /// After its process was killed.
    pub async fn restart(&mut self) {
        let port = self.port.to_string();
        self.process = Self::launch(self.folder.path(), &port, self.config.as_deref()).await;
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub async fn client(&self, tenant: &str) -> Client {
        Client::connect(&Settings::new(self.url()), tenant).await.unwrap()
    }

    pub async fn jetstream(&self) -> async_nats::jetstream::Context {
        async_nats::jetstream::new(async_nats::connect(self.url()).await.unwrap())
    }

    pub async fn messages_in(&self, stream: &str) -> u64 {
        self.jetstream().await.get_stream(stream).await.unwrap().cached_info().state.messages
    }

    /// The messages in the store of the tenant acme.
    pub async fn stored(&self) -> u64 {
        self.messages_in(STORE).await
    }

    pub async fn store_returns_to(&self, messages: u64) {
        until("a tidy store", async || (self.stored().await == messages).then_some(())).await;
    }

    pub async fn queue_empties(&self) {
        let is_empty = async || (self.messages_in("cyclotome_jobs").await == 0).then_some(());
        until("an empty queue", is_empty).await;
    }

    /// No job waits, and none lacks its acknowledgement.
    pub async fn every_job_is_acknowledged(&self) {
        let queue = self.jetstream().await.get_stream("cyclotome_jobs").await.unwrap();
        let is_settled = async || {
            let info = queue.consumer_info("workers").await.unwrap();
            let last = queue.cached_info().state.last_sequence;
            (info.delivered.stream_sequence == last && info.num_ack_pending == 0).then_some(())
        };
        until("the last acknowledgement", is_settled).await;
    }

    fn binary(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cyclotome-worker"));
        command.current_dir(&self.folder).args(arguments.split_whitespace());
        if !arguments.contains("--server") {
            command.args(["--server", &self.url()]);
        }
        command
    }

    pub fn command(&self, arguments: &str) -> Output {
        self.binary(arguments).output().unwrap()
    }

    /// On the first GPU of `CYCLOTOME_TEST_DEVICE`, or else the CPU.
    pub async fn worker(&self, arguments: &str) -> Process {
        let devices = std::env::var("CYCLOTOME_TEST_DEVICE").unwrap_or_default();
        let device = devices.split(',').find(|name| name.contains("cuda")).unwrap_or("cpu");
        self.worker_on(device, arguments).await
    }

    pub async fn worker_on(&self, device: &str, arguments: &str) -> Process {
        let worker = self.spawn(&format!("run --device {device} {arguments}"));
        worker.logged("ready").await;
        worker
    }

    pub fn spawn(&self, arguments: &str) -> Process {
        Process::start(&mut self.binary(arguments))
    }
}
