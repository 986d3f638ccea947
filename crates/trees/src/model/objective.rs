//! What an objective makes of the margins and of the base score.

use super::{ModelError, Task};

/// How margins give what XGBoost's `predict` or `predict_proba` returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Link {
    /// The margins themselves.
    Identity,
    /// A probability for each margin, by the logistic function.
    Logit,
    /// The probabilities of the classes.
    Softmax,
    /// The exponential of each margin.
    Log,
    /// 1 for a positive margin, and else 0.
    Hinge,
    /// Quantiles from XGBoost 3.4 on, which are the margins in ascending order.
    Sorted,
    /// Expectiles. Each after the first exceeds the one before by the softplus of its margin.
    Gaps,
}

pub(super) fn task_and_link(
    name: &str,
    outputs: usize,
    version: [u32; 3],
) -> Result<(Task, Link), ModelError> {
    // A row with several yes-or-no labels has no single class.
    let binary = if outputs == 1 { Task::Binary } else { Task::Regression };
    Ok(match name {
        "binary:logistic" => (binary, Link::Logit),
        "binary:logitraw" => (binary, Link::Identity),
        "binary:hinge" => (binary, Link::Hinge),
        "multi:softmax" | "multi:softprob" => (Task::MultiClass, Link::Softmax),
        "reg:quantileerror" if version >= [3, 4, 0] => (Task::Regression, Link::Sorted),
        "reg:logistic" => (Task::Regression, Link::Logit),
        "reg:expectileerror" => (Task::Regression, Link::Gaps),
        "count:poisson" | "reg:gamma" | "reg:tweedie" | "survival:aft" | "survival:cox" => {
            (Task::Regression, Link::Log)
        }
        "reg:squarederror"
        | "reg:linear"
        | "reg:squaredlogerror"
        | "reg:absoluteerror"
        | "reg:pseudohubererror"
        | "reg:quantileerror"
        | "rank:map"
        | "rank:ndcg"
        | "rank:pairwise" => (Task::Regression, Link::Identity),
        _ => return Err(ModelError::Objective { name: name.to_owned() }),
    })
}

/// XGBoost keeps probabilities and gaps this far from the ends of their ranges.
const EPSILON: f32 = 1e-6;

impl Link {
    /// A value for each of a row's margins.
    pub fn apply(self, margins: &[f64]) -> Vec<f64> {
        let each = |map: &dyn Fn(f64) -> f64| margins.iter().copied().map(map).collect::<Vec<_>>();
        match self {
            Self::Identity => margins.to_vec(),
            Self::Logit => each(&|margin| 1.0 / (1.0 + (-margin).exp())),
            Self::Log => each(&f64::exp),
            Self::Hinge => each(&|margin| f64::from(margin > 0.0)),
            Self::Softmax => {
                let largest = margins.iter().copied().fold(f64::MIN, f64::max);
                let sum: f64 = each(&|margin| (margin - largest).exp()).iter().sum();
                each(&|margin| (margin - largest).exp() / sum)
            }
            Self::Sorted => {
                let mut sorted = margins.to_vec();
                sorted.sort_by(f64::total_cmp);
                sorted
            }
            Self::Gaps => {
                let mut values = margins.to_vec();
                for at in 1..values.len() {
                    let softplus = values[at].max(0.0) + (-values[at].abs()).exp().ln_1p();
                    values[at] = values[at - 1] + f64::from(EPSILON) + softplus;
                }
                values
            }
        }
    }

    /// From the base score, which is stored as a prediction, to a margin.
    ///
    /// Not finite outside the link's domain. In `f32` like XGBoost, whose rounding moves the logit
    /// of a score near 1 by more than 0.001. `previous` is the score of the output before.
    pub(super) fn margin(self, score: f32, previous: Option<f32>, version: [u32; 3]) -> f32 {
        let logit = |probability: f32| -(1.0 / probability - 1.0).ln();
        match self {
            Self::Identity | Self::Softmax | Self::Hinge | Self::Sorted => score,
            Self::Log => score.ln(),
            Self::Logit if version >= [3, 2, 0] && (0.0..=1.0).contains(&score) => {
                logit(score.clamp(EPSILON, 1.0 - EPSILON))
            }
            Self::Logit => logit(score),
            Self::Gaps => previous.map_or(score, |previous| {
                let gap = (score - previous - EPSILON).max(EPSILON);
                gap + (-(-gap).exp_m1()).ln()
            }),
        }
    }
}
