//! Shapes at which a GPU changes its plan.

use cyclotome_core::backend::Op;
use cyclotome_core::rns::Kind;

use super::{Extent, PLAIN, check_conversions, check_keyed_sums, galois_element, switching_key};
use crate::support::{Fill, Rig, on_every_device};

/// On the H100 and the two emulators, these give one, two and four warp groups to each size of
/// tile that has them, with a last round that is full or short, and digits that are written or not.
#[test]
fn key_switches_in_several_rounds_of_warp_groups() {
    on_every_device(|target| {
        let large = target.scaled(&[(4096, 6, 9), (8192, 6, 30), (32768, 6, 1)][..], &[]);
        let shapes = [(512, 6, 1), (512, 9, 3), (2048, 7, 1), (16384, 9, 1)];
        for &(n, primes, batch) in shapes.iter().chain(large) {
            let sizes: Vec<u32> = (0..primes).map(|index| [60, 40, 50, 30][index % 4]).collect();
            for kind in [Kind::Bfv, Kind::Ckks] {
                let mut rig = Rig::of_layout(target, kind, n, &sizes, (1, 1), PLAIN);
                rig.lowered = false;
                let key = switching_key(&mut rig, primes - 1).unwrap();
                let x = rig.operand(batch, 3, rig.ring().data_basis(primes - 1));
                let element = Some(galois_element(&mut rig));
                rig.check(Op::SwitchKey { input: x.polys(0..2), key: key.clone(), element });
                if n < 16384 {
                    rig.check(Op::SwitchKey { input: x, key, element: None });
                }
            }
        }
    });
}

/// An H100 keeps these sums in words, on each size of tile that has them. They settle twice, in both
/// arithmetics, and CKKS packs the digits under its narrow primes.
#[test]
fn key_switches_that_mostly_use_doubles() {
    let sizes = [[60].as_slice(), &[40, 50, 20].repeat(4), &[60]].concat();
    on_every_device(|target| {
        for &(n, batch) in target.scaled(&[(8192, 3), (16384, 2), (32768, 1)][..], &[(8192, 3)]) {
            for (kind, fill) in [(Kind::Ckks, Fill::Edges), (Kind::Bfv, Fill::Uniform)] {
                let mut rig = Rig::of_layout(target, kind, n, &sizes, (1, 1), PLAIN);
                (rig.fill, rig.lowered, rig.views) = (fill, false, !target.is_emulator());
                let key = switching_key(&mut rig, 13).unwrap();
                let input = rig.operand(batch, 2, rig.ring().data_basis(13));
                let element = Some(galois_element(&mut rig));
                rig.check(Op::SwitchKey { input, key, element });
            }
        }
    });
}

/// Those sums also form the product that they relinearize. At n = 32768, two warp groups share an
/// odd or an even number of digits, unless the batch is large. With over 16 primes, the division
/// keeps its targets in registers.
#[test]
fn products_that_are_formed_in_sums_of_words() {
    let emulated = [(Kind::Ckks, 32768, 8, 1), (Kind::Ckks, 8192, 17, 2), (Kind::Bgv, 8192, 17, 2)];
    let larger = [(Kind::Bgv, 32768, 17, 1), (Kind::Ckks, 32768, 17, 5), (Kind::Ckks, 8192, 63, 1)];
    on_every_device(|target| {
        for &(kind, n, primes, batch) in emulated.iter().chain(target.scaled(&larger[..], &[])) {
            let narrow = [40, 50, 40, 30].into_iter().cycle().take(primes - 1);
            let sizes: Vec<u32> = [60].into_iter().chain(narrow).chain([60]).collect();
            let mut rig = Rig::of_layout(target, kind, n, &sizes, (1, 1), PLAIN);
            (rig.fill, rig.lowered, rig.views) = (Fill::Edges, false, !target.is_emulator());
            let (key, basis) =
                (switching_key(&mut rig, primes).unwrap(), rig.ring().data_basis(primes));
            let (left, right) = (rig.operand(batch, 2, basis), rig.operand(1, 2, basis));
            rig.check(Op::TensorRelin { left, right, key, rescales: kind == Kind::Ckks });
        }
    });
}

