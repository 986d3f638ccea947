//! The kernels that each arithmetic has; see `kernels/ntt_plan/family.cuh`.

use cyclotome_core::transform::{Reduction, Spec, Width};

use crate::cuda::driver::Kernel;
use crate::ntt::Field;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Forward,
    Inverse,
    Product,
}

#[derive(Clone, Copy)]
pub struct Family {
    module: &'static str,
    /// The kernel of each `Job`, then the pointwise kernel.
    names: [&'static str; 4],
    pub width: Width,
}

macro_rules! family {
    ($module:literal, $name:literal) => {
        (
            concat!("ntt_plan/", $module),
            [
                concat!($name, "_forward"),
                concat!($name, "_inverse"),
                concat!($name, "_product"),
                concat!($name, "_pointwise"),
            ],
        )
    };
}

impl Family {
    pub const SMALLEST_SCHEME_TILE: u32 = 8;

    pub fn new(spec: &Spec, reduction: Reduction) -> Self {
        let is = |field: Field<[u64; 4]>| {
            spec.domains[0].modulus.iter_u64_digits().eq(field.moduli()[0])
        };
        let (module, names) = match (spec.width, reduction) {
            (Width::Bits256, _) if is(Field::BLS12_377) => family!("bls12_377", "bls12_377"),
            (Width::Bits256, _) if is(Field::BLS12_381) => family!("bls12_381", "bls12_381"),
            (Width::Bits256, _) => family!("bn254", "bn254"),
            (_, Reduction::Goldilocks) => family!("goldilocks", "goldilocks"),
            (_, Reduction::Doubles) => family!("doubles", "doubles"),
            (Width::Bits32, Reduction::Barrett) => family!("barrett", "barrett32"),
            (Width::Bits64, Reduction::Barrett) => family!("barrett", "barrett64"),
            (Width::Bits32, Reduction::Montgomery) => family!("montgomery", "montgomery32"),
            (Width::Bits64, Reduction::Montgomery) => family!("montgomery", "montgomery64"),
            (Width::Bits32, Reduction::Plantard) => family!("plantard", "plantard32"),
            (Width::Bits64, Reduction::Plantard) => family!("plantard", "plantard64"),
            (Width::Bits32, _) => family!("shoup", "shoup32"),
            (Width::Bits64, _) if spec.modulus_bits() <= 60 => family!("shoup", "shoup60"),
            (Width::Bits64, _) => family!("shoup", "shoup64"),
        };
        Self { module, names, width: spec.width }
    }

    /// The log2 of the points that a thread may hold, largest first.
    pub fn log_points(&self) -> &'static [u32] {
        if self.width == Width::Bits256 { &[2, 1] } else { &[4, 2, 1] }
    }

    pub fn most_log_threads(&self, job: Job) -> u32 {
        if job == Job::Product { 9 } else { 10 }
    }

    pub fn pass(&self, job: Job, log_points: u32) -> Kernel {
        Kernel { family: self.module, name: self.names[job as usize], variant: Some(log_points) }
    }

    pub fn has_scheme_tiles(&self) -> bool {
        self.scheme_tile(Job::Forward, Self::SMALLEST_SCHEME_TILE).is_some()
    }

    /// The kernel of `kernels/ntt_plan/tiles.cu` for a last pass of `layers` layers, if there is
    /// one.
    pub fn scheme_tile(&self, job: Job, layers: u32) -> Option<Kernel> {
        let (name, largest) = match self.names[job as usize] {
            "doubles_forward" => ("doubles_forward_tile", 11),
            "doubles_inverse" => ("doubles_inverse_tile", 12),
            "shoup60_forward" => ("shoup60_forward_tile", 12),
            "shoup60_inverse" => ("shoup60_inverse_tile", 12),
            _ => return None,
        };
        let kernel = Kernel { family: "ntt_plan/tiles", name, variant: Some(layers) };
        (Self::SMALLEST_SCHEME_TILE..=largest).contains(&layers).then_some(kernel)
    }

    /// The kernel of `kernels/ntt_plan/rows.cu` for a row of this length, if there is one.
    pub fn whole_row(&self, job: Job, log_n: u32) -> Option<Kernel> {
        let name = match self.names[job as usize] {
            "doubles_forward" => "doubles_forward_row",
            "doubles_inverse" => "doubles_inverse_row",
            _ => return None,
        };
        let kernel = Kernel { family: "ntt_plan/rows", name, variant: Some(log_n) };
        (13..=16).contains(&log_n).then_some(kernel)
    }

    pub fn pointwise(&self) -> Kernel {
        Kernel { family: self.module, name: self.names[3], variant: None }
    }
}
