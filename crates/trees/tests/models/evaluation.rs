//! What an accepted model answers.

use cyclotome_trees::{Model, Task};

use crate::File;

const MISSING: f32 = f32::NAN;

fn margin(model: &Model, row: [f32; 2]) -> f64 {
    model.margins(&row).unwrap()[0]
}

#[test]
fn a_row_goes_left_below_the_threshold_and_the_default_way_if_missing() {
    let model = File::new().load().unwrap();
    for (row, expected) in [
        ([1.5f32.next_down(), 0.0], 10.5),
        ([MISSING, 0.0], 10.5),
        ([1.5, (-2f32).next_down()], 20.5),
        ([f32::INFINITY, f32::NEG_INFINITY], 20.5),
        ([1.5, -2.0], 30.5),
        ([1.5, MISSING], 30.5),
    ] {
        assert_eq!(margin(&model, row), expected, "{row:?}");
    }
}

#[test]
fn a_threshold_is_rounded_once() {
    let (digits, threshold) = ("7.038531E-26", 7.038531e-26f32);
    assert_ne!(digits.parse::<f64>().unwrap() as f32, threshold);
    let model = File::new().load_with_condition(0, digits).unwrap();
    assert_eq!(margin(&model, [threshold.next_down(), 0.0]), 10.5);
    assert_eq!(margin(&model, [threshold, 0.0]), 30.5);
}

#[test]
fn an_infinite_threshold_parts_present_from_missing() {
    let model = File::new().load_with_condition(0, "-Infinity").unwrap();
    assert_eq!([f32::MIN, MISSING].map(|age| margin(&model, [age, 0.0])), [30.5, 10.5]);
    let model = File::new().load_with_condition(2, "Infinity").unwrap();
    assert_eq!([f32::MAX, MISSING].map(|dose| margin(&model, [2.0, dose])), [20.5, 30.5]);
}

#[test]
fn nodes_that_the_root_does_not_reach_may_hold_anything() {
    let pruned = File::new().tree("left_children/2", -1).tree("right_children/2", -1);
    let model = pruned.tree("left_children/3", 99).load_with_condition(4, "NaN").unwrap();
    assert_eq!(margin(&model, [2.0, 0.0]), -1.5);
}

#[test]
fn depths_from_zero_to_64_are_evaluated() {
    for depth in 0..=64 {
        let model = File::new().chain(depth).load().unwrap();
        assert_eq!(margin(&model, [999.0, 0.0]), f64::from(2 * depth) + 0.5);
    }
}

#[test]
fn one_base_score_serves_every_output_and_a_list_has_one_for_each() {
    for (score, expected) in [("2", [12.0, 2.0]), ("[2E0]", [12.0, 2.0]), ("[1, -3]", [11.0, -3.0])]
    {
        let model = File::new().parameter("num_target", "2").parameter("base_score", score).load();
        assert_eq!(model.unwrap().margins(&[0.0, 0.0]).unwrap(), expected, "{score}");
    }
}

#[test]
fn names_keep_the_words_for_numbers_that_json_lacks() {
    let names = ["NaN", "\\\" Infinity\\"];
    let model = File::new().set("/learner/feature_names", names).load().unwrap();
    assert_eq!(model.feature_names(), names);
}

#[test]
fn a_file_that_an_editor_saved_again_loads() {
    let file = File::new().tree("default_left", [true, false, false, false, false]);
    let text = format!("\u{FEFF}{:#}\n", file.0).replace('\n', "\r\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    for bytes in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(margin(&Model::from_json(&bytes).unwrap(), [MISSING, 0.0]), 10.5);
    }
}

#[test]
fn a_row_of_another_width_has_no_margins() {
    let model = File::new().load().unwrap();
    assert_eq!([model.margins(&[0.0]), model.margins(&[0.0; 3])], [None, None]);
}

#[test]
fn a_tie_goes_to_the_first_class() {
    assert_eq!([-1.0, 0.0, 1e-9].map(|margin| Task::Binary.class(&[margin])), [0, 0, 1].map(Some));
    assert_eq!(Task::MultiClass.class(&[-3.0, -1.0, -1.0, -2.0]), Some(1));
}

#[test]
fn regression_and_a_wrong_number_of_margins_have_no_class() {
    assert_eq!(Task::Regression.class(&[1.0]), None);
    assert_eq!(Task::Binary.class(&[1.0, 2.0]), None);
    assert_eq!(Task::MultiClass.class(&[]), None);
}

#[test]
fn debug_shows_no_tree() {
    let shown = format!("{:?}", File::new().load().unwrap());
    assert_eq!(shown, "Model { task: Regression, feature_count: 2, output_count: 1, .. }");
}
