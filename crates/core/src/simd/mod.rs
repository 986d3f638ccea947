//! Kernels on whole rows, in the widest vectors that the processor has.
//!
//! Rows go in and come out as words in `[0, q)`, so every path gives the same bits. Moduli below
//! 2^50 compute in doubles, and wider ones in integers; with IFMA, so do transforms under narrow
//! primes. No branch or address depends on a word.
#![cfg_attr(
    not(any(target_arch = "x86_64", target_arch = "aarch64")),
    allow(dead_code, unused_imports, unused_variables, reason = "only the portable path exists")
)]

mod arithmetic;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod doubles;
mod form;
#[cfg(target_arch = "x86_64")]
mod goldilocks;
mod growth;
#[cfg(target_arch = "x86_64")]
mod halves;
#[cfg(target_arch = "x86_64")]
mod ifma;
#[cfg(target_arch = "x86_64")]
mod integers;
mod lanes;
mod layers;
#[cfg(target_arch = "aarch64")]
mod neon;
mod path;
mod scalar;
mod sums;
#[cfg(test)]
mod tests;
mod tiles;
mod transform;

use self::arithmetic::RingButterflies;
use self::doubles::Doubles;
pub(crate) use self::form::Form;
use self::form::Term;
#[cfg(target_arch = "x86_64")]
use self::integers::Integers;
pub(crate) use self::path::Path;
pub(crate) use self::tiles::Vectors;
use self::transform::Transform;
use crate::arith::Modulus;
use crate::transform::NttTable;

/// Evaluates `$vector` with `$a` as the arithmetic for modulus `$q` and words below `$limit`, or
/// `$scalar` where there is none or the row is not `$long` enough.
macro_rules! dispatch {
    ($path:expr, $q:expr, $limit:expr, $long:expr, |$a:ident| $vector:expr, $scalar:expr) => {
        match (if $long { $path } else { Path::Portable }, $limit < doubles::LIMIT) {
            #[cfg(target_arch = "x86_64")]
            (Path::Avx2(lanes), true) => dispatch!($a = Doubles::new(lanes, $q), $vector),
            #[cfg(target_arch = "x86_64")]
            (Path::Avx2(lanes), false) => dispatch!($a = Integers::new(lanes, $q, $limit), $vector),
            #[cfg(target_arch = "x86_64")]
            (Path::Avx512(lanes, _), true) => dispatch!($a = Doubles::new(lanes, $q), $vector),
            #[cfg(target_arch = "x86_64")]
            (Path::Avx512(lanes, _), false) => {
                dispatch!($a = Integers::new(lanes, $q, $limit), $vector)
            }
            #[cfg(target_arch = "aarch64")]
            (Path::Neon(lanes), true) => dispatch!($a = Doubles::new(lanes, $q), $vector),
            _ => $scalar,
        }
    };
    ($a:ident = $arithmetic:expr, $vector:expr) => {{
        let $a = $arithmetic;
        $vector
    }};
}
use dispatch;

/// Moduli are below 2^61, and the rows of one call share a length that is a power of two from 2.
impl Path {
    /// Sums are fastest if their modulus and their words are below this.
    pub const NARROW: u64 = doubles::LIMIT;

    /// [`Self::forward`] takes words below this.
    pub fn forward_limit(q: Modulus) -> u64 {
        if q.value() < doubles::LIMIT { doubles::LIMIT.min(4 * q.value()) } else { 4 * q.value() }
    }

    /// [`NttTable::forward`] of `source`.
    pub fn forward(self, table: &NttTable, source: &[u64], out: &mut [u64]) {
        let (q, long) = (table.modulus(), out.len() >= transform::SHORTEST);
        #[cfg(target_arch = "x86_64")]
        if let Some(a) = self.ifma::<{ ifma::BITS }>(q).filter(|_| long) {
            return forward(a, table, source, out);
        }
        dispatch!(self, q, q.value(), long, |a| forward(a, table, source, out), {
            out.copy_from_slice(source);
            table.forward(out);
        });
    }

    /// [`NttTable::inverse`] of `source`.
    pub fn inverse(self, table: &NttTable, source: &[u64], out: &mut [u64]) {
        let (q, long) = (table.modulus(), out.len() >= transform::SHORTEST);
        #[cfg(target_arch = "x86_64")]
        if let Some(a) = self.ifma::<{ ifma::BITS }>(q).filter(|_| long) {
            return inverse(a, table, source, out);
        }
        dispatch!(self, q, q.value(), long, |a| inverse(a, table, source, out), {
            out.copy_from_slice(source);
            table.inverse(out);
        });
    }

    #[cfg(target_arch = "x86_64")]
    fn ifma<const STORED: u32>(self, q: Modulus) -> Option<ifma::Ifma<STORED>> {
        let Self::Avx512(lanes, Some(multiplier)) = self else { return None };
        (q.value() < ifma::LIMIT).then(|| ifma::Ifma::new(lanes, multiplier, q))
    }

    /// The value of `form` on `rows`.
    pub fn linear(self, form: &Form, rows: &[&[u64]], out: &mut [u64]) {
        dispatch!(
            self,
            form.modulus,
            form.limit,
            out.len() >= sums::SHORTEST,
            |a| sums::linear(a, form, rows, out),
            scalar::linear(form, rows, out)
        );
    }

    /// The sum of the products of up to 64 pairs, and of the old `out` if it `accumulates`.
    pub fn products(self, q: Modulus, pairs: &[[&[u64]; 2]], accumulates: bool, out: &mut [u64]) {
        dispatch!(
            self,
            q,
            q.value(),
            out.len() >= sums::SHORTEST,
            |a| sums::products(a, pairs, accumulates, out),
            scalar::products(q, pairs, accumulates, out)
        );
    }
}

fn forward<A: RingButterflies>(a: A, ntt: &NttTable, source: &[u64], out: &mut [u64]) {
    Transform { a, table: A::table(ntt), node: 1, stop: None }.forward(Some(source), out);
}

fn inverse<A: RingButterflies>(a: A, ntt: &NttTable, source: &[u64], out: &mut [u64]) {
    let (q, over_n) = (ntt.modulus(), ntt.degree_inverse());
    let root_over_n = q.shoup(q.mul_shoup(ntt.twiddles()[1].value, over_n));
    let last = [a.constant(over_n), a.constant(root_over_n)];
    Transform { a, table: A::table(ntt), node: 1, stop: None }.inverse(Some(source), out, last);
}
