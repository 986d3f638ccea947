//! The commands end to end, on the CPU.

mod bench;
mod bootstrap;
mod convert;
mod digits;
mod eval;
mod inputs;
mod inspect;
mod joint;
mod keygen;
mod models;
mod network;
mod outputs;
mod params;
mod range;
mod replies;
mod round_trip;
mod run;
mod seal_bindings;
mod tables;
mod trees;

use std::fs;
use std::path::Path;
use std::process::Command;

use cyclotome::wire::Limits;
use cyclotome::{Bfv, Context, Device, Params, Scheme};
use tempfile::TempDir;

/// The options for the files of [`Folder::with_keys`].
const OWN: &str = "--params params --allow-insecure";
const SECRET: &str = "--params params --allow-insecure --secret-key secret";

/// A working directory with a copy of SEAL's files.
struct Folder(TempDir);

impl Folder {
    /// A folder with the BFV files.
    fn new() -> Self {
        Self::of("bfv")
    }

    fn of(scheme: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let source =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../workloads/known_answers").join(scheme);
        for entry in fs::read_dir(source).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
        }
        Self(folder)
    }

    fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with `params` of degree 64 and t = 65537; `secret`, `public` and `keys`; and 1, -2, 3 in
    /// `x.txt` and in `x`.
    fn with_keys(scheme: &str) -> Self {
        let folder = Self::empty();
        let moduli =
            if scheme == "ckks" { "60,40,40,60" } else { "40,40,40 --plain-modulus 65537" };
        folder.succeeds(&format!("params --scheme {scheme} --degree 64 --primes {moduli} --allow-insecure --output params"));
        folder.succeeds(&format!("keygen {SECRET} --public-key public --relin-keys keys --galois-keys keys --rotations -1,2,swap"));
        folder.write("x.txt", b"1\n-2\n3\n");
        folder.succeeds(&format!("encrypt {SECRET} x.txt --output x"));
        folder
    }

    /// A folder with `params` of this scheme and these options; `secret`, `public` and, given two primes,
    /// the relinearization key in `keys`.
    fn under(params: &str) -> Self {
        let folder = Self::empty();
        let report = folder.succeeds(&format!("params --scheme {params} --output params"));
        let keys = if row(&report, "primes").contains(',') { "--relin-keys keys" } else { "" };
        folder.succeeds(&format!("keygen {SECRET} --public-key public {keys}"));
        folder
    }

    fn context<S: Scheme>(&self) -> Context<S> {
        let params = Params::from_bytes_with(&self.read("params"), Limits::new().allow_insecure());
        Context::new(&params.unwrap(), &Device::cpu()).unwrap()
    }

    fn encrypt(&self, name: &str, values: &[f64]) {
        self.write(
            "in.txt",
            String::from_iter(values.iter().map(|it| format!("{it}\n"))).as_bytes(),
        );
        self.succeeds(&format!("encrypt {SECRET} in.txt --output {name}"));
    }

    fn eval(&self, calls: &[&str], output: &str) {
        for call in calls {
            self.succeeds(&format!("eval {call} {OWN} --relin-keys keys --output {output}"));
        }
    }

    /// Records x * x + rotate(x, -3) + swap(x) under the BFV `params`, into `program`.
    fn record_program(&self) {
        let context = self.context::<Bfv>();
        let program = context.record(1, |evaluator, x| {
            let moved = evaluator
                .add(&evaluator.rotate_rows(&x[0], -3)?, &evaluator.rotate_columns(&x[0])?)?;
            Ok(vec![evaluator.add(&evaluator.square(&x[0])?, &moved)?])
        });
        self.write("program", &program.unwrap().to_bytes().unwrap());
    }

    /// The first `count` values of a ciphertext under `secret`, with spaces between them.
    fn decrypted(&self, name: &str, count: usize) -> String {
        self.succeeds(&format!("decrypt {SECRET} {name} --count {count}"))
            .trim_end()
            .replace('\n', " ")
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cyclotome"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    /// The standard output of a run that must succeed.
    fn succeeds(&self, line: &str) -> String {
        self.reports(line).0
    }

    /// [`succeeds`](Self::succeeds), with the standard error too.
    fn reports(&self, line: &str) -> (String, String) {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    /// Runs the shell blocks of one section of the manual. It gives the script, and what that printed.
    #[cfg(unix)]
    fn follows(&self, page: &str, title: &str) -> (String, String) {
        let section = page.split("\n## ").find(|section| section.starts_with(title)).unwrap();
        let blocks =
            section.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap());
        let script =
            String::from_iter(["cyclotome() { \"$0\" \"$@\"; }\n"].into_iter().chain(blocks));
        let mut shell = std::process::Command::new("sh");
        shell.current_dir(self.0.path()).args(["-ec", &script, env!("CARGO_BIN_EXE_cyclotome")]);
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        (script, String::from_utf8(output.stdout).unwrap())
    }

    /// The run must fail with status 1.
    fn fails(&self, line: &str, cause: &str) {
        self.ends_with_status(1, line, cause);
    }

    fn is_misuse(&self, line: &str, cause: &str) {
        self.ends_with_status(2, line, cause);
    }

    /// The run must fail with one line that holds `cause`, and change no file.
    fn ends_with_status(&self, status: i32, line: &str, cause: &str) {
        let before = self.contents();
        let output = self.command(line).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}: {stderr}");
        assert!(stderr.starts_with("error: ") && stderr.contains(cause), "{line}: {stderr}");
        assert_eq!(stderr.lines().count(), 1, "{line}: {stderr}");
        assert!(before == self.contents(), "{line} changed the folder");
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn contents(&self) -> std::collections::BTreeMap<String, Vec<u8>> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.map(|name| (name.clone(), self.read(&name))).collect()
    }
}

