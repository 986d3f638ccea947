//! Threshold keys through the public API. The module `multiparty` tests what needs a party's secrets.

mod files;
mod planning;
mod protocols;
mod stored;
mod traps;

use std::fmt::Display;

use cyclotome_core::multiparty::{Committee, Founder, Party, Quorum, Request, Run, Share};
use cyclotome_core::{
    Bfv, Bgv, Ciphertext, Ckks, Context, Device, EvaluationKeys, Params, ParamsBuilder, Plaintext,
    Result, Scheme,
};

/// Small whole numbers in any scheme.
trait Whole: Scheme {
    fn toy(builder: ParamsBuilder<Self>) -> ParamsBuilder<Self>;
    fn encode(context: &Context<Self>, items: &[[i32; 4]]) -> Plaintext<Self>;
    /// The first four of each item.
    fn decode(plain: &Plaintext<Self>) -> Result<Vec<[i32; 4]>>;
}

macro_rules! exact {
    ($($scheme:ty),*) => {$(
        impl Whole for $scheme {
            fn toy(builder: ParamsBuilder<Self>) -> ParamsBuilder<Self> {
                builder.plain_modulus(65537)
            }

            fn encode(context: &Context<Self>, items: &[[i32; 4]]) -> Plaintext<Self> {
                context.encode_batch(items).unwrap()
            }

            fn decode(plain: &Plaintext<Self>) -> Result<Vec<[i32; 4]>> {
                let (slots, n) = (plain.decode_signed()?, plain.context().params().degree());
                Ok(slots.chunks(n).map(|item| std::array::from_fn(|at| item[at] as i32)).collect())
            }
        }
    )*};
}
exact!(Bfv, Bgv);

impl Whole for Ckks {
    fn toy(builder: ParamsBuilder<Self>) -> ParamsBuilder<Self> {
        builder.largest_input(3.0)
    }

    fn encode(context: &Context<Self>, items: &[[i32; 4]]) -> Plaintext<Self> {
        context.encode_batch(&Vec::from_iter(items.iter().map(|it| it.map(f64::from)))).unwrap()
    }

    fn decode(plain: &Plaintext<Self>) -> Result<Vec<[i32; 4]>> {
        let slots = plain.decode()?;
        assert!(slots.iter().all(|it| (it - it.round()).abs() < 0.02), "{slots:?}");
        Ok(slots
            .chunks(plain.context().params().slots())
            .map(|item| std::array::from_fn(|at| item[at].round() as i32))
            .collect())
    }
}

/// Makes a test of each generic function for each scheme.
macro_rules! in_every_scheme {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn bfv() { super::$test::<cyclotome_core::Bfv>() }
            #[test]
            fn bgv() { super::$test::<cyclotome_core::Bgv>() }
            #[test]
            fn ckks() { super::$test::<cyclotome_core::Ckks>() }
        }
    )*};
}
use in_every_scheme;

fn toy<S: Whole>(parties: usize) -> ParamsBuilder<S> {
    S::toy(Params::builder().degree(32).prime_bits([60; 6]).allow_insecure().parties(parties))
}

fn context<S: Scheme>(builder: ParamsBuilder<S>) -> Context<S> {
    Context::new(&builder.build().unwrap(), &Device::cpu_with_threads(1).unwrap()).unwrap()
}

struct Rig<S: Scheme> {
    context: Context<S>,
    committee: Committee<S>,
    parties: Vec<Party<S>>,
}

impl<S: Scheme> Rig<S> {
    fn under(context: &Context<S>, threshold: usize) -> Self {
        let run = Run::begin(context, threshold).unwrap();
        Self::of(
            (1..=context.params().parties())
                .map(|it| Founder::in_memory(&run, it).unwrap())
                .collect(),
        )
    }

    /// Every message passes through its bytes.
    fn of(founders: Vec<Founder<S>>) -> Self {
        let context = founders[0].run().context().clone();
        let run = Run::from_bytes(&context, &founders[0].run().to_bytes().unwrap()).unwrap();
        let committee = Committee::found(
            &run,
            founders.iter().rev().map(|it| sent(&it.introduction().unwrap())),
        )
        .unwrap();
        let committee = Committee::from_bytes(&context, &committee.to_bytes().unwrap()).unwrap();
        let dealt = Vec::from_iter(
            founders.iter().flat_map(|it| it.deal(&committee).unwrap()).map(|it| sent(&it)),
        );
        let finish = |it: Founder<S>| {
            let own = Some(it.number());
            it.finish(&committee, dealt.iter().filter(|it| it.receiver() == own)).unwrap()
        };
        Self { parties: founders.into_iter().map(finish).collect(), context, committee }
    }

    fn quorum(&self, numbers: &[usize]) -> Quorum<S> {
        self.committee.quorum(numbers.iter().copied()).unwrap()
    }

    fn shares<T>(&self, request: &Request<S, T>) -> Vec<Share<S>> {
        request
            .quorum()
            .participants()
            .map(|it| sent(&self.parties[it - 1].answer(request).unwrap()))
            .collect()
    }

    fn run<T>(&self, request: Result<Request<S, T>>) -> T {
        let request = request.unwrap();
        request.combine(self.shares(&request)).unwrap()
    }

    /// To multiply, and to rotate by these steps.
    fn keys(&self, quorum: &Quorum<S>, steps: &[i64]) -> EvaluationKeys<S> {
        let mut keys = self.run(Ok(self.run(quorum.relinearization_key())));
        keys.extend(&self.run(quorum.rotation_keys(steps.iter().copied()))).unwrap();
        EvaluationKeys::from_bytes(&self.context, &keys.to_bytes().unwrap()).unwrap()
    }
}

impl<S: Whole> Rig<S> {
    fn new(parties: usize, threshold: usize) -> Self {
        Self::under(&context(toy(parties)), threshold)
    }

    fn encrypt(&self, items: &[[i32; 4]]) -> Ciphertext<S> {
        self.committee.public_key().encrypt(&S::encode(&self.context, items)).unwrap()
    }

    fn decrypt(&self, quorum: &Quorum<S>, x: &Ciphertext<S>) -> Vec<[i32; 4]> {
        S::decode(&self.run(quorum.decrypt(x))).unwrap()
    }
}

fn sent<S: Scheme>(share: &Share<S>) -> Share<S> {
    Share::from_bytes(share.context(), &share.to_bytes().unwrap()).unwrap()
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T, impl Display>, cause: &str) {
    let message = outcome.err().map(|error| error.to_string());
    assert!(message.as_ref().is_some_and(|it| it.contains(cause)), "{message:?} lacks {cause:?}");
}
