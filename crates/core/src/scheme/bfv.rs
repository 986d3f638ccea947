//! BFV, from Fan and Vercauteren, "Somewhat Practical Fully Homomorphic Encryption" (ePrint 2012/144).
//! `rns::conversion` has its product and its decryption in RNS form.

use super::{Finish, IntegerScheme, Message, Origin, Pair, Phase, Rules, Scheme, Steps, integers};
use crate::Result;
use crate::backend::{Conversion, Engine, Op, Polys};
use crate::rns::Kind;

type Operand = super::Operand<()>;

/// The Brakerski/Fan-Vercauteren scheme: exact arithmetic on integers mod t, with the message in
/// the high bits. A product keeps its level.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bfv {}

impl Scheme for Bfv {
    const NAME: &'static str = "BFV";
    type Factor = ();
}

impl IntegerScheme for Bfv {}

impl Rules<()> for Bfv {
    const KIND: Kind = Kind::Bfv;
    const UNIT: () = ();

    fn message(_: &Engine, plain: Polys) -> Result<Message> {
        Ok(Message::Unscaled(plain))
    }

    fn decrypt(phase: &Phase, (): ()) -> Result<(Operand, Origin)> {
        Ok((Operand::new(phase.rounded()?, ()), Origin::Other))
    }

    fn switch_to(steps: &Steps, x: Operand, level: usize) -> Result<Operand> {
        (level..x.level()).try_fold(x, |x, _| steps.divide(x, ()))
    }

    fn summands(steps: &Steps, x: Operand, y: Operand) -> Result<Pair<()>> {
        steps.level((x, y), |high, low| Self::switch_to(steps, high, low.level()))
    }

    fn plain_summands(steps: &Steps, x: Operand, plain: Operand) -> Result<Pair<()>> {
        let scaled = steps.run(scale_plain(plain.polys, x.primes()), (), |_| plain.noise)?;
        Ok((x, scaled))
    }

    fn multiplicands(steps: &Steps, x: Operand, y: Operand) -> Result<Pair<()>> {
        Self::summands(steps, x, y)
    }

    fn multiply(steps: &Steps, x: Operand, y: Option<Operand>, finish: Finish) -> Result<Operand> {
        let (level, switches) = (x.level(), !matches!(finish, Finish::Tensor));
        let operands = [&x, y.as_ref().unwrap_or(&x)].map(|x| (x.noise, x.size()));
        let key = match finish {
            Finish::Tensor => None,
            Finish::Relinearize(key) | Finish::Rescale(key) => Some(key),
        };
        steps.run(Op::BfvMultiply { left: x.polys, right: y.map(|y| y.polys), key }, (), |model| {
            let noise = model.bfv_product(operands, level);
            if switches { model.relinearized(noise, level) } else { noise }
        })
    }

    fn multiply_plain(
        steps: &Steps,
        x: Operand,
        plain: (Operand, Origin),
        _: bool,
    ) -> Result<Operand> {
        let (x, plain) = integers::weighed(steps, x, plain)?;
        let product = Op::MultiplyPlain { input: x.polys, plain: plain.polys };
        steps.run(product, (), |model| model.product(x.noise, plain.noise))
    }
}

/// Q m / t, rounded, under the first `primes` primes.
pub(crate) fn scale_plain(input: Polys, primes: usize) -> Op {
    Op::Convert { input, conversion: Conversion::ScalePlain, primes }
}
