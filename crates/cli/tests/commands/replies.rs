//! What the result of a `_plain` method shows of its plaintext.

use cyclotome::{Bfv, Bgv, Ciphertext, Ckks, Plaintext, Scheme};

use crate::{Folder, OWN, SECRET, row};

/// A folder with 4, 5, 6 in `plain`, and a declared range.
fn server(scheme: &str) -> Folder {
    let moduli = if scheme == "ckks" { "60,40,40,60" } else { "40,40,40,40 --plain-modulus 65537" };
    let folder = Folder::under(&format!(
        "{scheme} --degree 64 --primes {moduli} --largest-value 100 --allow-insecure"
    ));
    folder.encrypt("x", &[1.0, -2.0, 3.0]);
    folder.write("plain.txt", b"4\n5\n6\n");
    folder.succeeds(&format!("encrypt {OWN} --plaintext plain.txt --output plain"));
    folder
}

/// Whether `reply` less `request` has no mask, or `reply` over `request` is the same in both
/// polynomials. Either is then the plaintext. It looks at the first prime.
fn gives_plaintext<S: Scheme>(folder: &Folder, request: &str, reply: &str) -> bool {
    let context = folder.context::<S>();
    let (n, q) = (context.params().degree(), i128::from(context.params().primes()[0]));
    let [[a0, a1], [b0, b1]] = [request, reply].map(|name| {
        let words =
            Ciphertext::from_bytes(&context, &folder.read(name)).unwrap().to_words().unwrap();
        [0, words.len() / 2]
            .map(|at| Vec::from_iter(words[at..][..n].iter().map(|&it| i128::from(it))))
    });
    // Only BFV keeps coefficients.
    let first_of_product = |x: &[i128], y: &[i128]| {
        let wrapped = (1..n).filter(|_| S::NAME == "BFV").map(|i| x[i] * y[n - i]);
        (x[0] * y[0] - wrapped.sum::<i128>()).rem_euclid(q)
    };
    a1 == b1 || first_of_product(&a0, &b1) == first_of_product(&a1, &b0)
}

fn hides_the_plaintext<S: Scheme>() {
    let folder = server(&S::NAME.to_lowercase());
    folder.succeeds(&format!("keygen {SECRET} --reuse --galois-keys galois --rotations 1"));
    folder.eval(&["mod_switch_to_next x"], "low");
    let shift = format!("eval multiply_monomial {OWN} x --arg 3 --output y");
    folder.fails(&shift, "pass --public-key F");
    for (option, reveals) in [("--public-plaintexts", true), ("--public-key public", false)] {
        folder.succeeds(&format!("{shift} {option}"));
        assert_eq!(gives_plaintext::<S>(&folder, "x", "y"), reveals, "{option}");
    }
    for (method, expected) in [
        ("add_plain", [5.0, 3.0, 9.0]),
        ("sub_plain", [-3.0, -7.0, -3.0]),
        ("multiply_plain", [4.0, -10.0, 18.0]),
    ] {
        let eval = format!("eval {method} {OWN} x plain --output y");
        folder.fails(&eval, "pass --public-key F");
        folder.fails(&eval, "no secret, pass --public-plaintexts");
        for (option, drops_level, reveals) in [
            ("--public-plaintexts --public-key absent", false, true),
            ("--public-key public --relin-keys absent", false, false),
            ("--relin-keys keys", true, false),
            ("--galois-keys galois", true, false),
        ] {
            let (_, note) = folder.reports(&format!("{eval} {option}"));
            let case = format!("{} {method} {option}: {note}", S::NAME);
            assert_eq!(note.contains("from level 2 to 1"), drops_level, "{case}");
            assert_eq!(row(&folder.succeeds("inspect y"), "level") == "1", drops_level, "{case}");
            let request = if drops_level { "low" } else { "x" };
            assert_eq!(gives_plaintext::<S>(&folder, request, "y"), reveals, "{case}");
            let values = folder.decrypted("y", 3);
            let errors = values
                .split(' ')
                .zip(expected)
                .map(|(it, value)| it.parse::<f64>().unwrap() - value);
            assert!(errors.map(f64::abs).all(|error| error < 1e-6), "{case} {values}");

            let first = folder.read("y");
            folder.succeeds(&format!("{eval} {option}"));
            assert_eq!(first == folder.read("y"), reveals, "{case}");
        }
    }
}

