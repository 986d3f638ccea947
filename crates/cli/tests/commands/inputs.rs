use crate::{Folder, OWN, SECRET};

/// Every place where a command reads a stored object, with `F` for the file.
fn readers() -> Vec<String> {
    vec![
        "inspect F".into(),
        "inspect --params F x".into(),
        format!("params {OWN} --program F"),
        "keygen --params F --secret-key new".into(),
        format!("keygen {OWN} --secret-key F --reuse --public-key out"),
        format!("encrypt {OWN} --secret-key F x.txt --output out"),
        format!("encrypt {OWN} --public-key F x.txt --output out"),
        format!("eval negate {OWN} F --output out"),
        format!("eval relinearize {OWN} --relin-keys F x --output out"),
        format!("decrypt {SECRET} F"),
        format!("convert {OWN} F --output out"),
    ]
}

#[test]
fn a_bad_file_is_named_wherever_it_is_given() {
    let folder = Folder::with_keys("bfv");
    let (own, seal) = (folder.read("x"), Folder::new().read("a.none.ct"));
    let mut flipped = own.clone();
    flipped[200] ^= 1;
    folder.write("flipped", &flipped);
    folder.write("empty", b"");
    folder.write("cut", &own[..100]);
    folder.write("long", &[&seal[..], b"\n"].concat());
    folder.write("huge", &[&seal[..8], &(1u64 << 40).to_le_bytes(), &seal[16..]].concat());
    let mut files = vec![
        ("absent", "cannot read absent"),
        (".", "cannot read ."),
        ("x.txt", "x.txt: the file is in neither"),
        ("empty", "empty: the file is empty"),
        ("cut", "cut: the input is truncated"),
        ("long", "long: trailing bytes"),
        ("huge", "huge: its header declares 1099511627776 bytes"),
        ("flipped", "flipped: "),
    ];
    if cfg!(unix) {
        files.push(("/dev/zero", "/dev/zero: the file is in neither"));
        folder.fails(&format!("encrypt {SECRET} /dev/zero --output out"), "longer than 128 MiB");
    }
    for call in readers() {
        for (name, cause) in &files {
            folder.fails(&call.replace('F', name), cause);
        }
    }
    folder.fails("inspect flipped", "checksum");
}

#[test]
fn a_file_in_the_wrong_place_says_what_it_is() {
    let folder = Folder::with_keys("bfv");
    folder.write("foreign", &Folder::with_keys("ckks").read("x"));
    for (call, cause) in [
        (
            format!("decrypt {OWN} --secret-key public x"),
            "public: expected a secret key, but found a public key",
        ),
        (format!("decrypt {SECRET} foreign"), "foreign: the object is for CKKS, not BFV"),
        (format!("encrypt {SECRET} secret --output out"), "secret: this is not text"),
        ("decrypt --params params --secret-key secret x".into(), "opt out with --allow-insecure"),
    ] {
        folder.fails(&call, cause);
    }
    folder.is_misuse(&format!("encrypt {OWN} x.txt --output out"), "--secret-key");
}

#[cfg(unix)]
#[test]
fn an_odd_name_makes_one_line_of_error() {
    use std::os::unix::ffi::OsStrExt;

    let name = std::ffi::OsStr::from_bytes(b"a\nb\xFF");
    let output = Folder::empty().command("inspect").arg(name).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(stderr.starts_with("error: cannot read a?b\u{FFFD}: ") && stderr.lines().count() == 1);
}
