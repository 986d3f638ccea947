//! Every operation on one parameter set, held against plain arithmetic. On a checked device each
//! step is also held against the CPU, bit for bit.

use std::cell::Cell;

use cyclotome::{Bfv, Ciphertext, Context, Device, Evaluator, KeyHolder, Plaintext, PublicKey};
use cyclotome_cli::failure::{About, Result, expect_equal};
use cyclotome_cli::messages::scattered;

use super::model::Model;
use super::sets::{Pass, Set};

/// No rotation of the rows has this element.
const GALOIS_ELEMENT: u32 = 5;

type Computed = cyclotome::Result<Ciphertext<Bfv>>;

/// Returns the number of results that it checked.
pub fn run(set: &Set, device: &Device) -> Result<usize> {
    let tester = Tester::new(set, device).about("key generation")?;
    tester.encodings()?;
    for &Pass { level, batch_len } in set.passes {
        let pass = || {
            let operands = tester.operands(level, batch_len)?;
            tester.sums(&operands)?;
            tester.products(&operands, set.has_room_for_product(level))?;
            tester.rotations(&operands)
        };
        pass().about(format_args!("level {level}, batch of {batch_len}"))?;
    }
    Ok(tester.checks.get())
}

struct Tester {
    context: Context<Bfv>,
    owner: KeyHolder<Bfv>,
    public: PublicKey<Bfv>,
    evaluator: Evaluator<Bfv>,
    model: Model,
    checks: Cell<usize>,
}

/// `x` encrypts `a` and `y` encrypts `b`; `plain` encodes `b`.
struct Operands {
    a: Vec<u64>,
    b: Vec<u64>,
    x: Ciphertext<Bfv>,
    y: Ciphertext<Bfv>,
    plain: Plaintext<Bfv>,
}

impl Tester {
    fn new(set: &Set, device: &Device) -> Result<Self> {
        let params = set.params()?;
        let context = Context::new(&params, device)?;
        let owner = context.key_holder(&context.generate_secret_key()?)?;
        let (degree, modulus) = (params.degree(), params.plain_modulus());
        let model = Model { degree, modulus, slots: params.supports_batching() };
        let mut keys = owner.evaluation_keys();
        if params.supports_key_switching() {
            keys = keys.relinearization().galois_elements([GALOIS_ELEMENT]);
            keys = keys.rotations([-1, 4]).column_rotation();
        }
        let evaluator = context.evaluator(&keys.generate()?)?.strict();
        let public = owner.public_key()?;
        Ok(Self { context, owner, public, evaluator, model, checks: Cell::new(0) })
    }

    fn encodings(&self) -> Result<()> {
        let values = self.messages("encodings", 1).concat();
        let signed = self.model.centred(&values);
        self.check("coefficient encoding", || {
            let plain = self.context.encode_coefficients(&signed)?;
            expect_equal(&plain.coefficients()?, &values)?;
            expect_equal(&plain.coefficients_signed()?, &signed)
        })?;
        if !self.model.slots {
            return Ok(());
        }
        self.check("slot encoding", || {
            let plain = self.context.encode(&signed)?;
            expect_equal(&plain.decode()?, &values)?;
            expect_equal(&plain.decode_signed()?, &signed)
        })
    }

    /// Encrypts in both ways, and switches down to `level`.
    fn operands(&self, level: usize, batch_len: usize) -> Result<Operands> {
        let (a, b) = (self.messages("a", batch_len), self.messages("b", batch_len));
        let (first, plain) = (self.encode(&a)?, self.encode(&b)?);
        let (a, b) = (a.concat(), b.concat());
        let mut x = self.expect("public-key encryption", self.public.encrypt(&first), &a)?;
        let mut y = self.expect("symmetric encryption", self.owner.encrypt(&plain), &b)?;
        if level < x.level() {
            x = self.expect("mod_switch_to", self.evaluator.mod_switch_to(&x, level), &a)?;
            y = self.expect("mod_switch_to", self.evaluator.mod_switch_to(&y, level), &b)?;
        }
        if level > self.context.params().lowest_level() {
            self.expect("mod_switch_to_next", self.evaluator.mod_switch_to_next(&x), &a)?;
        }
        Ok(Operands { a, b, x, y, plain })
    }

