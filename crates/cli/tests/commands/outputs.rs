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
