//! Results that Microsoft SEAL computed, which the device must reproduce bit for bit.

use cyclotome::{Bfv, Context, Device, Evaluator};
use cyclotome_cli::failure::{About, Result, expect_equal};
use cyclotome_seal as seal;

use crate::method::Method;

struct File {
    name: &'static str,
    bytes: &'static [u8],
}

macro_rules! embed {
    ($name:literal) => {
        File { name: $name, bytes: include_bytes!(concat!("../../known_answers/", $name)) }
    };
}

struct Step {
    method: Method,
    inputs: &'static [File],
    arg: Option<i64>,
    output: File,
    noise_budget: u32,
}

macro_rules! steps {
    ($($method:ident [$($input:literal),+] $arg:expr => $output:literal, $budget:literal;)*) => {
        &[$(Step {
            method: Method::$method,
            inputs: &[$(embed!($input)),+],
            arg: $arg,
            output: embed!($output),
            noise_budget: $budget,
        }),*]
    };
}

/// `edge.ct` holds no message: its coefficients sit on rounding ties.
const STEPS: &[Step] = steps! {
    Add ["a.ct", "b.ct"] None => "add.ct", 168;
    Sub ["a.ct", "b.ct"] None => "sub.ct", 168;
    Negate ["a.ct"] None => "negate.ct", 169;
    AddPlain ["a.ct", "p.pt"] None => "add_plain.ct", 169;
    SubPlain ["a.ct", "p.pt"] None => "sub_plain.ct", 169;
    MultiplyPlain ["a.ct", "p.pt"] None => "multiply_plain.ct", 161;
    MultiplyPlain ["a.ct", "monomial.pt"] None => "multiply_monomial.ct", 162;
    Multiply ["a.ct", "b.ct"] None => "multiply.ct", 157;
    Square ["a.ct"] None => "square.ct", 157;
    Relinearize ["multiply.ct"] None => "relinearize.ct", 157;
    RotateRows ["a.ct"] Some(1) => "rotate_1.ct", 166;
    RotateRows ["a.ct"] Some(-7) => "rotate_minus_7.ct", 166;
    RotateColumns ["a.ct"] None => "swap.ct", 166;
    ModSwitchToNext ["a.ct"] None => "low_a.ct", 109;
    AddPlain ["low_a.ct", "p.pt"] None => "low_add_plain.ct", 109;
    Multiply ["low_a.ct", "low_b.ct"] None => "low_multiply.ct", 98;
    Sub ["low_a.ct", "low_multiply.ct"] None => "low_sub_mixed.ct", 98;
    Relinearize ["low_multiply.ct"] None => "low_relinearize.ct", 98;
    RotateRows ["low_relinearize.ct"] Some(1) => "low_rotate_1.ct", 98;
    Multiply ["edge.ct", "a.ct"] None => "edge_multiply.ct", 0;
    ModSwitchToNext ["edge.ct"] None => "edge_low.ct", 0;
};

/// What SEAL encrypted as `a.ct`.
const SLOTS_OF_A: [u64; 32] = [
    69, 129, 0, 1, 96, 97, 192, 136, 44, 151, 25, 142, 98, 182, 1, 72, 67, 151, 77, 14, 10, 106,
    105, 185, 58, 112, 14, 83, 2, 149, 192, 192,
];

/// Returns the number of results that it checked.
pub fn run(device: &Device) -> Result<usize> {
    let params = seal::read_params::<Bfv>(embed!("params.seal").bytes)?.allow_insecure().build()?;
    let context = Context::new(&params, device)?;
    let secret = seal::read_secret_key(&params, embed!("secret_key.seal").bytes)?;
    let owner = context.key_holder(&secret)?;
    let mut keys = seal::read_relin_keys(&context, embed!("relin_keys.seeded.seal").bytes)?;
    keys.extend(&seal::read_galois_keys(&context, embed!("galois_keys.seeded.seal").bytes)?)?;
    let evaluator = context.evaluator(&keys)?.strict();
    let read = |file: &File| seal::read_ciphertext(&context, file.bytes);

    for step in STEPS {
        let check = || {
            let expected = read(&step.output)?;
            expect_equal(&step.compute(&evaluator)?, &expected.to_words()?)?;
            expect_equal(&owner.noise_budgets(&expected)?, &[step.noise_budget])
                .about("noise budget")
        };
        check().about(format_args!("{} to {}", step.method, step.output.name))?;
    }

    let (a, b) = (read(&embed!("a.ct"))?, read(&embed!("b.ct"))?);
    let others: [(&str, Vec<u64>, Vec<u64>); 3] = [
        ("decryption", owner.decrypt(&a)?.decode()?, SLOTS_OF_A.to_vec()),
        (
            "slot encoding",
            context.encode(&SLOTS_OF_A)?.coefficients()?,
            owner.decrypt(&a)?.coefficients()?,
        ),
        (
            "fused multiply and relinearize",
            evaluator.multiply(&a, &b)?.to_words()?,
            read(&embed!("relinearize.ct"))?.to_words()?,
        ),
    ];
    for (name, found, expected) in &others {
        expect_equal(found, expected).about(name)?;
    }
    Ok(STEPS.len() + others.len())
}

impl Step {
    fn compute(&self, evaluator: &Evaluator<Bfv>) -> Result<Vec<u64>> {
        let mut operands = Vec::new();
        for (position, file) in self.inputs.iter().enumerate() {
            operands.push(self.method.read_input(evaluator.context(), position, file.bytes)?);
        }
        Ok(self.method.apply(evaluator, &operands, self.arg)?.to_words()?)
    }
}