/// The value in the row `name` of a report.
fn row<'a>(report: &'a str, name: &str) -> &'a str {
    let value = report.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix("  "));
    value.unwrap_or_else(|| panic!("no {name} in {report}")).trim()
}

#[test]
fn devices_lists_the_cpu_cuda_and_the_choice_of_auto() {
    let listing = Folder::new().succeeds("devices");
    let lines: Vec<&str> = listing.lines().collect();
    assert!(lines[0].starts_with("cpu ") && lines[1].starts_with("cuda"), "{listing}");
    let auto = lines.last().unwrap();
    assert!(auto.starts_with("auto ") && auto.contains("because"), "{listing}");
}

#[test]
fn selftest_passes_on_the_cpu() {
    let report = Folder::new().succeeds("selftest --device cpu");
    for scheme in ["BFV", "BGV", "CKKS"] {
        let start = format!("ok      {scheme}, ");
        let has = |text| report.lines().any(|line| line.starts_with(&start) && line.contains(text));
        assert!(has("SEAL's known answers") && has("n = 4096") && has("digits of 2"), "{report}");
    }
    for bits in [32, 64, 256] {
        assert!(report.contains(&format!("ok      NTT, {bits}-bit words: ")), "{report}");
    }
    assert!(report.ends_with("cpu passed the self-test\n"), "{report}");
}

#[test]
fn bad_usage_is_one_line() {
    let folder = Folder::new();
    folder.is_misuse("selftest --device tpu", "unknown device `tpu`");
    folder.is_misuse("selftest --devise cpu", "--devise");
    folder.is_misuse("benchmark", "'bench'");
}

#[test]
fn a_closed_pipe_is_an_error_and_no_panic() {
    let folder = Folder::with_keys("bfv");
    let decrypt = format!("decrypt {SECRET} x");
    for line in
        ["selftest --device cpu", "inspect x", "params --scheme ckks --output new", &decrypt]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(line).stdout(writer).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{line}");
        assert!(output.stderr.starts_with(b"error: cannot write to standard output"), "{line}");
    }
}
