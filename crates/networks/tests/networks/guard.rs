//! Inputs that drive a layer out of its range.

use cyclotome_networks::Error;

use crate::graph::Graph;
use crate::{Parties, assert_fails, largest_difference, noise};

/// The first layer's range ends where the input is 1.625 times as large as it ever was.
#[test]
fn an_input_just_past_a_range_is_refused_and_one_just_within_is_answered() {
    let deep = ["Gelu"; 7];
    for activations in [&["Relu"][..], &["Tanh"], &["Sigmoid"], &["Abs", "Relu"], &deep] {
        let layer = |graph: Graph, (at, activation): (usize, &&str)| {
            graph.then(activation, &format!("curve{at}"), &[]).then(
                "MatMul",
                &format!("dense{at}"),
                &["w"],
            )
        };
        let graph = Graph::taking(&[2]).weights("w", &[2, 2], &[1.0, 0.1, 0.0, 0.5]);
        let model = activations.iter().enumerate().fold(graph, layer).model();
        let parties =
            Parties::new(&model, &[noise(200, 1), vec![2.0, 2.0, -2.0, -2.0]].concat(), 64);
        assert_eq!(parties.plan.bootstrap_count() > 0, activations == deep);
        for share in [1.0, 1.0001, 1.001, 1.003, 1.01, 1.02, 1.05, 1.2, 2.0, 9.0] {
            for input in [[3.25 * share, 0.5], [0.5, -3.25 * share]] {
                assert_eq!(parties.outputs(&input), [None], "{activations:?} at {input:?}");
            }
        }
        let found = parties.outputs(&[1.0, -0.96 * 3.25]).remove(0).unwrap();
        assert!(
            largest_difference(&found, &model.run(&[1.0, -0.96 * 3.25]).unwrap()) < 0.05,
            "{activations:?}"
        );
    }
}

/// The calibration never reaches the kink, so nothing of the series would show in the outputs.
#[test]
fn a_curve_that_is_zero_in_its_whole_range_is_watched_too() {
    let graph = Graph::taking(&[2]).weights("seven", &[1], &[7.0]).then("Abs", "size", &[]).then(
        "Sub",
        "excess",
        &["seven"],
    );
    let parties = Parties::new(
        &graph.then("Relu", "kink", &[]).then("Add", "sum", &["x"]).model(),
        &noise(200, 1),
        64,
    );
    assert!(parties.outputs(&[0.5, 1.2])[0].is_some());
    assert_eq!(parties.outputs(&[0.5, 9.0]), [None]);
}

#[test]
fn exact_layers_are_right_outside_their_ranges() {
    let model = Graph::perceptron(&[4, 3], "").then("Mul", "square", &["dense0"]).model();
    let (parties, input) = (Parties::new(&model, &noise(400, 1), 64), [3.0, -2.5, 2.0, 3.0]);
    assert!(
        largest_difference(
            &parties.outputs(&input).remove(0).unwrap(),
            &model.run(&input).unwrap()
        ) < 0.01
    );
    assert_eq!(parties.outputs(&input.map(|it| 5.0 * it)), [None]);
}

#[test]
fn one_input_spoils_its_group_and_predict_finds_it() {
    let (model, mut inputs) = (Graph::perceptron(&[4, 8, 3], "Relu").model(), noise(4 * 40, 1));
    let parties = Parties::new(&model, &inputs, 256);
    inputs[4 * 17..][..4].fill(15.0);
    let failed =
        |outputs: &[Option<Vec<f32>>]| Vec::from_iter((0..40).filter(|&at| outputs[at].is_none()));
    assert_eq!(failed(&parties.outputs(&inputs)), Vec::from_iter(16..32));

    inputs[4 * 39] = 1e30;
    assert_fails(
        parties.client.encrypt(&inputs, Vec::new()),
        "value 0 of input 39 is outside -1.6e1 to 1.6e1",
    );
    let mut sent = Vec::new();
    let outputs = parties.client.predict::<Error>(&inputs, |query, count| {
        sent.push(count);
        parties.reply_to(query)
    });
    let (outputs, clear) = (outputs.unwrap(), model.run(&inputs).unwrap());
    assert_eq!((failed(&outputs), sent), (vec![17, 39], vec![39, 16, 4]));
    for (found, expected) in outputs.iter().zip(clear.chunks(3)) {
        assert!(found.as_ref().is_none_or(|found| largest_difference(found, expected) < 0.1));
    }
}
