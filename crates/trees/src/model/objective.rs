//! What an objective makes of the margins and of the base score.

use super::{ModelError, Task};

/// From the base score, which is stored as a prediction, to a margin.
#[derive(Clone, Copy)]
pub(super) enum Link {
    Identity,
    Logit,
    Log,
    /// Each output after the first is its gap to the one before, through the inverse of softplus.
    Gaps,
}

pub(super) fn task_and_link(name: &str, outputs: usize) -> Result<(Task, Link), ModelError> {
    // A row with several yes-or-no labels has no single class.
    let binary = if outputs == 1 { Task::Binary } else { Task::Regression };
    Ok(match name {
        "binary:logistic" => (binary, Link::Logit),
        "binary:logitraw" | "binary:hinge" => (binary, Link::Identity),
        "multi:softmax" | "multi:softprob" => (Task::MultiClass, Link::Identity),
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
    /// Not finite outside the link's domain. In `f32` like XGBoost, whose rounding moves the logit
    /// of a score near 1 by more than 0.001. `previous` is the score of the output before.
    pub(super) fn margin(self, score: f32, previous: Option<f32>, version: [u32; 3]) -> f32 {
        let logit = |probability: f32| -(1.0 / probability - 1.0).ln();
        match self {
            Self::Identity => score,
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