/// From n = 4096 on, a division by one prime stays in registers. In a large batch, each thread
/// takes several rows.
#[test]
fn keyed_sums_that_divide_in_registers() {
    on_every_device(|target| {
        for &(n, batch) in
            target.scaled(&[(4096, 1), (8192, 2), (8192, 70)][..], &[(4096, 1), (8192, 2)])
        {
            let mut rig = Rig::of_layout(target, Kind::Bfv, n, &[60, 20, 50, 40], (1, 1), PLAIN);
            (rig.fill, rig.lowered) = (Fill::Edges, false);
            let extent = Extent::top(&rig, batch, batch);
            check_keyed_sums(&mut rig, extent);
        }
    });
}

/// The quick reduction of a conversion takes 36 sources of 60 bits, or 42 of 50 bits.
#[test]
fn conversions_on_both_sides_of_the_quick_reduction() {
    on_every_device(|target| {
        for (bits, primes) in [(60, 35), (60, 36), (60, 37), (50, 42), (50, 43)] {
            let mut rig = Rig::of_sizes(target, 4, &vec![bits; primes + 1], PLAIN);
            (rig.fill, rig.lowered) = (Fill::Edges, false);
            let extent = Extent::top(&rig, 1, 1);
            check_conversions(&mut rig, extent);
        }
    });
}

/// From n = 8192 on, a hybrid ModUp leaves its targets in registers, in groups of four. Here a
/// digit's own rows and the primes above the level each fill a group and share another. Some groups
/// are narrow, with one to three groups of sources, and one mixes packed rows with both kinds of
/// whole ones.
#[test]
fn mod_up_in_registers_and_packed_corrections() {
    let data = [[60, 40, 41, 20, 40, 48].as_slice(), &[40; 7]].concat();
    let cases = [(Kind::Ckks, 9, 11, 1), (Kind::Bgv, 5, 3, 2), (Kind::Bfv, 3, 7, 1)];
    on_every_device(|target| {
        for &n in target.scaled(&[8192, 131072][..], &[8192]) {
            for (kind, special, primes, batch) in cases {
                let sizes = [data.clone(), vec![55; special]].concat();
                let mut rig = Rig::of_layout(target, kind, n, &sizes, (special, special), PLAIN);
                (rig.lowered, rig.views) = (false, !target.is_emulator());
                switch_digits(&mut rig, primes, batch, 1);
            }
        }
    });
}

/// A small card has no room for two of them in shared memory.
#[test]
fn hoisting_on_the_largest_tiles() {
    on_every_device(|target| {
        let mut rig = Rig::of_layout(target, Kind::Ckks, 131072, &[40, 45, 45], (2, 1), PLAIN);
        rig.lowered = false;
        switch_digits(&mut rig, 1, 1, 1);
    });
}

/// A launch takes 16 keys, and fewer if their scratch would pass the budget.
#[test]
fn hoisting_with_more_keys_than_a_launch_takes() {
    on_every_device(|target| {
        for kind in [Kind::Bfv, Kind::Ckks] {
            for budget in [None, Some(24 * 16 * 8 * 2)] {
                let mut rig = Rig::of_layout(target, kind, 16, &[60, 40, 50, 55], (1, 1), PLAIN);
                rig.engine = rig.engine.fork().unwrap().within(budget);
                rig.lowered = false;
                switch_digits(&mut rig, 3, 2, 19);
            }
        }
    });
}

fn switch_digits(rig: &mut Rig, primes: usize, batch: usize, keys: usize) {
    let x = rig.operand(batch, 2, rig.ring().data_basis(primes));
    let key = |_| (galois_element(rig), switching_key(rig, primes).unwrap());
    let keys = (0..keys).map(key).collect();
    let digits = rig.check(Op::Digits(x.polys(1..2)));
    rig.check(Op::SwitchDigits { digits, addend: x.polys(0..1), keys });
}