#[test]
fn a_request_and_its_reply_do_not_give_the_plaintext() {
    hides_the_plaintext::<Bfv>();
    hides_the_plaintext::<Bgv>();
    hides_the_plaintext::<Ckks>();
}

#[test]
fn a_refusal_names_a_fix_that_the_command_has() {
    let folder = server("bfv");
    folder.succeeds(&format!("keygen {OWN} --secret-key other --public-key foreign"));
    folder.eval(&["square x"], "square");
    let eval = format!("eval add_plain {OWN} --output y --public-key");
    folder.fails(&format!("{eval} public square plain"), "run `eval relinearize` on the input");
    folder.fails(&format!("{eval} foreign x plain"), "with foreign: an object of the secret key");
    folder.fails(&format!("{eval} keys x plain"), "keys: expected a public key");
    folder.fails(&format!("eval sub {OWN} x x --output y"), "a product with zero\n");

    // Without a range, nothing says that a lower level holds the values.
    let folder = Folder::with_keys("ckks");
    folder.succeeds(&format!("encrypt {OWN} --plaintext x.txt --output plain"));
    let eval = format!("eval add_plain {OWN} --relin-keys keys x plain --output y");
    folder.fails(&eval, "not known to hold it; pass --public-key F");
}

#[test]
fn the_format_of_seal_keeps_its_bits_and_says_what_they_show() {
    let folder = server("bgv");
    folder.succeeds(&format!("eval multiply_plain {OWN} --public-plaintexts x plain --output y"));
    for name in ["x", "y"] {
        assert_eq!(folder.reports(&format!("convert {OWN} {name} --output {name}.seal")).1, "");
    }
    for options in ["", "--public-key public", "--relin-keys keys", "--public-plaintexts"] {
        let (_, note) =
            folder.reports(&format!("eval multiply_plain {OWN} {options} x.seal plain --output z"));
        assert!(folder.read("z") == folder.read("y.seal"), "{options}");
        assert_eq!(note.contains("not re-randomised"), options != "--public-plaintexts");
    }
}

#[test]
fn a_checkpoint_is_flagged_until_it_is_rerandomized() {
    let folder = server("bfv");
    let context = folder.context::<Bfv>();
    let x = Ciphertext::from_bytes(&context, &folder.read("x")).unwrap();
    let plain = Plaintext::from_bytes(&context, &folder.read("plain")).unwrap();
    let sum = context.evaluator_without_keys().unwrap().add_plain(&x, &plain).unwrap();
    folder.write("sum", &sum.to_bytes_unblinded().unwrap());
    let is_flagged = |name| {
        folder
            .succeeds(&format!("inspect --params params {name}"))
            .contains("until it is re-randomised")
    };

    let (_, note) = folder.reports(&format!("convert {OWN} sum --output sum.seal"));
    assert!(note.contains("not re-randomised"), "{note}");
    folder.succeeds(&format!("convert {OWN} sum.seal --output back"));
    let back = Ciphertext::from_bytes(&context, &folder.read("back")).unwrap();
    assert!(back.to_words().unwrap() == sum.to_words().unwrap());

    folder.fails(&format!("eval negate {OWN} sum --output y"), "pass --public-key F");
    folder.succeeds(&format!("eval negate {OWN} --public-key public sum --output y"));
    assert!(is_flagged("sum") && !is_flagged("y") && !gives_plaintext::<Bfv>(&folder, "x", "y"));
    assert_eq!(folder.decrypted("y", 3), "-5 -3 -9");
}

#[cfg(unix)]
#[test]
fn the_documented_reply_holds_only_the_total() {
    let folder = Folder::empty();
    let (script, printed) = folder.follows(include_str!("../../../../docs/cli.md"), "Two parties");
    assert!(printed.ends_with("\n4850\n"));

    let slots = folder.succeeds("decrypt --params params --secret-key secret.key total.ct");
    let (total, rest) = slots.split_once('\n').unwrap();
    assert!(total == "4850" && rest.len() > 1000 && rest.lines().all(|slot| slot == "0"));

    // Whoever guesses the prices cannot confirm them by repeating the server's steps.
    let first = folder.read("total.ct");
    for line in script.lines().filter_map(|line| line.strip_prefix("cyclotome eval")) {
        folder.succeeds(&format!("eval {line}"));
    }
    assert!(first != folder.read("total.ct"));
}
