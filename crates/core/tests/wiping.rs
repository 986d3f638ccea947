//! No memory that is given back may hold the key holder's values. This is the only test of its
//! program, whose allocator reads each block that is freed.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use cyclotome_core::{
    Bfv, Bgv, Ckks, Context, Device, IntegerScheme, KeyHolder, Params, Plaintext, Result, Scheme,
    SecretKey, Zeroizing,
};

const VALUE: u64 = 31_337_271;

/// The number to look for, as a word or as a double, beside `VALUE` itself.
static SCALED: AtomicU64 = AtomicU64::new(VALUE);
static FOUND: AtomicUsize = AtomicUsize::new(0);

struct Watcher;

// SAFETY: it passes each call on to the system, and hands out only zeroed memory, which it may read.
unsafe impl GlobalAlloc for Watcher {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller vouches for the layout.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // Smaller blocks hold structures, and no polynomials.
        for at in (0..layout.size() / 8).filter(|_| layout.size() >= 1024) {
            // SAFETY: the word lies in the block, which is not yet freed.
            let word = unsafe { block.cast::<u64>().add(at).read_unaligned() };
            let is_near = |x: f64, wanted: u64| (x / wanted as f64 - 1.0).abs() < 1e-9;
            let is_one =
                |wanted| is_near(word as f64, wanted) || is_near(f64::from_bits(word), wanted);
            FOUND.fetch_add(usize::from(is_one(VALUE) || is_one(SCALED.load(Relaxed))), Relaxed);
        }
        // SAFETY: the caller vouches for the block.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watcher = Watcher;

/// The copies that `work` leaves. Its device ends with it, and so frees what it has cached.
fn leftovers<S: Scheme>(
    secret: &SecretKey<S>,
    work: impl FnOnce(&KeyHolder<S>) -> Result<()>,
) -> Result<usize> {
    let before = FOUND.load(Relaxed);
    work(&Context::new(secret.params(), &Device::cpu_with_threads(1)?)?.key_holder(secret)?)?;
    Ok(FOUND.load(Relaxed) - before)
}

/// It stops after each step in turn, since a later one would write over what that left.
fn check<S: Scheme>(
    params: &Params<S>,
    encode: impl Fn(&Context<S>) -> Result<Plaintext<S>>,
    decode: impl Fn(&Plaintext<S>) -> Result<()>,
) -> Result<()> {
    let secret = SecretKey::generate(params)?;
    for last in 0..6 {
        let copies = leftovers(&secret, |owner| {
            let plain = encode(owner.context())?;
            let x = match last {
                0 => return Ok(()),
                1 => return owner.public_key()?.encrypt(&plain).map(drop),
                _ => owner.encrypt(&plain)?,
            };
            match last {
                2 => Ok(()),
                3 => owner.decrypt(&x).map(drop),
                4 => decode(&owner.decrypt(&x)?),
                _ => {
                    let bytes = Zeroizing::new(owner.decrypt(&x)?.to_bytes()?);
                    Plaintext::from_bytes(owner.context(), &bytes).map(drop)
                }
            }
        })?;
        assert_eq!(copies, 0, "{}, step {last}", S::NAME);
    }
    Ok(())
}

fn check_integers<S: IntegerScheme>() -> Result<()> {
    let params = Params::<S>::builder().degree(4096).plain_bits(30).build()?;
    // The constant polynomial has the value in its first coefficient, and in every slot.
    let slots = Zeroizing::new(vec![VALUE; 4096]);
    let signed = |plain: &Plaintext<S>| plain.decode_signed().map(Zeroizing::new).map(drop);
    check(&params, |it| it.encode(&slots), signed)?;
    let coefficients = |plain: &Plaintext<S>| plain.coefficients().map(Zeroizing::new).map(drop);
    check(&params, |it| it.encode_coefficients(&[VALUE]), coefficients)
}

#[test]
fn plaintexts_and_decrypted_values_are_wiped() -> Result<()> {
    drop(std::hint::black_box(vec![VALUE as f64; 200]));
    assert_eq!(FOUND.load(Relaxed), 200, "the allocator sees what is not wiped");

    check_integers::<Bfv>()?;
    check_integers::<Bgv>()?;
    let params = Params::<Ckks>::builder().degree(8192).build()?;
    SCALED.store(VALUE << 30, Relaxed);
    let encode = |it: &Context<Ckks>| it.encode_scalar_at(VALUE as f64, 2, 2f64.powi(30));
    check(&params, encode, |plain| plain.decode().map(Zeroizing::new).map(drop))
}
