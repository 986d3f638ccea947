//! What `tests/c/replies.c` prints decrypts rightly, and does not give its plaintext away.

use std::collections::HashMap;
use std::fs;

use cyclotome::ntt::{Field, Plan};
use cyclotome::{Bfv, Bgv, Ciphertext, Ckks, Context, Device, IntegerScheme, KeyHolder};
use cyclotome_seal::{self as seal, SealScheme};

use crate::Program;
use crate::cases::Case;

/// SEAL's results for the request a.ct and the plaintext p.pt.
const OPERATIONS: [&str; 2] = ["add_plain.ct", "multiply_plain.ct"];
const FORMS: [&str; 4] = ["rerandomized", "first", "second", "flooded"];

struct Replies<'a, S: SealScheme> {
    case: &'a Case,
    owner: KeyHolder<S>,
    printed: HashMap<String, Ciphertext<S>>,
}

fn file(case: &Case, name: &str) -> Vec<u8> {
    fs::read(format!("{}/{name}", case.path())).unwrap()
}

impl<'a, S: SealScheme> Replies<'a, S> {
    fn new(case: &'a Case, printed: &str) -> Self {
        let params = seal::read_params::<S>(&file(case, "params.seal")).unwrap();
        let params = params.allow_insecure().build().unwrap();
        let context = Context::new(&params, &Device::cpu()).unwrap();
        let secret = seal::read_secret_key(&params, &file(case, "secret_key.seal")).unwrap();
        let read = |line: &str| {
            let (name, hex) = line.split_once(' ').unwrap();
            let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
            let bytes: Vec<_> = (0..hex.len()).step_by(2).map(byte).collect();
            (name.to_owned(), seal::read_ciphertext(&context, &bytes).unwrap())
        };
        let printed = printed.lines().map(read).collect();
        Self { case, owner: context.key_holder(&secret).unwrap(), printed }
    }

    fn seals(&self, name: &str) -> Ciphertext<S> {
        seal::read_ciphertext(self.owner.context(), &file(self.case, name)).unwrap()
    }

    fn ours(&self, operation: &str, form: &str) -> &Ciphertext<S> {
        &self.printed[&format!("{operation}.{form}")]
    }

    /// Subtracting or dividing gives words that are the same for every request, and so are those of
    /// the plaintext. Each reply gives others.
    fn assert_concealed(&self, operation: &str) {
        let solve = |request, reply: &_| solve(operation, &self.seals(request), reply);
        let plaintext = solve("b.ct", self.ours(operation, "of_b"));
        assert!(solve("a.ct", &self.seals(operation)) == plaintext);
        let mut seen = vec![plaintext];
        for form in FORMS {
            let found = solve("a.ct", self.ours(operation, form));
            let differs = |other: &Vec<u64>| found.iter().zip(other).all(|(x, y)| x != y);
            assert!(seen.iter().all(differs), "{operation}, {form}");
            seen.push(found);
        }
    }
}

/// Both polynomials under the first prime, as values.
fn values<S: SealScheme>(x: &Ciphertext<S>) -> Vec<u64> {
    let (params, words) = (x.context().params(), x.to_words().unwrap());
    let rows = words.chunks(params.degree()).step_by(x.level() + 1);
    let mut words: Vec<_> = rows.flatten().copied().collect();
    if S::NAME == "BFV" {
        let plan = Plan::builder(Field::prime(params.primes()[0]), params.degree()).negacyclic();
        plan.build(&Device::cpu()).unwrap().forward(&mut words).unwrap();
    }
    words
}

fn solve<S: SealScheme>(name: &str, request: &Ciphertext<S>, reply: &Ciphertext<S>) -> Vec<u64> {
    let prime = request.context().params().primes()[0];
    let times = |x: u64, y: u64| (u128::from(x) * u128::from(y) % u128::from(prime)) as u64;
    let inverse = |x| {
        let factor = |bit: u32| if (prime - 2) >> bit & 1 == 1 { x } else { 1 };
        (0..64).rev().fold(1, |power, bit| times(times(power, power), factor(bit)))
    };
    let undo = |(x, y)| match name {
        "add_plain.ct" => (y + prime - x) % prime,
        _ => times(y, inverse(x)),
    };
    values(request).into_iter().zip(values(reply)).map(undo).collect()
}

fn integers<S: SealScheme + IntegerScheme>(program: &Program, name: &str) {
    let case = Case::named(name);
    let budget = |output| {
        let step = case.steps().iter().find(|step| step["output"] == output);
        step.unwrap()["noise_budget"].to_string()
    };
    let [sum, product] = OPERATIONS.map(budget);
    for printed in program.run(&[case.path(), sum, product]) {
        let replies = Replies::<S>::new(&case, &printed);
        let decrypt = |x: &_| replies.owner.decrypt(x).unwrap().decode().unwrap();
        for operation in OPERATIONS {
            replies.assert_concealed(operation);
            for form in FORMS.into_iter().chain(["lower"]) {
                let reply = replies.ours(operation, form);
                assert!(decrypt(reply) == decrypt(&replies.seals(operation)));
                let is_flooded = replies.owner.noise_budget(reply).unwrap() <= 6;
                assert_eq!(is_flooded, matches!(form, "flooded" | "lower"), "{operation}, {form}");
            }
        }
    }
}

fn ckks(program: &Program) {
    let case = Case::named("ckks_n1024");
    for printed in program.run(&[case.path()]) {
        let replies = Replies::<Ckks>::new(&case, &printed);
        let decrypt = |x: &_| replies.owner.decrypt(x).unwrap().decode_complex().unwrap();
        for operation in OPERATIONS {
            replies.assert_concealed(operation);
            let expected = decrypt(&replies.seals(operation));
            for form in FORMS {
                let found = decrypt(replies.ours(operation, form));
                let squares = found.iter().zip(&expected).map(|(x, y)| (x - y).norm_sqr());
                let deviation = (squares.sum::<f64>() / (2 * found.len()) as f64).sqrt();
                let range = if form == "flooded" { 0.05..0.075 } else { 0.0..1e-5 };
                assert!(range.contains(&deviation), "{operation}, {form}: {deviation}");
            }
        }
    }
}

pub fn check(program: &Program) {
    integers::<Bfv>(program, "bfv_n1024_60bit");
    integers::<Bgv>(program, "bgv_n1024");
    ckks(program);
}
