//! The model in the clear, under the series and under noise like that of encryption.

use rayon::prelude::*;

use super::calibration::Calibration;
use super::{Scaling, series};
use crate::error::Result;
use crate::model::Model;

/// The deviation of the noise in an input, as a share of its radius,
const INPUT_NOISE: f32 = 1.0 / (1 << 20) as f32;
/// in a layer's argument, as a share of its range, which is four times that of a bootstrap,
const ARGUMENT_NOISE: f32 = 1.0 / (1 << 16) as f32;
/// and in its values, as a share of their size.
const VALUE_NOISE: f32 = 1.0 / (1 << 18) as f32;
/// That of the flood in a reply, as a share of an output's radius.
pub const FLOOD: f64 = 1.0 / (1 << 14) as f64;
/// The straight pieces by which it follows a series.
const PIECES: usize = 1 << 15;

struct Noise(u64);

impl Noise {
    /// The sum of three uniform numbers from -1 to 1 is about Gaussian, with the deviation 1.
    fn next(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        [16, 32, 48].map(|shift| f32::from((self.0 >> shift) as i16) / 32768.0).iter().sum()
    }
}

pub fn simulate(model: &Model, calibration: &Calibration, inputs: &[f32]) -> Result<Vec<f32>> {
    let Calibration { scalings, input_spans, output_spans } = calibration;
    let table = |it: &Scaling| {
        let corners = (0..=PIECES + 1).filter(|_| !it.series.is_empty());
        Vec::from_iter(
            corners
                .map(|at| series::value(&it.series, 2.0 * at as f64 / PIECES as f64 - 1.0) as f32),
        )
    };
    let tables: Vec<_> = scalings.par_iter().map(table).collect();
    let run = |(number, group): (usize, &[f32])| {
        let mut noise = Noise(number as u64);
        let spans = input_spans.iter().cycle();
        let group = Vec::from_iter(
            group
                .iter()
                .zip(spans)
                .map(|(x, it)| x + INPUT_NOISE * it.radius as f32 * noise.next()),
        );
        let outputs = model.run_group(&group, |layer, _, x| {
            let (scaling, table) = (&scalings[layer], &tables[layer]);
            if layer + 1 == scalings.len() {
                return x;
            }
            let x = x / scaling.bound as f32 + ARGUMENT_NOISE * noise.next();
            let at = (x + 1.0) * (PIECES / 2) as f32;
            let value = match table.get(at as usize..(at as usize).saturating_add(2)) {
                _ if table.is_empty() => x,
                Some(&[left, right]) if at >= 0.0 => {
                    left + (right - left) * (at - at as usize as f32)
                }
                // The sentinel would refuse it.
                _ => f32::NAN,
            };
            scaling.size as f32 * (value + VALUE_NOISE * noise.next())
        });
        let spans = output_spans.iter().cycle();
        Vec::from_iter(
            outputs
                .into_iter()
                .zip(spans)
                .map(|(y, it)| y + (FLOOD * it.radius) as f32 * noise.next()),
        )
    };
    Ok(model.groups(inputs)?.enumerate().map(run).collect::<Vec<_>>().concat())
}
