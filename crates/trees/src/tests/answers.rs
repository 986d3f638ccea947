//! Doubts that a model or a row raises, and the answers that settle them.

use std::io::sink;

use super::{FEATURES, Parties, SMALL, Shape, refused};
use crate::cuts::Cuts;
use crate::missing::{Watch, split_on_missing};
use crate::model::{Cut, Node, Test};
use crate::{Answers, Error, Model, Schema};

const NAN: f32 = f32::NAN;

/// A stump on feature 0 for each test. Number k adds 2^k if the row goes left.
fn stumps(tests: impl IntoIterator<Item = (Test, bool)>) -> Model {
    let mut model = Shape { outputs: 1, trees: 0, largest_leaf: 0.0, ..SMALL }.grow(0);
    for ((test, missing_left), place) in tests.into_iter().zip(0..) {
        let [left, right] = [2f32.powi(place), 0.0].map(|leaf| Box::new(Node::Leaf(leaf)));
        model.outputs[0].trees.push(Node::Split {
            cut: Cut { feature: 0, test, missing_left },
            left,
            right,
        });
    }
    model
}

fn numeric(cuts: &[(f32, bool)]) -> Model {
    stumps(cuts.iter().map(|&(threshold, missing_left)| (Test::Below(threshold), missing_left)))
}

fn rows(values: &[f32]) -> Vec<Vec<f32>> {
    values.iter().map(|&value| vec![value; FEATURES]).collect()
}

fn answered(model: Model, answers: &Answers) -> Parties {
    Parties::under(Schema::with_answers(&model, answers).unwrap(), model)
}

fn margins(parties: &Parties, values: &[f32]) -> Vec<f64> {
    let found = parties.open(&parties.reply(&parties.query(&rows(values))).unwrap()).unwrap();
    found.iter().map(|it| it.margins[0]).collect()
}

/// The thresholds are those that XGBoost's `hist` and `exact` write.
#[test]
fn a_split_that_only_a_missing_value_takes_needs_an_answer() {
    for cut in [
        (2.00001, false),
        (12.00001, false),
        (200.00002, false),
        (4.000001, false),
        (-9.536743e-7, true),
        (f32::NEG_INFINITY, true),
    ] {
        assert!(matches!(Schema::new(&numeric(&[cut])), Err(Error::MaybeSparse { .. })), "{cut:?}");
    }
    for cuts in [
        &[(1.0, false), (0.5, true), (128.0, false), (2.001, false), (-1e-6, true)][..],
        &[(2.00001, false), (0.0, false)],
    ] {
        assert_eq!(split_on_missing(&Cuts::of(&numeric(cuts))), None, "{cuts:?}");
    }
    for (missing, expected) in [(0.0, [0.0, 1.0, 0.0]), (NAN, [1.0, 1.0, 0.0])] {
        let parties = answered(
            numeric(&[(2.00001, false)]),
            &Answers { missing: Some(missing), ..Answers::default() },
        );
        assert_eq!(margins(&parties, &[0.0, 1.0, NAN]), expected);
    }
}

/// Each of `cuts` has a feature, a threshold and the side of a missing value.
fn is_in_doubt(cuts: &[(usize, f32, bool)], rows: &[[f32; 2]]) -> bool {
    let cut = |&(feature, threshold, missing_left)| Cut {
        feature,
        test: Test::Below(threshold),
        missing_left,
    };
    let cuts = Cuts::from_sorted(cuts.iter().map(cut).collect()).unwrap();
    let mut watch = Watch::new(&cuts);
    rows.iter().zip(0..).for_each(|(values, row)| watch.see(row, values));
    watch.doubt().is_some()
}

#[test]
fn a_number_is_in_doubt_if_it_looks_like_a_sentinel_and_would_go_another_way() {
    let (dense, gappy) =
        (&[(0, 20.0, false), (0, 60.0, false)][..], &[(0, 20.0, false), (0, 60.0, true)][..]);
    // Alone, and below a row that marks a missing value.
    for (cuts, value, expected) in [
        (dense, -999.0, [true, true]),
        (dense, 0.0, [false, false]),
        (dense, 999.0, [false, false]),
        (dense, 1e30, [false, false]),
        (&[(0, 20.0, true)], -999.0, [false, false]),
        (&[(0, -500.0, false)], -999.0, [false, false]),
        (&[(0, -500.0, false), (0, 9.0, true)], -999.0, [true, false]),
        (&[(0, 5e4, false)], -999.0, [true, true]),
        (gappy, 0.0, [true, false]),
        (gappy, -1.0, [true, false]),
        (gappy, 999.0, [true, false]),
        (gappy, 1e30, [true, false]),
        (gappy, 99.0, [false, false]),
        (gappy, 500.0, [false, false]),
        (&[(0, -3.0, true), (0, 0.0, true), (0, 20.0, false)], 0.0, [false, false]),
    ] {
        let found =
            [&[[value; 2]][..], &[[NAN; 2], [value; 2]]].map(|rows| is_in_doubt(cuts, rows));
        assert_eq!(found, expected, "{cuts:?} {value}");
    }
}

