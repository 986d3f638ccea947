//! Choices on secrets: the one way in which they may steer the program, and a way in which they
//! do not.

use std::hint::black_box;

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
