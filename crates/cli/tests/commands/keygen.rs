use std::process::Stdio;

use crate::{Folder, OWN, SECRET, row};

fn report(folder: &Folder, name: &str) -> String {
    folder.succeeds(&format!("inspect --params params {name}"))
}

#[test]
fn more_keys_are_made_for_the_same_secret() {
    let folder = Folder::with_keys("bgv");
    let secret = folder.read("secret");
    folder.succeeds(&format!("keygen {SECRET} --reuse --galois-keys more --rotations 1,element:5"));
    folder.succeeds(&format!("eval rotate_rows {OWN} --galois-keys more --arg=1 x --output y"));
    assert_eq!(folder.decrypted("y", 3), "-2 3 0");
    assert_eq!(row(&report(&folder, "more"), "rotations"), "1,element:5");
    assert!(folder.read("secret") == secret);

    folder.succeeds(&format!("keygen {SECRET} --reuse --galois-keys more --rotations all"));
    assert_eq!(row(&report(&folder, "more"), "rotations"), "-8,-4,-2,-1,1,2,4,8,16,swap");
}

#[test]
fn a_program_gets_just_its_keys() {
    let folder = Folder::with_keys("bfv");
    folder.record_program();
    let keygen = format!("keygen {SECRET} --reuse --program program");
    folder.fails(&format!("{keygen} --relin-keys r"), "program: the program rotates");
    folder.fails(&format!("{keygen} --galois-keys g"), "program: the program relinearizes");
    folder.succeeds(&format!("{keygen} --relin-keys r --galois-keys g"));
    for (name, expected) in [("r", ["yes", "none"]), ("g", ["no", "-3,swap"])] {
        let report = report(&folder, name);
        assert_eq!([row(&report, "relinearization"), row(&report, "rotations")], expected);
    }
}

#[test]
fn a_failure_leaves_the_earlier_set() {
    let folder = Folder::with_keys("bfv");
    let keygen = format!("keygen {SECRET} --force --public-key public");
    folder.fails(&format!("{keygen} --galois-keys keys --rotations 32"), "cannot make keys: ");
    folder.fails(&format!("{keygen} --relin-keys absent/keys"), "cannot write absent/keys");
    folder.fails(&format!("{keygen} --relin-keys ./public"), "also uses that file, as public");
    folder.fails(&format!("keygen {OWN} --secret-key new --public-key new"), "also uses that file");
    if cfg!(target_os = "linux") {
        folder.fails(&format!("{keygen} --relin-keys /dev/full"), "cannot write /dev/full");
    }
    folder.is_misuse(&format!("{keygen} --rotations 1"), "--galois-keys");
    folder.is_misuse(&format!("{keygen} --galois-keys keys"), "--rotations");
    folder.is_misuse(&format!("{keygen} --galois-keys keys --rotations left"), "number of steps");
    folder.is_misuse(&format!("keygen {SECRET} --reuse"), "--public-key");
}

#[test]
fn one_of_several_racing_runs_wins_every_file() {
    let folder = Folder::with_keys("bfv");
    let files = folder.contents().len();
    let keygen = format!("keygen {OWN} --secret-key new --public-key public --relin-keys keys");
    let runs: Vec<_> =
        (0..8).map(|_| folder.command(&keygen).stderr(Stdio::null()).spawn().unwrap()).collect();
    let wins = runs.into_iter().filter_map(|mut run| run.wait().unwrap().success().then_some(()));
    assert_eq!((wins.count(), folder.contents().len()), (1, files + 1));
    let keys = ["new", "public", "keys"].map(|name| row(&report(&folder, name), "key").to_owned());
    assert!(keys[0] == keys[1] && keys[0] == keys[2], "{keys:?}");
}

/// The limit on its data is below the size of the file.
#[cfg(target_os = "linux")]
#[test]
fn keys_larger_than_the_memory_are_made() {
    let folder = Folder::empty();
    folder.succeeds("params --scheme ckks --degree 16384 --output params");
    let steps = Vec::from_iter((1..=24).map(|step| step.to_string())).join(",");
    let keygen = format!(
        "keygen --params params --secret-key secret --galois-keys keys --rotations {steps}"
    );
    let mut limited = std::process::Command::new("sh");
    limited.args([
        "-c",
        &format!("ulimit -d 120000 && exec \"$0\" {keygen}"),
        env!("CARGO_BIN_EXE_cyclotome"),
    ]);
    let output =
        limited.env("RAYON_NUM_THREADS", "2").current_dir(folder.0.path()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(folder.0.path().join("keys").metadata().unwrap().len() > 120_000 << 10);
    assert_eq!(row(&report(&folder, "keys"), "rotations"), steps);
}
