//! SEAL's four transforms of one row, in `seal::util`.
//!
//! Its *lazy* routines may return any words below 4q (forward) or 2q (inverse), so reduced ones do.

use std::ffi::{CStr, c_int};
use std::sync::OnceLock;

use crate::call::{Call, Direction, Transform};
use crate::host::Library;
use crate::offload;
use crate::process::{PerProcess, stop};

const NAME: &str = "SEAL";
/// The versions whose `NTTTables` start as `Tables` does, and whose `CoeffIter` is a bare pointer.
const KNOWN_SONAMES: [&CStr; 4] =
    [c"libseal.so.4.4", c"libseal.so.4.3", c"libseal.so.4.1", c"libseal.so.4.0"];

/// SEAL's accessors are inline, so the library has none to call.
#[repr(C)]
struct Tables {
    _pool: [usize; 2],
    root: u64,
    inverse_root: u64,
    log_n: c_int,
    n: usize,
    prime: u64,
}

type Routine = unsafe extern "C-unwind" fn(*mut u64, *const Tables);

macro_rules! replace {
    ($function:ident, $name:literal, $direction:ident) => {
        #[unsafe(export_name = replace!($name))]
        unsafe extern "C-unwind" fn $function(words: *mut u64, tables: *const Tables) {
            static FOUND: PerProcess<OnceLock<Routine>> = PerProcess::new();
            // SAFETY: the symbol spells out the parameters, and the arguments were meant for it.
            unsafe {
                let find = || Library::find(NAME, &KNOWN_SONAMES).function(replace!($name));
                run(Direction::$direction, *FOUND.get().get_or_init(find), words, tables);
            }
        }
    };
    ($name:literal) => {
        concat!("_ZN4seal4util", $name, "ENS0_7PtrIterIPmEERKNS0_9NTTTablesE")
    };
}

replace!(forward, "21ntt_negacyclic_harvey", Forward);
replace!(forward_lazy, "26ntt_negacyclic_harvey_lazy", Forward);
replace!(inverse, "29inverse_ntt_negacyclic_harvey", Inverse);
replace!(inverse_lazy, "34inverse_ntt_negacyclic_harvey_lazy", Inverse);

/// # Safety
/// The arguments suit `routine`, which belongs to a known version.
unsafe fn run(direction: Direction, routine: Routine, words: *mut u64, tables: *const Tables) {
    // SAFETY: the caller vouches for the tables.
    let Tables { root, inverse_root, log_n, n, prime, .. } = unsafe { tables.read() };
    let given = if direction == Direction::Forward { root } else { inverse_root };
    let transform = Transform { library: NAME, direction, n, prime, root: given };
    if 1usize.checked_shl(log_n as u32) != Some(n) || transform.product(root, inverse_root) != 1 {
        stop("the layout of this SEAL is unknown: its NTTTables differ from Microsoft's");
    }
    // SAFETY: the caller vouches for the arguments.
    let host_routine = || unsafe { routine(words, tables) };
    // SAFETY: SEAL's routines take n words that nobody else uses.
    offload::run(unsafe { Call::new(transform, words, &host_routine) }, reduce_lazy_words);
}

/// SEAL takes words below 4q forward and below 2q back, for q < 2^61. If any word is larger, all
/// stay as they are. Only the outcome for the whole row decides a branch.
fn reduce_lazy_words(call: &mut Call) {
    let Transform { direction, prime, .. } = call.transform;
    let limit = if direction == Direction::Forward { 4 * prime } else { 2 * prime };
    // Sign bits stand in for comparisons, which the baseline x86-64 has in no vector instruction.
    let reaches = |word: u64, bound: u64| word | (bound - 1).wrapping_sub(word);
    let below = |word: u64, bound: u64| {
        let less = word.wrapping_sub(bound);
        less.wrapping_add(bound & (less >> 63).wrapping_neg())
    };
    let (lazy, invalid) = call.words().iter().fold((0, 0), |(lazy, invalid), &word| {
        (lazy | reaches(word, prime), invalid | reaches(word, limit))
    });
    if (lazy & !invalid) >> 63 == 1 {
        call.words().iter_mut().for_each(|word| *word = below(below(*word, 2 * prime), prime));
    }
}
