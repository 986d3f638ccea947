//! Keys of other layouts, which no public call reaches.

use crate::backend::{Conversion, Distribution, Op, Seed};
use crate::rlwe::batch::Batch;
use crate::rlwe::{KeyLayout, SwitchingKey};
use crate::scheme::Operand;
use crate::{Ciphertext, Ckks, Context, Device, Error, Evaluator, KeyHolder, Params};

const SLOTS: usize = 32;

struct Rig {
    owner: KeyHolder<Ckks>,
    evaluator: Evaluator<Ckks>,
    values: Vec<f64>,
    x: Ciphertext<Ckks>,
}

/// SEAL's layout of keys and a hybrid one, with five data primes and a key to rotate by 1.
fn rigs() -> [Rig; 2] {
    [(1, 1), (2, 2)].map(|(special, digit_size)| {
        let bits = [55, 40, 40, 40, 40].into_iter().chain(vec![55; special]);
        let builder = Params::builder().degree(2 * SLOTS).prime_bits(bits).allow_insecure();
        let params = builder.hybrid_layout(special, digit_size).build().unwrap();
        let context = Context::<Ckks>::new(&params, &Device::cpu_with_threads(1).unwrap()).unwrap();
        let owner = context.key_holder(&context.generate_secret_key().unwrap()).unwrap();
        let keys = owner.evaluation_keys().rotations([1]).generate().unwrap();
        let values: Vec<f64> = (0..SLOTS).map(|i| (i as f64).sin()).collect();
        let x = owner.encrypt(&context.encode(&values).unwrap()).unwrap();
        Rig { evaluator: context.evaluator(&keys).unwrap(), owner, values, x }
    })
}

impl Rig {
    fn element(&self, step: usize) -> u32 {
        self.x.context().params().rotation_element(step as i64).unwrap()
    }

    fn wrapped(&self, x: Operand<f64>) -> Ciphertext<Ckks> {
        Ciphertext(Batch::of(self.x.context(), x))
    }

    fn assert_holds(&self, x: &Ciphertext<Ckks>, error: f64, expected: impl Fn(usize) -> f64) {
        let found = self.owner.decrypt_exact(x).unwrap().decode_unchecked().unwrap();
        for (slot, value) in found.into_iter().enumerate() {
            assert!((value - expected(slot)).norm() < error, "slot {slot}: {value}");
        }
    }
}

#[test]
fn a_short_key_serves_its_levels_and_refuses_the_others() {
    for (mut rig, digits) in rigs().into_iter().zip([3, 2]) {
        let (ring, purpose) = (rig.x.context().ring(), Some(rig.element(1)));
        let from = rig.owner.other_secret(purpose).unwrap();
        let key = SwitchingKey::generate(&rig.owner, from, KeyLayout::up_to(ring, 2)).unwrap();
        assert_eq!((key.layout(), key.level()), (KeyLayout { primes: 3, digits }, 2));
        rig.evaluator.keys.by_purpose.insert(purpose, key);

        let rotated = |level| rig.evaluator.rotate(&rig.evaluator.mod_switch_to(&rig.x, level)?, 1);
        for level in 0..=2 {
            rig.assert_holds(&rotated(level).unwrap(), 1e-6, |slot| rig.values[(slot + 1) % SLOTS]);
        }
        assert!(matches!(rotated(3), Err(Error::KeyLevel { level: 3, highest: 2, .. })));
    }
}

#[test]
fn a_key_of_one_digit_switches_a_small_polynomial_at_the_top_level() {
    for rig in rigs() {
        let (ring, run) = (rig.x.context().ring(), |op| rig.owner.engine().run(op).unwrap());
        let (layout, from) = (KeyLayout::one_digit(ring), rig.owner.other_secret(None).unwrap());
        let key = SwitchingKey::generate(&rig.owner, from.clone(), layout).unwrap();
        assert_eq!((key.layout(), key.level()), (layout, ring.digit_size() - 1));

        let (distribution, seed) = (Distribution::Ternary, Seed::fresh().unwrap());
        let ternary = run(Op::Sample { distribution, seed, shape: layout.shape(ring, 1) });
        let digits = run(Op::Forward(run(Op::times(ring, ternary, 1 << 30))));
        let input = run(Op::KeyProduct { digits: digits.clone(), key: key.0.polys });
        let switched = run(Op::Divide { input, conversion: Conversion::ModDown });
        let message = run(Op::Tensor(digits, from)).restrict(switched.shape().basis);
        let rest = Operand::new(run(Op::Subtract(switched, message)), 2f64.powi(30));
        rig.assert_holds(&rig.wrapped(rest), 1e-5, |_| 0.0);
    }
}
