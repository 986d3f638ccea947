use cyclotome::{Bfv, Bgv, Ckks, Params, Security};

use crate::{Folder, OWN, row};

#[test]
fn the_needs_reach_the_library() {
    let folder = Folder::empty();
    let report = folder.succeeds("params --scheme bgv --depth 1 --with-rotations --largest-value 1e5 --headroom 20 --slots 5000 --security 192 --output p");
    let intent = Params::<Bgv>::intent().depth(1).with_rotations().largest_value(100_000);
    let expected = intent.headroom(20).slots(5000).security(Security::Bits192).choose().unwrap();
    assert_eq!(Params::from_bytes(&folder.read("p")).unwrap(), expected);
    assert_eq!(row(&report, "plain modulus"), expected.plain_modulus().to_string());

    folder.succeeds("params --scheme CKKS --depth 1 --largest-value 500 --largest-input 5 --precision 9 --output p");
    let intent = Params::<Ckks>::intent().depth(1).largest_value(500.0).largest_input(5.0);
    assert_eq!(
        Params::from_bytes(&folder.read("p")).unwrap(),
        intent.precision(9).choose().unwrap()
    );
}

#[test]
fn primes_are_given_by_size_or_by_value() {
    let folder = Folder::empty();
    let given = "params --scheme bfv --degree 4096 --plain-bits 17";
    let report = folder.succeeds(&format!("{given} --primes 36,36,37 --output p"));
    let expected = Params::<Bfv>::builder().degree(4096).prime_bits([36, 36, 37]).plain_bits(17);
    assert_eq!(Params::from_bytes(&folder.read("p")).unwrap(), expected.build().unwrap());
    assert_eq!(row(&report, "modulus"), "109 bits: 36,36,37");
    assert_eq!(folder.succeeds(&format!("{given} --primes {}", row(&report, "primes"))), report);
}

#[test]
fn a_program_gives_parameters_and_keys() {
    let folder = Folder::with_keys("bfv");
    folder.record_program();
    let report = folder.succeeds(&format!("params {OWN} --program program --largest-value 100"));
    let rows = ["security", "relinearization", "rotations"].map(|name| row(&report, name));
    assert_eq!(rows[1..], ["yes", "-3,swap"]);
    assert!(!rows[0].starts_with("below") && row(&report, "program").contains("record it again"));
}

#[test]
fn refusals_name_the_option() {
    let folder = Folder::empty();
    for (call, cause) in [
        ("bfv --largest-value 9 --slots 999999", "lower --slots to 131072"),
        ("bfv --degree 1024 --primes 60,60 --plain-bits 17", "opt out with --allow-insecure"),
        ("ckks --degree 1000", "degree 1000 is not a power of two"),
    ] {
        folder.fails(&format!("params --scheme {call} --output p"), cause);
    }
    for (call, cause) in [
        ("bfv --depth 1", "BFV needs --largest-value"),
        ("bgv --degree 4096", "BGV needs --plain-bits or --plain-modulus"),
        ("bfv --largest-value 9 --precision 3", "BFV is exact"),
        ("ckks --headroom 3", "CKKS takes no --headroom"),
        ("ckks --largest-value NaN", "not negative"),
        ("ckks --degree 8192 --depth 2", "cannot be used with"),
        ("ckks --primes 60,60", "--degree"),
        ("ckks --degree 8192 --primes 60,65537", "not some of each"),
        ("ckks --security 100", "128, 192, 256"),
    ] {
        folder.is_misuse(&format!("params --scheme {call} --output p"), cause);
    }
}
