use crate::{Folder, OWN, row};

#[test]
fn our_files_name_their_kind_parameters_and_key() {
    let folder = Folder::with_keys("bfv");
    folder.record_program();
    folder.succeeds(&format!("encrypt {OWN} --plaintext x.txt --output plain"));
    let (params, secret) = (folder.succeeds("inspect params"), folder.succeeds("inspect secret"));
    assert_eq!(
        [row(&params, "plain modulus"), row(&params, "security")],
        ["65537", "below 128 bits"]
    );
    for inspect in ["inspect", "inspect --params params"] {
        for (name, kind, has_key) in [
            ("secret", "a secret key", true),
            ("public", "a public key", true),
            ("keys", "evaluation keys", true),
            ("x", "a ciphertext", true),
            ("plain", "a plaintext", false),
            ("program", "a program", false),
        ] {
            let report = folder.succeeds(&format!("{inspect} {name}"));
            assert_eq!(
                [row(&report, "holds"), row(&report, "parameters")],
                [kind, row(&params, "parameters")]
            );
            assert!(!has_key || row(&report, "key") == row(&secret, "key"), "{report}");
        }
    }
    assert_eq!(row(&folder.succeeds("inspect --params params keys"), "rotations"), "-1,2,swap");
    assert!(
        row(&folder.succeeds("inspect --params params x"), "noise budget").starts_with("at least")
    );
}

#[test]
fn the_files_of_seal_are_told_apart_with_or_without_parameters() {
    for scheme in ["bfv", "bgv", "ckks"] {
        let folder = Folder::of(scheme);
        for (name, alone, with_params) in [
            ("params.seal", "parameters", "parameters"),
            ("secret_key.seal", "a secret key", "a secret key"),
            ("relin_keys.seal", "a relinearization key", "evaluation keys"),
            ("galois_keys.seal", "Galois keys", "evaluation keys"),
            ("p.pt", "a plaintext", "a plaintext"),
            ("a.ct", "a ciphertext or a public key", "a ciphertext"),
        ] {
            assert_eq!(row(&folder.succeeds(&format!("inspect {name}")), "holds"), alone);
            let report = folder.succeeds(&format!("inspect --params params.seal {name}"));
            assert_eq!(row(&report, "holds"), with_params, "{scheme}");
        }
    }
}

#[test]
fn the_reports_of_two_secret_keys_differ_only_in_their_fingerprints() {
    let reports = [(); 2].map(|()| {
        let folder = Folder::with_keys("bfv");
        folder.succeeds(&format!("convert {OWN} secret --output seal"));
        let report = folder.succeeds("inspect secret seal")
            + &folder.succeeds("inspect --params params secret seal");
        assert_eq!(row(&report, "key").len(), 32);
        report.replace(row(&report, "key"), "")
    });
    assert_eq!(reports[0], reports[1]);
}
