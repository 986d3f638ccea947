use super::{Parties, SMALL, Shape, only_nan_is_missing, rows};
use crate::Schema;
use crate::schema::Terms;

const PRECISION: f64 = 1.0 / 2048.0;

#[test]
fn trees_of_every_depth_give_their_margins() {
    for depth in 0..=8 {
        let shape = Shape { outputs: 1, depth, fullness: 0.3, ..SMALL };
        Parties::new(shape.grow(depth as u64)).check(300, PRECISION);
    }
}

#[test]
fn deep_trees_give_their_margins() {
    for depth in [16, 33] {
        Parties::new(Shape { outputs: 1, trees: 1, depth, fullness: 0.0, ..SMALL }.grow(9))
            .check(300, PRECISION);
    }
}

#[test]
fn every_number_of_rows_and_margins_finds_its_slots() {
    let parties = Parties::new(Shape { outputs: 5, trees: 1, ..SMALL }.grow(1));
    let (degree, least) = (parties.schema.params().degree(), parties.schema.frame().least_stride());
    assert!(least < degree / 8);
    for count in
        [0, 1, least, least + 1, degree / 4, degree / 2, degree / 2 + 1, degree, degree + 1]
    {
        parties.check(count, PRECISION);
    }
}

#[test]
fn small_blocks_and_cuts_that_are_not_kept_give_the_same_margins() {
    let model = Shape { trees: 3, ..SMALL }.grow(2);
    let schema = Schema::with_answers(&model, &only_nan_is_missing()).unwrap();
    let block_rows = 2 * schema.frame().least_stride();
    let schema = Schema::of(Terms { block_rows, ..Terms::clone(&schema.terms) });
    let mut parties = Parties::under(schema, model);
    for kept_cuts in [0, 5] {
        parties.server.kept_cuts = kept_cuts;
        parties.check(2 * block_rows + 7, PRECISION);
    }
}

#[test]
fn huge_margins_keep_their_decimals_and_tiny_ones_their_digits() {
    for (largest_leaf, tolerance) in
        [(1e11, PRECISION), (1e-20, 3e-20 * PRECISION), (1e30, PRECISION)]
    {
        Parties::new(Shape { largest_leaf, ..SMALL }.grow(3)).check(100, tolerance);
    }
}

#[test]
fn a_model_without_trees_gives_its_base() {
    Parties::new(Shape { trees: 0, ..SMALL }.grow(4)).check(3, PRECISION);
}

#[test]
fn progress_rises_to_one() {
    let parties = Parties::new(SMALL.grow(5));
    let query = parties.query(&rows(parties.schema.block_rows() + 1));
    let mut shares = Vec::new();
    let record = |share| shares.push(share);
    parties.server.evaluate_with_progress(&parties.keys, &query[..], Vec::new(), record).unwrap();
    assert!(shares.is_sorted() && shares[0] < 0.5 && shares.contains(&0.5), "{shares:?}");
    assert_eq!(shares.last(), Some(&1.0));
}

/// The evaluator refuses a circuit that the chosen parameters have no room for.
#[test]
#[ignore = "takes minutes"]
fn the_parameters_hold_for_large_models_of_every_shape() {
    let mut random = fastrand::Rng::with_seed(6);
    for (depth, round) in (1..=8).flat_map(|depth| (0..4).map(move |round| (depth, round))) {
        let (fullness, trees) = [(1.0, 1), (0.0, 12), (0.6, 2), (1.0, 1 + (100 >> depth))][round];
        let (outputs, largest_leaf) = (1 + round % 3, 10f32.powi(random.i32(-3..9)));
        let shape = Shape { outputs, trees, depth, fullness, largest_leaf };
        Parties::new(shape.grow(random.u64(..))).check(1 + random.usize(..100), PRECISION);
    }
    for (depth, trees, fullness) in [
        (1, 600, 1.0),
        (2, 200, 1.0),
        (4, 40, 1.0),
        (7, 5, 1.0),
        (11, 9, 0.5),
        (16, 40, 0.0),
        (30, 20, 0.0),
        (64, 9, 0.0),
    ] {
        let (outputs, largest_leaf) = (1 + depth % 3, 10f32.powi(random.i32(-3..5)));
        let parties = Parties::new(
            Shape { outputs, trees, depth, fullness, largest_leaf }.grow(random.u64(..)),
        );
        let packed_rows = parties.schema.frame().packing.map_or(1, |packing| packing.rows);
        println!("{:?} packs {packed_rows} rows", parties.schema);
        [1, packed_rows, packed_rows + 1]
            .into_iter()
            .for_each(|rows| parties.check(rows, PRECISION));
    }
}
