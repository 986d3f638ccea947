//! `cyclotome joint`. Each step is a process, so every party restarts between any two.

use crate::{Folder, OWN, row};

const COMMITTEE: &str = "--params params --allow-insecure --committee committee";

impl Folder {
    /// Three parties in `p1` to `p3`, with `committee`, `public`, and 1, -2, 3 in `x`.
    fn with_committee(scheme: &str, threshold: usize) -> Self {
        let (folder, range) = (
            Self::empty(),
            if scheme == "ckks" { "--largest-input 3" } else { "--plain-modulus 65537" },
        );
        let report = folder.succeeds(&format!("params --scheme {scheme} --degree 64 --primes 60,60,60,60,60 {range} --parties 3 --allow-insecure --output params"));
        assert_eq!(row(&report, "parties"), "3");
        folder.succeeds(&format!("joint begin {OWN} --threshold {threshold} --output run"));
        for i in 1..=3 {
            folder.succeeds(&format!(
                "joint join {OWN} --run run --number {i} --party p{i} --output i{i}"
            ));
        }
        folder.succeeds(&format!("joint found {COMMITTEE} --run run i3 i1 i2 --public-key public"));
        for i in 1..=3 {
            folder.succeeds(&format!("joint deal {COMMITTEE} --party p{i} --output-dir ."));
        }
        for j in 1..=3 {
            let dealt = String::from_iter(
                (1..=3).filter(|&i| i != j && threshold < 3).map(|i| format!(" {i}-to-{j}")),
            );
            folder.succeeds(&format!("joint finish {COMMITTEE} --party p{j} {dealt}"));
        }
        folder.write("x.txt", b"1\n-2\n3\n");
        folder.succeeds(&format!("encrypt {OWN} --public-key public x.txt --output x"));
        folder
    }

    /// The participants answer into `{name}1` and so on. It gives the line that combines those.
    fn answered(&self, participants: &str, request: &str, name: &str) -> String {
        let terms = format!("{COMMITTEE} --participants {participants} {request}");
        let answer = |i| {
            format!(
                "{} {name}{i}",
                self.succeeds(&format!("joint answer {terms} --party p{i} --output {name}{i}"))
            )
        };
        format!("joint combine {terms} {}", String::from_iter(participants.split(',').map(answer)))
    }
}

fn rounded(lines: &str) -> Vec<i32> {
    lines.lines().map(|it| it.parse::<f64>().unwrap().round() as i32).collect()
}

#[test]
fn parties_make_keys_refresh_switch_and_decrypt() {
    for (scheme, threshold, all) in [("bfv", 2, "1,3"), ("bgv", 3, "1,2,3"), ("ckks", 2, "2,3")] {
        let folder = Folder::with_committee(scheme, threshold);
        folder.answered(all, "--relinearization", "f");
        let second = format!("--relinearization --first-round f{}", all.replace(',', ",f"));
        folder.succeeds(&(folder.answered(all, &second, "s") + " --output keys"));
        folder.succeeds(&(folder.answered(all, "--rotations -1,1", "r") + " --output galois"));
        let rotate = if scheme == "ckks" { "rotate_vector" } else { "rotate_rows" };
        folder.eval(
            &["square x", "relinearize y", &format!("{rotate} y --arg 1 --galois-keys galois")],
            "y",
        );
        if scheme == "ckks" {
            folder.eval(&["rescale_to_next y"], "y");
        }
        folder.succeeds(&(folder.answered(all, "--refresh y", "n") + " --output z"));
        assert_eq!(
            rounded(&folder.succeeds(&(folder.answered(all, "--decrypt z", "d") + " --count 3"))),
            [4, 9, 0]
        );

        folder.succeeds(&format!("keygen {OWN} --secret-key secret --public-key receiver"));
        folder.succeeds(
            &(folder.answered(all, "--switch x --receiver receiver", "w") + " --output theirs"),
        );
        assert_eq!(rounded(&folder.decrypted("theirs", 3).replace(' ', "\n")), [1, -2, 3]);
    }
}

#[test]
fn a_party_never_answers_twice_and_its_file_is_safe() {
    let folder = Folder::with_committee("bfv", 2);
    let (combine, first) = (folder.answered("1,2", "--decrypt x", "d"), folder.read("d1"));
    folder.answered("2,1", "--decrypt x", "d");
    assert!(folder.read("d1") == first);
    let answer = format!("joint answer {COMMITTEE} --party p1 --decrypt x");
    folder.fails(
        &format!("{answer} --participants 1,3 --output d1"),
        "with the participants [1, 2], and never answers with others",
    );
    folder.fails(&format!("{answer} --participants 1 --output d1"), "the threshold is 2 parties");
    folder.fails(&format!("{answer} --output p2"), "it holds a secret key");
    folder.fails(&combine.replace(" d2", ""), "the share of party 2 is missing");
    folder.fails(&combine.replace(" d2", " i2"), "the share of party 2 belongs to another round");
    folder.fails(&combine.replace(" d2", " p2"), "p2: it is a party's secret file");
    folder.is_misuse(
        &format!("joint combine {COMMITTEE} --relinearization d1 --output keys"),
        "--first-round",
    );

    let join = format!("joint join {OWN} --run run --party p1 --output again --number");
    folder.fails(&format!("{join} 2"), "p1: it exists, and has another run or another number");
    assert_eq!(
        folder.succeeds(&format!("{join} 1")),
        "any 2 of 3 parties can decrypt; smudging of 40 bits, for 64 decryptions\n"
    );
    assert!(folder.read("again") == folder.read("i1"));
    let report = folder.succeeds("inspect d2 --params params");
    assert_eq!(
        ["round", "sender", "participants"].map(|it| row(&report, it)),
        ["decryption", "2", "1,2"]
    );

    folder.succeeds("params --scheme bfv --largest-value 9 --output alone");
    folder.fails("joint begin --params alone --output run", "choose them with --parties");
}

#[cfg(unix)]
#[test]
fn the_documented_steps_decrypt() {
    let page = include_str!("../../../../docs/threshold.md");
    assert!(Folder::empty().follows(page, "The command").1.ends_with("\n20\n22\n"));
}
