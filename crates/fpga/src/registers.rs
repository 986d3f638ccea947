//! The kernel's arguments and registers, as `rtl/kernel.sv` and `vitis/kernel.xml` have them.

use std::ops::RangeInclusive;

pub const LOG_LENGTHS: RangeInclusive<u32> = 10..=18;
pub const PRIME_BITS: u64 = 62;

/// The kernel moves a *beat* of words each cycle, of which each AXI4 port carries two.
pub const BEAT_WORDS: usize = 8;
pub const PORTS: usize = 4;
pub const BURST_BEATS: usize = 32;

/// Each argument has 64 bits: the scalars, the data's block on each port, and then the operand's.
pub const FIRST_ARGUMENT: u32 = 0x10;
pub const SCALARS: usize = 10;
pub const IDENTITY: u32 = FIRST_ARGUMENT + 8 * (SCALARS + 2 * PORTS) as u32;
pub const FAULTS: u32 = IDENTITY + 4;

/// "NTT", and the version of the registers and of the table's layout.
pub const OUR_IDENTITY: u32 = 0x4e54_5401;
/// What each bit of `FAULTS` means, from the lowest.
pub const FAULT_CAUSES: [&str; 4] = [
    "it refused its arguments",
    "a read from memory failed",
    "a write to memory failed",
    "it was reset",
];

/// The operand of a transform is its table, and that of a product is the factor.
#[derive(Debug, Clone, Copy)]
pub enum Command {
    /// From natural order to bit-reversed order.
    Forward = 0,
    Inverse = 1,
    Pointwise = 2,
}

/// One run, on rows under one prime.
pub struct Scalars {
    pub command: Command,
    pub log_n: u32,
    pub rows: usize,
    /// Where the first row starts, and how far apart rows start, in bursts.
    pub offset: usize,
    pub stride: usize,
    /// A transform loads its table, unless the last one that it loaded had this number.
    pub table_id: u64,
    pub prime: u64,
    /// -1 / prime mod 2^18. Higher bits are ignored.
    pub minus_inverse: u64,
    /// 2^-17, centred.
    pub fold: i64,
    /// With R = 2^69, a transform multiplies by scale / R, and a product by scale / R^2.
    pub scale: u64,
}

impl Scalars {
    pub fn words(&self) -> [u64; SCALARS] {
        [
            self.command as u64,
            self.log_n.into(),
            self.rows as u64,
            self.offset as u64,
            self.stride as u64,
            self.table_id,
            self.prime,
            self.minus_inverse,
            self.fold as u64,
            self.scale,
        ]
    }
}