#[test]
fn a_sign_in_one_feature_is_not_lifted_by_another() {
    let zero_elsewhere = [(0, -9.536743e-7, true), (1, -1.0, true), (1, 0.0, true)];
    assert!(is_in_doubt(&zero_elsewhere, &[[0.0, 1.0]]));
    assert!(is_in_doubt(
        &[(0, 0.2, true), (0, 0.7, false), (1, 0.5, true)],
        &[[0.0, 1.0], [0.3, NAN]]
    ));
    assert!(!is_in_doubt(&[(0, 1.0, false), (1, 0.5, true)], &[[0.0, 1.0], [1.0, NAN]]));
}

#[test]
fn the_rows_show_a_split_on_missing_values_that_is_no_count() {
    let one = 2.0655909f32;
    assert!(is_in_doubt(&[(0, one + (one + 1e-5), false)], &[[0.0; 2], [one; 2]]));
    assert!(is_in_doubt(&[(0, 2000.0, false)], &[[0.0; 2], [1000.0; 2]]));
    assert!(!is_in_doubt(&[(0, 2.0 * one, false)], &[[0.0; 2], [one; 2]]));
}

#[test]
fn a_suspect_row_stops_a_query_until_someone_answers() {
    let mut parties = answered(numeric(&[(20.0, false), (60.0, true)]), &Answers::default());
    for values in [[30.0, 0.0], [NAN, -999.0]] {
        let outcome = parties.client.encrypt(rows(&values), sink());
        assert!(matches!(outcome, Err(Error::MaybeMissing { row: 1, .. })), "{values:?}");
    }
    assert_eq!(margins(&parties, &[0.0, NAN]), [3.0, 2.0]);
    parties.client = parties.client.with_missing(-999.0).unwrap();
    assert_eq!(margins(&parties, &[0.0, -999.0]), [3.0, 2.0]);

    let told = answered(parties.model, &Answers { missing: Some(0.0), ..Answers::default() });
    refused(told.client.with_missing(-1.0), "the schema says that 0 stands for");
}

#[test]
fn categories_go_by_their_sets_and_need_names_or_the_word_that_rows_hold_codes() {
    let model = stumps([(Test::NotIn([0, 2].into()), true), (Test::NotIn([2].into()), false)]);
    let named = |feature: &str, names: &str| {
        let categories = [(feature.into(), names.split(',').map(String::from).collect())].into();
        Schema::with_answers(&model, &Answers { categories, ..Answers::default() })
    };
    assert!(matches!(Schema::new(&model), Err(Error::UnnamedCategories { .. })));
    refused(named("f0", "a,b"), "more than 2 categories");
    refused(named("kind", "a,b,c"), "no feature \"kind\"");
    let codes = answered(model.clone(), &Answers { category_codes: true, ..Answers::default() });
    for parties in [codes, Parties::under(named("f0", "a,b,c").unwrap(), model.clone())] {
        assert_eq!(margins(&parties, &[0.0, 1.0, 2.0, 7.0, NAN]), [2.0, 3.0, 0.0, 3.0, 1.0]);
    }
}

#[test]
fn the_schema_tells_the_server_which_trees_count() {
    let mut model = numeric(&[(5.0, false), (5.0, false)]);
    model.outputs[0].later_trees = model.outputs[0].trees.split_off(1);
    for (all_trees, expected) in [(false, 1.0), (true, 3.0)] {
        assert_eq!(
            margins(&answered(model.clone(), &Answers { all_trees, ..Answers::default() }), &[1.0]),
            [expected]
        );
    }
}

#[test]
fn every_answer_is_part_of_the_fingerprint() {
    let (model, names) = (stumps([(Test::NotIn([0].into()), true)]), |text: &str| {
        Vec::from_iter(text.chars().map(String::from))
    });
    let none = || Answers { category_codes: true, ..Answers::default() };
    let all = [
        none(),
        Answers { missing: Some(0.0), ..none() },
        Answers { missing: Some(NAN), ..none() },
        Answers { by_position: true, ..none() },
        Answers { all_trees: true, ..none() },
        Answers { feature_names: names("abcdef"), ..none() },
        Answers { categories: [("f0".into(), names("xy"))].into(), ..none() },
        Answers { categories: [("f0".into(), names("yx"))].into(), ..none() },
    ];
    let schemas = all.map(|answers| Schema::with_answers(&model, &answers).unwrap());
    assert_eq!(
        std::collections::BTreeSet::from_iter(schemas.iter().map(|it| it.fingerprint)).len(),
        schemas.len()
    );
    for schema in schemas {
        assert_eq!(
            Schema::from_json(schema.to_json().as_bytes()).unwrap().fingerprint,
            schema.fingerprint
        );
    }
    refused(
        Schema::with_answers(&model, &Answers { feature_names: names("ab"), ..none() }),
        "6 features, and 2 names",
    );
    refused(
        Schema::with_answers(&model, &Answers { feature_names: names("abcdea"), ..none() }),
        "two features are named",
    );
}
