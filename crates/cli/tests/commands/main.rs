//! The commands end to end, on the CPU.

mod bench;
mod eval;

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

/// A working directory with a copy of SEAL's files.
struct Folder(TempDir);

impl Folder {
    /// With the BFV files.
    fn new() -> Self {
        Self::of("bfv")
    }

    fn of(scheme: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("known_answers").join(scheme);
        for entry in fs::read_dir(source).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
        }
        Self(folder)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cyclotome"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    /// The standard output of a run that must succeed.
    fn succeeds(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The run must fail with one line that holds `cause`, and change no file.
    fn fails(&self, line: &str, cause: &str) {
        let before = self.contents();
        let output = self.command(line).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)), "{line}: {}", output.status);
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
    folder.fails("selftest --device tpu", "unknown device `tpu`");
    folder.fails("selftest --devise cpu", "--devise");
    folder.fails("benchmark", "'bench'");
}

#[test]
fn a_closed_pipe_is_an_error_and_no_panic() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Folder::new().command("selftest --device cpu").stdout(writer).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.starts_with(b"error: cannot write to standard output"));
}
