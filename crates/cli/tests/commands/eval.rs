use cyclotome::{Bfv, Context, Device};
use cyclotome_seal::{self as seal, Format};

use crate::Folder;

const EVAL: &str = "eval --device cpu --params params.seal --allow-insecure";
const KEYS: &str = "--relin-keys relin_keys.seeded.seal --galois-keys galois_keys.seeded.seal";

fn context(folder: &Folder) -> Context<Bfv> {
    let builder = seal::read_params::<Bfv>(&folder.read("params.seal")).unwrap();
    Context::new(&builder.allow_insecure().build().unwrap(), &Device::cpu()).unwrap()
}

fn words(folder: &Folder, name: &str) -> Vec<u64> {
    seal::read_ciphertext(&context(folder), &folder.read(name)).unwrap().to_words().unwrap()
}

#[test]
fn every_method_gives_the_bits_of_seal() {
    let folder = Folder::new();
    for (call, expected) in [
        ("add a.ct b.ct", "add.ct"),
        ("add_many sub.ct b.ct b.ct", "add.ct"),
        ("sub a.ct b.ct", "sub.ct"),
        ("negate a.ct", "negate.ct"),
        ("multiply a.ct b.ct", "multiply.ct"),
        ("square a.ct", "square.ct"),
        ("relinearize multiply.ct", "relinearize.ct"),
        ("add_plain a.ct p.pt", "add_plain.ct"),
        ("sub_plain a.ct p.pt", "sub_plain.ct"),
        ("multiply_plain a.ct p.pt", "multiply_plain.ct"),
        ("rotate_rows --arg=-7 a.ct", "rotate_minus_7.ct"),
        ("rotate_rows --arg -7 a.ct", "rotate_minus_7.ct"),
        ("rotate_rows --arg=0 a.ct", "a.ct"),
        ("rotate_columns a.ct", "swap.ct"),
        ("apply_galois --arg=3 a.ct", "rotate_1.ct"),
        ("mod_switch_to_next a.ct", "low_a.ct"),
        ("mod_switch_to --arg=2 b.ct", "low_b.ct"),
    ] {
        assert_eq!(folder.succeeds(&format!("{EVAL} {KEYS} {call} --output out.ct")), "");
        assert!(words(&folder, "out.ct") == words(&folder, expected), "{call}");
    }
}

#[test]
fn the_output_has_the_format_of_the_first_input() {
    let folder = Folder::new();
    let format = |name| Format::of(&folder.read(name)).unwrap();
    let a = seal::read_ciphertext(&context(&folder), &folder.read("a.ct")).unwrap();
    let older = Format::new(1, seal::Compression::Zlib);
    folder.write("older.ct", &seal::write_ciphertext(&a, older).unwrap());
    for first in ["a.ct", "a.none.ct", "a.zlib.ct", "older.ct"] {
        folder.succeeds(&format!("{EVAL} add {first} b.ct --output out.ct"));
        assert_eq!(format("out.ct"), format(first));
        assert!(words(&folder, "out.ct") == words(&folder, "add.ct"), "{first}");
    }
}

#[test]
fn key_files_that_are_not_needed_are_not_opened() {
    let folder = Folder::new();
    let keys = "--relin-keys absent --galois-keys p.pt";
    folder.succeeds(&format!("{EVAL} {keys} multiply a.ct b.ct --output out.ct"));
    assert!(words(&folder, "out.ct") == words(&folder, "multiply.ct"));
}

#[test]
fn the_output_may_replace_an_input() {
    let folder = Folder::new();
    let files = folder.contents().len();
    folder.succeeds(&format!("{EVAL} negate a.ct --output a.ct"));
    assert!(words(&folder, "a.ct") == words(&folder, "negate.ct"));
    assert_eq!(folder.contents().len(), files);
}

#[cfg(unix)]
#[test]
fn a_linked_output_keeps_its_link_and_permissions() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new();
    let (link, target) = (folder.0.path().join("link.ct"), folder.0.path().join("b.ct"));
    fs::set_permissions(&target, Permissions::from_mode(0o600)).unwrap();
    symlink(&target, &link).unwrap();
    folder.succeeds(&format!("{EVAL} negate a.ct --output link.ct"));
    assert!(link.is_symlink() && words(&folder, "b.ct") == words(&folder, "negate.ct"));
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn bad_files_are_named() {
    let folder = Folder::new();
    folder.write("out.ct", b"an earlier result");
    folder.write("empty.ct", b"");
    folder.write("cut.ct", &folder.read("a.ct")[..500]);
    for (call, cause) in [
        ("negate absent.ct", "cannot read absent.ct"),
        ("negate empty.ct", "empty.ct: "),
        ("add a.ct cut.ct", "cut.ct: "),
        ("add a.ct p.pt", "p.pt: "),
        ("add_plain a.ct b.ct", "b.ct: "),
        ("negate secret_key.seal", "secret_key.seal: "),
        ("relinearize multiply.ct --relin-keys b.ct", "b.ct: "),
    ] {
        folder.fails(&format!("{EVAL} {call} --output out.ct"), cause);
    }
    folder.fails("eval negate --params b.ct a.ct --output out.ct", "b.ct: ");
    folder.fails("eval negate --params params.seal a.ct --output out.ct", "--allow-insecure");
    folder.fails(&format!("{EVAL} negate a.ct --output absent/out.ct"), "write absent/out.ct");
    folder.fails(&format!("{EVAL} negate a.ct --output ."), "cannot write .");
}

#[test]
fn bad_calls_say_what_is_missing() {
    let folder = Folder::new();
    for (call, cause) in [
        ("divide a.ct b.ct", "possible values: add"),
        ("add a.ct", "add takes two ciphertexts"),
        ("negate a.ct b.ct", "negate takes one ciphertext"),
        ("negate --arg=1 a.ct", "negate takes no --arg"),
        ("rotate_rows a.ct", "rotate_rows needs --arg=N"),
        ("rotate_rows --arg=1 a.ct", "rotate_rows needs --galois-keys"),
        ("relinearize multiply.ct", "relinearize needs --relin-keys"),
    ] {
        folder.fails(&format!("{EVAL} {call} --output out.ct"), cause);
    }
}

#[test]
fn what_seal_refuses_is_refused() {
    let folder = Folder::new();
    for (call, cause) in [
        ("add a.ct low_a.ct", "levels 3 and 2"),
        ("rotate_rows --arg=1 multiply.ct", "this has 3"),
        ("rotate_rows --arg=2 a.ct", "no key for a rotation by 2"),
        ("rotate_rows --arg=16 a.ct", "out of range"),
        ("apply_galois --arg=9 a.ct", "no key for Galois element 9"),
        ("apply_galois --arg=4294967299 a.ct", "out of range"),
        ("mod_switch_to --arg=3 low_a.ct", "out of reach"),
        ("sub a.ct a.ct", "transparent"),
    ] {
        folder.fails(&format!("{EVAL} {KEYS} {call} --output out.ct"), cause);
    }
}
