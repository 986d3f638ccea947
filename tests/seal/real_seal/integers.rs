//! Exchanges in BFV and BGV.

use cyclotome::{Bfv, Bgv, Ciphertext, IntegerScheme, Params};
use cyclotome_seal::{self as seal, Compression, Format};

use super::exchange::{Exchange, for_each_device};
use super::scrambled;
use crate::files::uncompressed;
use crate::folder::{assert_same, assert_same_bits};
use crate::scheme::{Tested, encode_integers, integers};

#[test]
#[ignore = "needs real SEAL"]
fn seal_works_with_our_bfv_keys_and_ciphertexts() {
    let base = |degree| Params::<Bfv>::builder().degree(degree).plain_bits(17);
    for (builder, compression) in [
        (base(8192), Compression::Zstd),
        (base(4096), Compression::None),
        (base(1024).prime_bits([60, 50, 30, 50]).allow_insecure(), Compression::Zlib),
        // One prime, so no special one and no key switching.
        (base(2048).prime_bits([60]).allow_insecure(), Compression::Zstd),
    ] {
        for_each_device(builder, compression, every_operation);
    }
}

#[test]
#[ignore = "needs real SEAL"]
fn seal_works_with_our_bgv_keys_and_ciphertexts() {
    let base = |degree| Params::<Bgv>::builder().degree(degree).plain_bits(17);
    for (builder, compression) in [
        (base(8192), Compression::Zstd),
        (base(1024).prime_bits([60, 50, 30, 50]).allow_insecure(), Compression::Zlib),
        (base(32).plain_modulus(193).prime_bits([60]).allow_insecure(), Compression::None),
    ] {
        for_each_device(builder, compression, every_operation);
    }
}

/// Writes the inputs, and returns the values of a.ct, b.ct and p.pt.
fn put_inputs<S: Tested + IntegerScheme>(exchange: &mut Exchange<S>) -> [Vec<u64>; 3] {
    let (n, t) = (exchange.params().degree(), exchange.params().plain_modulus());
    let values = [1, 2, 3].map(|seed| scrambled(seed).map(|x| x % t).take(n).collect::<Vec<_>>());
    let inputs = values.each_ref().map(|x| (encode_integers(&exchange.folder.context, x), x));
    exchange.put_inputs(inputs);
    values
}

fn every_operation<S: Tested + IntegerScheme>(exchange: &mut Exchange<S>) {
    let ([.., p], switches_keys) =
        (put_inputs(exchange), exchange.params().supports_key_switching());
    exchange.plan_products();
    exchange.plan([
        "add a.ct b.ct -> sum.ct",
        "add_plain b.ct p.pt -> plain_sum.ct",
        "multiply_plain a.ct p.pt -> plain_product.ct",
    ]);
    if switches_keys {
        exchange.plan([
            "rotate_rows ab2.ct 1 -> left.ct",
            "rotate_rows a.ct -7 -> composed.ct",
            "rotate_columns b.ct -> swapped.ct",
            "mod_switch_to_next a.ct -> low.ct",
            "rotate_rows low.ct -8 -> low_right.ct",
            "sub_plain low.ct p.pt -> low_difference.ct",
        ]);
    }
    exchange.run_seal(0.0);

    exchange.assert_steps_have_seals_bits();
    if switches_keys {
        exchange.assert_fused_products_have_seals_bits();
    }
    let (folder, owner) = (&exchange.folder, exchange.folder.key_holder());
    for name in ["p.public.ct", "p.symmetric.ct"] {
        assert_same(&integers(&owner.decrypt(&folder.ciphertext(name)).unwrap()), &p, name);
    }
}

#[test]
#[ignore = "needs real SEAL"]
fn bgv_sums_balance_correction_factors_as_seal_does() {
    // Small moduli give ties, and composite ones remainders that are no units.
    for t in [17, 193, 3 * 5 * 7 * 11 * 13, 1 << 16, 65537, (1 << 50) - 27] {
        let builder = Params::<Bgv>::builder().degree(32).plain_modulus(t);
        for_each_device(builder.prime_bits([60; 4]).allow_insecure(), Compression::None, balance);
    }
}

fn balance(exchange: &mut Exchange<Bgv>) {
    const FACTORS: usize = 100;
    put_inputs(exchange);
    let (context, owner) = (exchange.folder.context.clone(), exchange.folder.key_holder());
    let (n, t) = (context.params().degree(), context.params().plain_modulus());
    let candidates = [1, t - 1, t / 2, t / 2 + 1, 2].into_iter().chain(scrambled(t % 1000));
    let units = candidates.map(|x| x % t).filter(|&x| gcd(x, t) == 1);
    for (index, factor) in units.take(FACTORS).enumerate() {
        let values: Vec<u64> = scrambled(index as u64).map(|x| x % t).take(n).collect();
        let times_factor = |&x: &u64| (u128::from(x) * u128::from(factor) % u128::from(t)) as u64;
        let scaled: Vec<u64> = values.iter().map(times_factor).collect();
        let x = owner.encrypt(&encode_integers(&context, &scaled)).unwrap();
        let x = Ciphertext::from_words(&context, x.level(), 2, factor, &x.to_words().unwrap());
        exchange.put_ciphertext(&format!("{index}.ct"), &x.unwrap(), values);
        let (next, third) = ((index + 1) % FACTORS, (index + 3) % FACTORS);
        exchange.plan([
            format!("add {index}.ct {next}.ct -> sum{index}.ct"),
            format!("sub {third}.ct {index}.ct -> difference{index}.ct"),
            format!("add_plain {index}.ct p.pt -> plain_sum{index}.ct"),
            format!("sub_plain {index}.ct p.pt -> plain_difference{index}.ct"),
            format!("mod_switch_to_next {index}.ct -> low{index}.ct"),
        ]);
    }
    exchange.run_seal(0.0);
    exchange.assert_steps_have_seals_bits();
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// SEAL 4.0 itself is not at hand, so this relabels the coefficients that 4.3 saves.
#[test]
#[ignore = "needs real SEAL"]
fn bgv_in_the_format_of_seal_4_0_holds_seals_coefficients() {
    const MINOR_VERSIONS: [usize; 2] = [4, 93]; // In the headers of the object and of its array.
    let builder = Params::<Bgv>::builder().degree(1024).plain_bits(17).prime_bits([50; 4]);
    for_each_device(builder.allow_insecure(), Compression::None, |exchange| {
        put_inputs(exchange);
        exchange.plan_products();
        exchange.plan([
            "mod_switch_to_next ab3.ct -> low.ct",
            "transform_from_ntt low.ct -> coefficients.ct",
        ]);
        exchange.run_seal(0.0);

        let (folder, x) = (&exchange.folder, exchange.folder.ciphertext("low.ct"));
        let mut theirs = uncompressed(&folder.bytes("coefficients.ct"));
        MINOR_VERSIONS.into_iter().for_each(|offset| theirs[offset] = 0);
        let ours = seal::write_ciphertext(&x, Format::new(0, Compression::None)).unwrap();
        assert_same(&ours, &theirs, "written");
        assert_same_bits(&seal::read_ciphertext(&folder.context, &theirs).unwrap(), &x, "read");
    });
}
