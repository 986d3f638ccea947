//! CKKS bootstraps, each of a ciphertext that has spent all its levels.

use std::rc::Rc;

use cyclotome::{Bootstrap, Ciphertext, Ckks, Complex, Evaluator, Params, ParamsBuilder};

use super::rig::{Party, Rig};
use super::{Case, Devices, FEWEST_SETS, Lazy, Mode, Workload, once};
use crate::failure::{About, Result, expect_identical};
use crate::model::Model;

const BATCH: usize = 8;
/// The bits that a case has to keep: in the root mean square of its errors, and in the worst slot.
const PRECISION: [f64; 2] = [17.0, 14.0];

/// 2^15 slots, with 13 levels of 40 bits left.
pub(super) fn headline() -> (usize, ParamsBuilder<Ckks>) {
    (65536, Params::builder().degree(65536).bootstrapping(13, 14))
}

struct Evaluators {
    rig: Rig<Ckks>,
    timed: Evaluator<Ckks>,
    reference: Evaluator<Ckks>,
}

pub(super) fn cases(
    devices: &Devices,
    (degree, builder): (usize, ParamsBuilder<Ckks>),
) -> Vec<Case> {
    let (all, shared) = (degree / 2, Lazy::default());
    let case = |(name, items, slots, options): (&str, usize, usize, Bootstrap)| {
        let (devices, builder, shared) = (devices.clone(), builder.clone(), shared.clone());
        let (mode, is_real) =
            (if items == 1 { Mode::Latency } else { Mode::Throughput }, name.contains("real"));
        // A CPU would take an hour for all, and hold the keys twice.
        let is_optional = devices.timed.name() == devices.reference.name();
        let case = Case::new(&format!("ckks/{degree}/{name}"), mode, degree, move || {
            let evaluators =
                once(&shared, || Evaluators::new(&builder.clone().build()?, &devices))?;
            prepare(evaluators, items, slots, is_real, options.slots(slots))
        });
        Case { batch_len: items, is_optional, ..case }
    };
    let plain = Bootstrap::new();
    let all_cases = [
        ("bootstrap", 1, all, plain),
        ("bootstrap", BATCH, all, plain),
        ("bootstrap_real", 1, all, plain),
        ("bootstrap_real", BATCH, all, plain),
        ("bootstrap_half", 1, all / 2, plain),
        ("bootstrap_16_slots", 1, 16, plain),
        ("bootstrap_real_16_slots", 1, 16, plain),
        ("bootstrap_iterated", 1, all, plain.iterated()),
    ];
    all_cases.into_iter().map(case).collect()
}

impl Evaluators {
    fn new(params: &Params<Ckks>, devices: &Devices) -> Result<Self> {
        let rig = Rig::new(params, devices)?;
        let keys = rig.timed.owner.bootstrap_keys()?;
        let with_keys = |party: &Party<Ckks>| {
            let (context, is_own) = (
                party.owner.context(),
                party.owner.context().device().name() == devices.timed.name(),
            );
            let keys = if is_own { keys.clone() } else { keys.to_context(context)? };
            context.evaluator_without_keys()?.with_bootstrap_keys(&keys)
        };
        Ok(Self { timed: with_keys(&rig.timed)?, reference: with_keys(&rig.reference)?, rig })
    }
}

/// The first bootstrap also encodes its matrices, and its last item is the one that is checked.
fn prepare(
    all: Rc<Evaluators>,
    items: usize,
    slots: usize,
    is_real: bool,
    options: Bootstrap,
) -> Result<Workload> {
    let (context, cpu) = (all.timed.context(), all.reference.context());
    let values = Vec::from_iter((0..items).map(|item| {
        let values = Ckks::scattered(context.params(), "x", item).into_iter().take(slots);
        Vec::from_iter(
            values
                .map(|it| if is_real { it.re.into() } else { it })
                .map(|it: Complex| it / it.norm().max(1.0)),
        )
    }));
    let plain = match is_real {
        true => context.encode_batch(&Vec::from_iter(
            values.iter().map(|it| Vec::from_iter(it.iter().map(|it| it.re))),
        )),
        false => context.encode_batch(&values),
    };
    let (plain, lowest) = (plain?, context.params().lowest_level());
    let input = |_| all.timed.mod_switch_to(&all.rig.timed.public.encrypt(&plain)?, lowest);
    let count = if items == 1 { FEWEST_SETS } else { 1 };
    let inputs = (0..count).map(input).collect::<cyclotome::Result<Vec<_>>>()?;
    let x = &inputs[0];
    let last = |x: &Ciphertext<Ckks>| x.item(items - 1)?.to_context(cpu);
    let found = last(&all.timed.bootstrap_with(x, options)?)?;
    expect_identical(&found, &all.reference.bootstrap_with(&last(x)?, options)?)
        .about("the result differs from the CPU's")?;

    let decoded = all.rig.reference.owner.decrypt(&found)?.decode_complex()?;
    let errors =
        Vec::from_iter(decoded.iter().zip(&values[items - 1]).map(|(x, y)| (x - y).norm_sqr()));
    let bits =
        [errors.iter().sum::<f64>() / slots as f64, errors.iter().copied().fold(0.0, f64::max)]
            .map(|it| -it.log2() / 2.0);
    if !(bits[0] >= PRECISION[0] && bits[1] >= PRECISION[1]) {
        return Err(format!(
            "the result has {:.1} bits, and {:.1} in the worst slot",
            bits[0], bits[1]
        )
        .into());
    }
    Ok(Workload::in_turn(inputs, move |x| {
        all.timed.bootstrap_with(x, options).and_then(|result| result.wait().map(|()| result))
    }))
}

#[cfg(test)]
mod tests {
    use cyclotome::Device;

    use super::*;

    #[test]
    fn each_case_passes_its_check_and_an_imprecise_one_does_not() {
        let devices = Devices { timed: Device::cpu(), reference: Device::cpu() };
        let errors = |precision| {
            let builder =
                Params::builder().degree(256).allow_insecure().bootstrapping(2, precision);
            Vec::from_iter(
                cases(&devices, (256, builder))
                    .iter()
                    .filter_map(|it| it.prepare().err().map(|it| it.to_string())),
            )
        };
        assert_eq!(errors(15), [""; 0]);
        assert!(errors(10)[0].contains("in the worst slot"));
    }
}
