use std::io::Write;
use std::process::Stdio;

use crate::{Folder, OWN, SECRET, row};

fn round_trip(folder: &Folder, text: &str, options: &str) -> String {
    folder.write("in.txt", text.as_bytes());
    folder.succeeds(&format!("encrypt {SECRET} in.txt {options} --output y"));
    folder.succeeds(&format!("decrypt {SECRET} y {options} --count {}", text.lines().count()))
}

#[test]
fn two_parties_compute_in_every_scheme() {
    for scheme in ["bfv", "bgv", "ckks"] {
        let folder = Folder::with_keys(scheme);
        let rotate = if scheme == "ckks" { "rotate_vector" } else { "rotate_rows" };
        folder.write("y.csv", "\u{FEFF}a;b;c\r\n4,0;5;\u{2212}6\r\n".as_bytes());
        folder.succeeds(&format!("encrypt {OWN} --public-key public y.csv --output y"));
        folder.succeeds(&format!("encrypt {OWN} --plaintext x.txt --output plain"));
        for call in
            ["add_plain y plain", "multiply x y", "relinearize y", &format!("{rotate} --arg=-1 y")]
        {
            folder.succeeds(&format!(
                "eval {call} {OWN} --public-key public --relin-keys keys --galois-keys keys --output y"
            ));
        }
        assert_eq!(folder.decrypted("y", 5), "0 5 -6 -9 0", "{scheme}");
    }
}

#[test]
fn more_values_than_slots_make_a_batch() {
    let text: String = (-70..70).map(|value| format!("{value}\n")).collect();
    for (scheme, items, slots) in [("bfv", 3, 64), ("ckks", 5, 32)] {
        let folder = Folder::with_keys(scheme);
        assert_eq!(round_trip(&folder, &text, ""), text);
        assert_eq!(row(&folder.succeeds("inspect y"), "items"), items.to_string());
        folder.succeeds(&format!("decrypt {SECRET} y --output out.txt"));
        let padded = text.clone() + &"0\n".repeat(items * slots - 140);
        assert_eq!(String::from_utf8(folder.read("out.txt")).unwrap(), padded);
        folder.fails(&format!("decrypt {SECRET} y --count 193"), "and --count is 193");
    }
}

#[test]
fn an_integer_comes_back_as_it_was_or_is_refused() {
    let folder = Folder::with_keys("bfv");
    for (text, options) in [("-32768\n32768\n", ""), ("65536\n0\n", "--unsigned")] {
        assert_eq!(round_trip(&folder, text, options), text);
    }
    for (text, options, cause) in [
        (
            "1;32769",
            "",
            "line 1, column 2: 32769 is outside the range -32768 to 32768; pass --unsigned",
        ),
        ("1\n-1", "--unsigned", "line 2, column 1: -1 is outside the range 0 to 65536; leave out"),
        ("-32769", "", "--largest-value"),
        ("65537", "--unsigned", "--largest-value"),
    ] {
        folder.write("in.txt", text.as_bytes());
        folder.fails(&format!("encrypt {SECRET} in.txt {options} --output y"), cause);
    }
}

#[test]
fn a_plain_modulus_without_slots_takes_coefficients() {
    let folder = Folder::empty();
    folder.succeeds("params --scheme bfv --degree 2048 --plain-modulus 256 --output params");
    folder.succeeds(&format!("keygen {SECRET}"));
    assert_eq!(round_trip(&folder, "-128\n127\n", ""), "-128\n127\n");
}

#[test]
fn reals_are_printed_without_their_noise() {
    let folder = Folder::with_keys("ckks");
    for text in ["0.1\n-3.14159\n0\n100\n", "123456789012.5\n-2\n"] {
        assert_eq!(round_trip(&folder, text, ""), text);
    }
    folder.write("in.txt", b"1\n1e40\n");
    folder.fails(
        &format!("encrypt {SECRET} in.txt --output y"),
        "line 2, column 1: the value is too large",
    );
    folder.fails(&format!("decrypt {SECRET} x --unsigned"), "--unsigned is for BFV and BGV");
}

#[test]
fn another_key_is_refused_with_or_without_a_fingerprint() {
    for scheme in ["bfv", "bgv", "ckks"] {
        let folder = Folder::with_keys(scheme);
        folder.succeeds(&format!("keygen {OWN} --secret-key other"));
        folder.succeeds(&format!("convert {OWN} x --output x.seal"));
        let decrypt = format!("decrypt {OWN} --secret-key other");
        folder.fails(&format!("{decrypt} x"), "x: it is under another key");
        folder.fails(&format!("{decrypt} x.seal"), "or is under another key");
    }
}

#[test]
fn a_doubtful_file_takes_its_decimal_mark_from_the_option() {
    let folder = Folder::with_keys("ckks");
    folder.write("in.txt", b"7\n1,234\n");
    let encrypt = format!("encrypt {SECRET} in.txt --output y");
    folder.fails(&encrypt, "in.txt: line 2, column 1: `1,234` may have a thousands separator");
    for (mark, expected) in [("point", "7 1 234"), ("comma", "7 1.234 0")] {
        folder.succeeds(&format!("{encrypt} --decimal-mark {mark}"));
        assert_eq!(folder.decrypted("y", 3), expected);
    }
}

#[test]
fn numbers_may_be_piped_and_a_skipped_line_is_reported() {
    let folder = Folder::with_keys("bfv");
    let mut command = folder.command(&format!("encrypt {SECRET} - --output y"));
    let mut run = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    run.stdin.take().unwrap().write_all(b"age\n41\n").unwrap();
    let note = String::from_utf8(run.wait_with_output().unwrap().stderr).unwrap();
    assert!(
        note.ends_with("1 value in 1 item of 64 slots; line 1 was skipped as a heading\n"),
        "{note}"
    );
    assert_eq!(folder.decrypted("y", 2), "41 0");
}
