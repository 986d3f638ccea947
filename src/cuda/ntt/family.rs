//! The kernels that each arithmetic has; see `kernels/plan/kernels.cuh`.

use cyclotome_core::transform::{Reduction, Spec, Width};

use crate::cuda::driver::Kernel;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Forward,
    Inverse,
    Product,
}

#[derive(Clone, Copy)]
pub struct Family {
    module: &'static str,
    /// By job, then the pointwise product.
    names: [&'static str; 4],
    pub width: Width,
}

macro_rules! family {
    ($module:literal, $name:literal) => {
        (
            concat!("plan_", $module),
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
    pub fn new(spec: &Spec, reduction: Reduction) -> Self {
        let (module, names) = match (spec.width, reduction) {
            (Width::Bits256, _) => family!("wide", "wide"),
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
        if self.width == Width::Bits256 { &[3, 2, 1] } else { &[4, 2, 1] }
    }

    pub fn most_log_threads(&self, job: Job, log_points: u32) -> u32 {
        if job == Job::Product || self.width == Width::Bits256 && log_points > 1 { 9 } else { 10 }
    }

    pub fn pass(&self, job: Job, log_points: u32) -> Kernel {
        Kernel { family: self.module, name: self.names[job as usize], variant: Some(log_points) }
    }

    pub fn pointwise(&self) -> Kernel {
        Kernel { family: self.module, name: self.names[3], variant: None }
    }
}
