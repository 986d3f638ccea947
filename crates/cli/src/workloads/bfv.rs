//! BFV with SEAL's default 128-bit primes, on fresh ciphertexts at the top level.

use std::cell::OnceCell;
use std::rc::Rc;

use cyclotome::{
    Bfv, Ciphertext, Context, EvaluationKeys, Evaluator, KeyHolder, Params, Plaintext, PublicKey,
    SecretKey,
};

use super::{Case, Devices, Mode, Workload, checked_items};
use crate::failure::{About, Result, expect_equal};
use crate::messages::scattered;

const DEGREES: [usize; 4] = [4096, 8192, 16384, 32768];
const PLAIN_MODULUS: u64 = 786433;

#[derive(Clone, Copy)]
enum Operation {
    Evaluate(fn(&Evaluator<Bfv>, &Operands) -> cyclotome::Result<Ciphertext<Bfv>>),
    Encrypt,
    Decrypt,
}

const OPERATIONS: [(&str, Operation); 8] = [
    ("multiply_relin", Operation::Evaluate(|eval, on| eval.multiply(&on.x, &on.y))),
    ("square_relin", Operation::Evaluate(|eval, on| eval.square(&on.x))),
    ("multiply", Operation::Evaluate(|eval, on| eval.multiply_no_relin(&on.x, &on.y))),
    ("rotate", Operation::Evaluate(|eval, on| eval.rotate_rows(&on.x, 1))),
    ("multiply_plain", Operation::Evaluate(|eval, on| eval.multiply_plain(&on.x, &on.plain))),
    ("add", Operation::Evaluate(|eval, on| eval.add(&on.x, &on.y))),
    ("encrypt", Operation::Encrypt),
    ("decrypt", Operation::Decrypt),
];

pub(super) fn cases(devices: &Devices) -> Vec<Case> {
    let mut cases = Vec::new();
    for degree in DEGREES {
        let parties = Lazy::default();
        for mode in Mode::ALL {
            let operands = Lazy::default();
            for (name, operation) in OPERATIONS {
                let (devices, parties, operands) =
                    (devices.clone(), parties.clone(), operands.clone());
                cases.push(Case::new(&format!("bfv/{degree}/{name}"), mode, degree, move || {
                    let parties = once(&parties, || Parties::new(&devices, degree))?;
                    let batch_len = mode.batch_len(degree);
                    let operands = once(&operands, || Operands::new(&parties.timed, batch_len))?;
                    operation.prepare(parties, operands)
                }));
            }
        }
    }
    cases
}

type Lazy<T> = Rc<OnceCell<Rc<T>>>;

fn once<T>(lazy: &Lazy<T>, make: impl FnOnce() -> Result<T>) -> Result<Rc<T>> {
    let value = lazy.get().cloned().map_or_else(|| make().map(Rc::new), Ok)?;
    Ok(lazy.get_or_init(|| value).clone())
}

impl Operation {
    fn prepare(self, parties: Rc<Parties>, operands: Rc<Operands>) -> Result<Workload> {
        let output = self.run(&parties.timed, &operands)?;
        for index in checked_items(operands.x.batch_len()) {
            let subject = format!("item {index} differs from the CPU's");
            self.check(&parties.reference, &operands, &output, index).about(subject)?;
        }
        Ok(Workload::new(move || self.run(&parties.timed, &operands)))
    }

    /// One call, and the wait for its result.
    fn run(self, party: &Party, operands: &Operands) -> cyclotome::Result<Output> {
        let output = match self {
            Self::Evaluate(evaluate) => Output::Ciphertext(evaluate(&party.evaluator, operands)?),
            Self::Encrypt => Output::Ciphertext(party.public.encrypt(&operands.plain)?),
            Self::Decrypt => Output::Plaintext(party.owner.decrypt(&operands.x)?),
        };
        match &output {
            Output::Ciphertext(result) => result.wait()?,
            Output::Plaintext(result) => result.wait()?,
        }
        Ok(output)
    }

    fn check(self, cpu: &Party, operands: &Operands, output: &Output, index: usize) -> Result<()> {
        let context = cpu.owner.context();
        let operands = operands.item_in(context, index)?;
        match (self, output) {
            // Encryption is random, so the CPU cannot repeat it.
            (Self::Encrypt, Output::Ciphertext(result)) => {
                let decrypted = cpu.owner.decrypt(&result.item(index)?.to_context(context)?)?;
                expect_equal(&decrypted.coefficients()?, &operands.plain.coefficients()?)
            }
            _ => expect_equal(&output.words(index)?, &self.run(cpu, &operands)?.words(0)?),
        }
    }
}

enum Output {
    Ciphertext(Ciphertext<Bfv>),
    Plaintext(Plaintext<Bfv>),
}

impl Output {
    fn words(&self, index: usize) -> cyclotome::Result<Vec<u64>> {
        match self {
            Self::Ciphertext(batch) => batch.item(index)?.to_words(),
            Self::Plaintext(batch) => batch.item(index)?.coefficients(),
        }
    }
}

/// The same keys on both devices.
struct Parties {
    timed: Party,
    reference: Party,
}

struct Party {
    owner: KeyHolder<Bfv>,
    public: PublicKey<Bfv>,
    evaluator: Evaluator<Bfv>,
}

impl Parties {
    fn new(devices: &Devices, degree: usize) -> Result<Self> {
        let params =
            Params::<Bfv>::builder().degree(degree).plain_modulus(PLAIN_MODULUS).build()?;
        let secret = SecretKey::generate(&params)?;
        let owner = Context::new(&params, &devices.timed)?.key_holder(&secret)?;
        let public = owner.public_key()?;
        let keys = owner.evaluation_keys().relinearization().rotations([1]).generate()?;
        let cpu = Context::new(&params, &devices.reference)?;
        let reference = Party::new(
            cpu.key_holder(&secret)?,
            public.to_context(&cpu)?,
            &keys.to_context(&cpu)?,
        )?;
        Ok(Self { timed: Party::new(owner, public, &keys)?, reference })
    }
}

impl Party {
    fn new(
        owner: KeyHolder<Bfv>,
        public: PublicKey<Bfv>,
        keys: &EvaluationKeys<Bfv>,
    ) -> Result<Self> {
        Ok(Self { evaluator: owner.context().evaluator(keys)?, owner, public })
    }
}

/// Batches whose items all differ. A shared plaintext would be transformed only once.
struct Operands {
    x: Ciphertext<Bfv>,
    y: Ciphertext<Bfv>,
    plain: Plaintext<Bfv>,
}

impl Operands {
    fn new(party: &Party, batch_len: usize) -> Result<Self> {
        let context = party.owner.context();
        let degree = context.params().degree();
        let encode =
            |label| context.encode_batch(&scattered(label, batch_len, degree, PLAIN_MODULUS));
        let (x, y) = (party.public.encrypt(&encode("x")?)?, party.public.encrypt(&encode("y")?)?);
        Ok(Self { x, y, plain: encode("plain")? })
    }

    fn item_in(&self, context: &Context<Bfv>, index: usize) -> Result<Self> {
        Ok(Self {
            x: self.x.item(index)?.to_context(context)?,
            y: self.y.item(index)?.to_context(context)?,
            plain: self.plain.item(index)?.to_context(context)?,
        })
    }
}