    fn sums(&self, Operands { a, b, x, y, plain }: &Operands) -> Result<()> {
        let Self { evaluator, model, .. } = self;
        self.expect("add", evaluator.add(x, y), &model.add(a, b))?;
        self.expect("sub", evaluator.sub(x, y), &model.sub(a, b))?;
        self.expect("negate", evaluator.negate(x), &model.negate(a))?;
        self.expect("add_plain", evaluator.add_plain(x, plain), &model.add(a, b))?;
        self.expect("sub_plain", evaluator.sub_plain(x, plain), &model.sub(a, b))?;
        Ok(())
    }

    /// Without room for their noise, products are only held against the CPU.
    fn products(&self, Operands { a, b, x, y, plain }: &Operands, has_room: bool) -> Result<()> {
        let Self { evaluator, model, .. } = self;
        let expect = |name: &str, result: Computed, values: &[u64]| match has_room {
            true => self.expect(name, result, values),
            false => self.check(name, || Ok(result?)),
        };
        let (ab, aa) = (model.multiply(a, b), model.multiply(a, a));
        expect("multiply_plain", evaluator.multiply_plain(x, plain), &ab)?;
        let constant = self.context.encode_coefficients(&[-1])?;
        expect("multiply_plain by -1", evaluator.multiply_plain(x, &constant), &model.negate(a))?;
        expect("square_no_relin", evaluator.square_no_relin(x), &aa)?;
        let product = expect("multiply_no_relin", evaluator.multiply_no_relin(x, y), &ab)?;
        expect("sub of unequal sizes", evaluator.sub(x, &product), &model.sub(a, &ab))?;
        self.check("noise budget", || {
            let (before, after) = (self.owner.noise_budget(x)?, self.owner.noise_budget(&product)?);
            let plausible = after < before && (after > 0 || !has_room);
            let message = format!("a product took it from {before} to {after} bits");
            plausible.then_some(()).ok_or(message.into())
        })?;
        if !self.context.params().supports_key_switching() {
            return Ok(());
        }
        expect("relinearize", evaluator.relinearize(&product), &ab)?;
        expect("multiply", evaluator.multiply(x, y), &ab)?;
        expect("square", evaluator.square(x), &aa)?;
        if let last @ 1.. = x.batch_len() - 1 {
            let expected = model.multiply(a, &b[last * model.degree..].repeat(last + 1));
            expect("multiply by one item", evaluator.multiply(x, &y.item(last)?), &expected)?;
        }
        Ok(())
    }

    fn rotations(&self, Operands { b, y, plain, .. }: &Operands) -> Result<()> {
        let Self { evaluator, model, .. } = self;
        if !self.context.params().supports_key_switching() {
            return Ok(());
        }
        self.check("apply_galois", || {
            let found = self.owner.decrypt(&evaluator.apply_galois(y, GALOIS_ELEMENT)?)?;
            let expected = model.substitute(&plain.coefficients()?, GALOIS_ELEMENT);
            expect_equal(&found.coefficients()?, &expected)
        })?;
        if model.slots {
            // There is no key for 3, which is composed of -1 and 4.
            self.expect("rotate_rows", evaluator.rotate_rows(y, 3), &model.rotate_rows(b, 3))?;
            self.expect("rotate_columns", evaluator.rotate_columns(y), &model.rotate_columns(b))?;
        }
        Ok(())
    }

    fn messages(&self, label: &str, count: usize) -> Vec<Vec<u64>> {
        scattered(label, count, self.model.degree, self.model.modulus)
    }

    fn encode(&self, items: &[Vec<u64>]) -> Result<Plaintext<Bfv>> {
        match self.model.slots {
            true => self.context.encode_batch(items).about("slot encoding"),
            false => self.context.encode_coefficients_batch(items).about("coefficient encoding"),
        }
    }

    /// Hands back `result` if it decrypts to `values`.
    fn expect(&self, name: &str, result: Computed, values: &[u64]) -> Result<Ciphertext<Bfv>> {
        self.check(name, || {
            let result = result?;
            let plain = self.owner.decrypt(&result).about("decryption")?;
            let found = if self.model.slots { plain.decode()? } else { plain.coefficients()? };
            expect_equal(&found, values).map(|()| result)
        })
    }

    fn check<T>(&self, name: &str, check: impl FnOnce() -> Result<T>) -> Result<T> {
        self.checks.set(self.checks.get() + 1);
        check().about(name)
    }
}
