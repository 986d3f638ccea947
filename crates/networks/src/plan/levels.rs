//! The level at which each layer runs, and which layers bootstrap. Levels count from the lowest.
//!
//! A bootstrap stands between a layer's map and its curve, as late as it can. Everything else then runs as
//! low as it can, where it is fastest and its keys are smallest.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Levels {
    /// Where the map reads its sources.
    pub map: usize,
    pub bootstraps: bool,
    /// Where the curve, or the mask of the outputs, starts.
    pub curve: usize,
}

/// What a layer takes.
pub struct Demand {
    pub sources: Vec<usize>,
    /// The levels after its map.
    pub depth: usize,
}

/// `None` for a layer that nothing reads. With no `top`, nothing bootstraps. The input comes at its `curve`.
pub fn assign(demands: &[Demand], top: Option<usize>) -> Vec<Option<Levels>> {
    let (last, mut bootstraps) = (demands.len() - 1, vec![false; demands.len()]);
    if let Some(top) = top {
        let mut left = vec![top];
        for (layer, demand) in demands.iter().enumerate().skip(1) {
            let after_map = demand.sources.iter().map(|&it| left[it]).min().unwrap_or(top) - 1;
            let for_readers =
                usize::from(layer < last) + usize::from(demands[last].sources.contains(&layer));
            bootstraps[layer] = after_map < demand.depth + for_readers;
            left.push(if bootstraps[layer] { top } else { after_map } - demand.depth);
        }
    }
    let (mut wanted, mut levels) = (vec![None; demands.len()], vec![None; demands.len()]);
    wanted[last] = Some(0);
    for (layer, demand) in demands.iter().enumerate().rev() {
        let Some(curve) = wanted[layer].map(|it| it + demand.depth) else { continue };
        let map = if bootstraps[layer] { 1 } else { curve + 1 };
        demand.sources.iter().for_each(|&source| wanted[source] = wanted[source].max(Some(map)));
        levels[layer] = Some(Levels { map, bootstraps: bootstraps[layer], curve });
    }
    levels
}

/// The levels that a bootstrap should leave.
pub fn top(demands: &[Demand]) -> usize {
    demands.iter().map(|it| it.depth + 2).fold(10, usize::max)
}
