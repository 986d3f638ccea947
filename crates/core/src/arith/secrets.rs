//! Helpers for secret values: selection without branches, memory that is wiped, and `declassify`,
//! the only place where a secret may decide a branch.

use std::hint::black_box;
use std::ops::{Deref, DerefMut};

/// Makes public a bit that comes from secrets, such as whether all of an input is in range.
///
/// `.ci/constant-time` excuses the branch in this function, by its name. The store keeps it a
/// branch, so that valgrind takes the result for public.
#[inline(never)]
pub(crate) fn declassify(secret: bool) -> bool {
    let mut public = false;
    if secret {
        *black_box(&mut public) = true;
    }
    public
}

/// Whether the two of any pair differ. Only that becomes public.
pub(crate) fn any_differs<'a, T: Copy + Into<u64> + 'a>(
    pairs: impl Iterator<Item = (&'a T, &'a T)>,
) -> bool {
    declassify(pairs.fold(0, |changes, (&a, &b)| changes | (a.into() ^ b.into())) != 0)
}

/// A function that gives `amount` for a negative number, and otherwise 0. The compiler cannot see
/// that it selects, and so cannot make a branch of it, in whatever crate it is inlined.
#[inline]
pub(crate) fn if_negative(amount: u64) -> impl Fn(i64) -> i64 {
    let sign_bit = black_box(63u32);
    move |x| (x >> sign_bit) & amount as i64
}

/// The position of the first item that is not `valid`. The time tells nothing about valid items.
pub(crate) fn first_invalid<T>(
    mut items: impl Iterator<Item = T> + Clone,
    valid: impl Fn(T) -> bool,
) -> Option<usize> {
    let all_valid = items.clone().fold(true, |all, item| all & valid(item));
    if declassify(all_valid) { None } else { items.position(|item| !valid(item)) }
}

/// Host memory that is wiped when dropped. `Zeroizing` writes word by word, which takes several
/// times as long, and does not take complex numbers. It must not grow.
pub(crate) struct Wiped<T: Copy + Default>(pub Vec<T>);

impl<T: Copy + Default> Deref for Wiped<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Copy + Default> DerefMut for Wiped<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: Copy + Default> Drop for Wiped<T> {
    fn drop(&mut self) {
        self.0.fill(T::default());
        zeroize::optimization_barrier(self.0.as_slice());
    }
}
