use crate::{Folder, OWN, SECRET};

#[test]
fn no_command_replaces_a_secret_key_of_either_format() {
    let folder = Folder::with_keys("bfv");
    folder.succeeds(&format!("keygen {OWN} --secret-key own"));
    folder.write("zstd", &Folder::of("ckks").read("secret_key.seal"));
    folder.succeeds(&format!("convert {OWN} own --compression zlib --output zlib"));
    for call in [
        "params --scheme ckks --output".into(),
        format!("keygen {SECRET} --force --public-key"),
        format!("encrypt {SECRET} x.txt --output"),
        format!("eval negate {OWN} x --output"),
        format!("decrypt {SECRET} x --output"),
        format!("convert {OWN} x --force --output"),
        "bench --device cpu --filter launch --csv".into(),
    ] {
        for key in ["own", "zstd", "zlib"] {
            folder.fails(&format!("{call} {key}"), &format!("{key}: it holds a secret key"));
        }
    }
    folder.fails(&format!("keygen {SECRET}"), "secret: it exists");
    folder.fails(&format!("convert {OWN} secret --output own"), "only with --force");
}

#[test]
fn no_output_replaces_an_input() {
    let folder = Folder::with_keys("bfv");
    folder.succeeds(&format!("encrypt {OWN} --plaintext x.txt --output plain"));
    for call in [
        format!("keygen {OWN} --force --secret-key params"),
        format!("encrypt {SECRET} x.txt --output ./x.txt"),
        format!("encrypt {OWN} --public-key public x.txt --output public"),
        format!("eval negate {OWN} x --output params"),
        format!("eval negate {OWN} --relin-keys keys x --output keys"),
        format!("eval add_plain {OWN} --public-key public x plain --output public"),
        format!("eval add_plain {OWN} x plain --output plain"),
        format!("decrypt {SECRET} x --output x"),
        format!("convert {OWN} x --output x"),
        format!("convert {OWN} secret --force --output secret"),
    ] {
        folder.fails(&call, "the command also uses that file");
    }
    folder.fails(&format!("decrypt {SECRET} x --output absent/"), "cannot write absent/");
}

#[cfg(unix)]
#[test]
fn a_secret_key_is_private_even_where_it_replaces_a_public_file() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::with_keys("bfv");
    let path = |name| folder.0.path().join(name);
    for name in ["x", "public"] {
        fs::set_permissions(path(name), Permissions::from_mode(0o666)).unwrap();
    }
    folder.succeeds(&format!("keygen {OWN} --secret-key x --force"));
    folder.succeeds(&format!("convert {OWN} secret --output public --force"));
    for name in ["secret", "x", "public"] {
        assert_eq!(path(name).metadata().unwrap().permissions().mode() & 0o777, 0o600, "{name}");
    }
    symlink("secret", path("link")).unwrap();
    folder.fails("params --scheme ckks --output link", "it holds a secret key");
}

#[cfg(unix)]
#[test]
fn a_log_behind_standard_output_keeps_its_lines() {
    let folder = Folder::with_keys("bfv");
    folder.write("log", b"earlier\n");
    let log = std::fs::File::options().append(true).open(folder.0.path().join("log")).unwrap();
    let mut decrypt = folder.command(&format!("decrypt {SECRET} x --count 2 --output /dev/stdout"));
    assert!(decrypt.stdout(log).status().unwrap().success());
    assert_eq!(folder.read("log"), b"earlier\n1\n-2\n");
}

#[cfg(unix)]
#[test]
fn values_in_the_clear_are_private() {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::with_keys("bfv");
    folder.write("model", include_bytes!("../data/trees/dart.json"));
    folder.write("rows", include_bytes!("../data/trees/dart.csv"));
    folder.write("found", b"earlier, and readable");
    for (call, name) in [
        (format!("decrypt {SECRET} x"), "found"),
        (format!("encrypt {OWN} --plaintext x.txt"), "plain"),
        (format!("convert {OWN} plain"), "plain.seal"),
        ("trees predict --model model --data rows".into(), "margins"),
    ] {
        folder.succeeds(&format!("{call} --output {name}"));
        let mode = folder.0.path().join(name).metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600, "{call}");
    }
}

#[test]
fn a_dash_is_standard_output_and_nothing_else_goes_there() {
    let folder = Folder::with_keys("bfv");
    let files = folder.contents().len();
    let piped = |line: &str| {
        let output = folder.command(line).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        output.stdout
    };
    let params = "params --scheme bfv --degree 64 --primes 40,40,40 --plain-modulus 65537";
    assert!(piped(&format!("{params} --allow-insecure --output -")) == folder.read("params"));
    folder.write(
        "keys",
        &piped(&format!("keygen {SECRET} --reuse --relin-keys - --galois-keys - --rotations 1")),
    );
    folder.write(
        "x",
        &piped(&format!("eval rotate_rows {OWN} --galois-keys keys --arg=1 x --output -")),
    );
    assert_eq!(piped(&format!("decrypt {SECRET} x --count 2 --output -")), b"-2\n3\n");
    assert_eq!(folder.contents().len(), files);
    folder.fails(&format!("convert {OWN} secret --output -"), "only with --force");
    folder.fails(
        &format!("keygen {SECRET} --reuse --public-key - --relin-keys -"),
        "also uses that file",
    );
}

/// The run has written its secret key, and waits for the reader of its other keys.
#[cfg(unix)]
#[test]
fn an_interrupted_keygen_leaves_nothing() {
    use std::io::Read;
    use std::os::unix::process::ExitStatusExt;

    use rustix::process::{Pid, Signal, kill_process};

    let folder = Folder::empty();
    folder.succeeds("params --scheme bfv --degree 4096 --plain-bits 17 --output params");
    for signal in [Signal::INT, Signal::TERM] {
        let mut keygen = folder.command(
            "keygen --params params --secret-key secret --galois-keys /dev/stdout --rotations all",
        );
        // SAFETY: `signal` may be called between fork and exec. A background job ignores SIGINT.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut keygen, || {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            });
        }
        let mut child = keygen.stdout(std::process::Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0; 1]).unwrap();
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
        assert_eq!(Vec::from_iter(folder.contents().into_keys()), ["params"]);
    }
}
