//! Default coefficient moduli.

use super::Security;

/// 20 bits above a scale of 2^40 at level 0, as many levels as fit, and a special prime as large as
/// any. Past 32768 keys for all the levels that fit would take gigabytes, so there is no default.
pub(super) fn ckks_prime_bits(degree: usize, security: Security) -> Option<Vec<u32>> {
    let room = security.max_modulus_bits(degree).checked_sub(120).filter(|_| degree <= 32768)?;
    let levels = std::iter::repeat_n(40, room as usize / 40);
    (room >= 40).then(|| [60].into_iter().chain(levels).chain([60]).collect())
}

/// SEAL's, for BFV and BGV. They are a table: its prime search does not give them all.
pub(super) fn default_primes(degree: usize, security: Security) -> Option<&'static [u64]> {
    Some(match (security, degree) {
        (Security::Bits128, 1024) => &[0x7e00001],
        (Security::Bits128, 2048) => &[0x3fffffff000001],
        (Security::Bits128, 4096) => &[0xffffee001, 0xffffc4001, 0x1ffffe0001],
        (Security::Bits128, 8192) => {
            &[0x7fffffd8001, 0x7fffffc8001, 0xfffffffc001, 0xffffff6c001, 0xfffffebc001]
        }
        (Security::Bits128, 16384) => &[
            0xfffffffd8001,
            0xfffffffa0001,
            0xfffffff00001,
            0x1fffffff68001,
            0x1fffffff50001,
            0x1ffffffee8001,
            0x1ffffffea0001,
            0x1ffffffe88001,
            0x1ffffffe48001,
        ],
        (Security::Bits128, 32768) => &[
            0x7fffffffe90001,
            0x7fffffffbf0001,
            0x7fffffffbd0001,
            0x7fffffffba0001,
            0x7fffffffaa0001,
            0x7fffffffa50001,
            0x7fffffff9f0001,
            0x7fffffff7e0001,
            0x7fffffff770001,
            0x7fffffff380001,
            0x7fffffff330001,
            0x7fffffff2d0001,
            0x7fffffff170001,
            0x7fffffff150001,
            0x7ffffffef00001,
            0xfffffffff70001,
        ],
        (Security::Bits192, 1024) => &[0x7f001],
        (Security::Bits192, 2048) => &[0x1ffffc0001],
        (Security::Bits192, 4096) => &[0x1ffc001, 0x1fce001, 0x1fc0001],
        (Security::Bits192, 8192) => &[0x3ffffac001, 0x3ffff54001, 0x3ffff48001, 0x3ffff28001],
        (Security::Bits192, 16384) => &[
            0x3ffffffdf0001,
            0x3ffffffd48001,
            0x3ffffffd20001,
            0x3ffffffd18001,
            0x3ffffffcd0001,
            0x3ffffffc70001,
        ],
        (Security::Bits192, 32768) => &[
            0x3fffffffd60001,
            0x3fffffffca0001,
            0x3fffffff6d0001,
            0x3fffffff5d0001,
            0x3fffffff550001,
            0x7fffffffe90001,
            0x7fffffffbf0001,
            0x7fffffffbd0001,
            0x7fffffffba0001,
            0x7fffffffaa0001,
            0x7fffffffa50001,
        ],
        (Security::Bits256, 1024) => &[0x3001],
        (Security::Bits256, 2048) => &[0x1ffc0001],
        (Security::Bits256, 4096) => &[0x3ffffffff040001],
        (Security::Bits256, 8192) => &[0x7ffffec001, 0x7ffffb0001, 0xfffffdc001],
        (Security::Bits256, 16384) => {
            &[0x7ffffffc8001, 0x7ffffff00001, 0x7fffffe70001, 0xfffffffd8001, 0xfffffffa0001]
        }
        (Security::Bits256, 32768) => &[
            0xffffffff00001,
            0x1fffffffe30001,
            0x1fffffffd80001,
            0x1fffffffd10001,
            0x1fffffffc50001,
            0x1fffffffbf0001,
            0x1fffffffb90001,
            0x1fffffffb60001,
            0x1fffffffa50001,
        ],
        _ => return None,
    })
}
