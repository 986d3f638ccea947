//! What the compiler chooses, reports and refuses.

use cyclotome_networks::Compiler;

use crate::graph::Graph;
use crate::{Parties, assert_fails, largest_difference, noise};

#[test]
fn only_a_deep_network_bootstraps() {
    let compiled = |widths: &[usize]| {
        Compiler::new()
            .compile(&Graph::perceptron(widths, "Tanh").model(), &noise(8 * 50, 1))
            .unwrap()
    };
    let [linear, shallow, deep] = [&[8, 3][..], &[8, 8, 3], &[8; 9]].map(compiled);
    let degrees = [&linear, &shallow, &deep].map(|it| it.schema().params().degree());
    assert_eq!(degrees, [8192, 16384, 65536]);
    assert_eq!([&linear, &shallow, &deep].map(|it| it.bootstrap_count()), [0, 0, 6]);
    assert!(shallow.schema().key_bytes() < 50_000_000 && shallow.schema().group_len() == 1024);
    for plan in [linear, shallow, deep] {
        assert!(plan.schema().params().security().is_some_and(|it| it.bits() >= 128));
    }
}

#[test]
fn the_schema_is_the_same_for_other_weights() {
    let schema = |weights: &[f32]| {
        let model = Graph::taking(&[2])
            .weights("w", &[2, 2], weights)
            .then("MatMul", "dense", &["w"])
            .model();
        Compiler::new().compile(&model, &[1.0, 1.0, -1.0, 0.5]).unwrap().schema().to_json()
    };
    assert_eq!(schema(&[0.3, 0.5, 0.6, -0.2]), schema(&[0.9, 0.0, 0.0, 0.8]));
}

#[test]
fn the_reported_sizes_are_those_of_the_messages() {
    for widths in [&[40, 9, 40][..], &[4; 9]] {
        let (model, inputs) = (Graph::perceptron(widths, "Tanh").model(), noise(widths[0] * 50, 1));
        let parties = Parties::new(&model, &inputs, 1024);
        let (schema, mut keys, mut query) = (parties.plan.schema(), Vec::new(), Vec::new());
        parties.client.write_keys(&mut keys).unwrap();
        parties.client.encrypt(&inputs[..widths[0]], &mut query).unwrap();
        let reply = parties.reply_to(&query).unwrap();
        for (message, reported) in [
            (keys, schema.key_bytes()),
            (query, schema.query_bytes()),
            (reply, schema.reply_bytes()),
        ] {
            assert!((1.0..1.02).contains(&(message.len() as f64 / reported as f64)));
        }
    }
}

#[test]
fn inputs_and_outputs_of_very_different_sizes_keep_their_precision() {
    // A sum of money, a tiny share, a year, and a flag that the calibration never sets.
    let (centres, sizes) = ([0.0, 0.0, 2020.0, 0.0], [3e5, 1e-5, 2.0, 0.0]);
    let feature = |(at, x): (usize, &f32)| centres[at % 4] + sizes[at % 4] * x;
    let mut inputs = Vec::from_iter(noise(400, 1).iter().enumerate().map(feature));
    let graph =
        Graph::taking(&[4]).weights("centres", &[4], &centres).then("Sub", "centred", &["centres"]);
    let graph =
        graph.weights("sizes", &[4], &[3e5, 1e-5, 2.0, 1.0]).then("Div", "scaled", &["sizes"]);
    let graph = graph.weights("w", &[4, 4], &noise(16, 2)).then("MatMul", "dense", &["w"]).then(
        "Tanh",
        "curve",
        &[],
    );
    let (gains, offsets) = ([2e4, 1.0, 1.0, 1e-3], [2e5, 0.0, 1e3, 0.0]);
    let graph = graph.weights("gains", &[4], &gains).then("Mul", "heads", &["gains"]);
    let model = graph.weights("offsets", &[4], &offsets).then("Add", "y", &["offsets"]).model();
    let parties = Parties::new(&model, &inputs, 64);
    inputs[3] = 0.5;
    let found = parties.outputs(&inputs).into_iter().flat_map(Option::unwrap);
    for (at, (found, expected)) in found.zip(model.run(&inputs).unwrap()).enumerate() {
        assert!((found - expected).abs() < 0.01 * gains[at % 4], "{at}: {found} for {expected}");
    }
}

/// It takes the difference of two features that are nearly equal, and so of their noise.
#[test]
fn a_model_that_noise_would_spoil_is_refused() {
    let graph = Graph::taking(&[2]).weights("w", &[2, 2], &[1.0, 1e6, 0.0, -1e6]).then(
        "MatMul",
        "dense",
        &["w"],
    );
    let inputs = Vec::from_iter(
        noise(100, 1).iter().zip(noise(100, 2)).flat_map(|(&x, gap)| [x, x + 1e-6 * gap]),
    );
    assert_fails(Compiler::new().compile(&graph.model(), &inputs), "output 1 would be off by");
}

#[test]
fn a_long_query_keeps_its_order_and_reports_progress() {
    let (model, inputs) = (Graph::perceptron(&[5, 6, 2], "Tanh").model(), noise(5 * 75, 1));
    let (parties, mut query, mut reply, mut shares) =
        (Parties::new(&model, &inputs, 64), Vec::new(), Vec::new(), Vec::new());
    assert_eq!(parties.plan.schema().group_len(), 4);
    let id = parties.client.encrypt(&inputs, &mut query).unwrap();
    parties
        .server
        .evaluate_with_progress(&parties.keys, &query[..], &mut reply, |it| shares.push(it))
        .unwrap();
    let found = Vec::from_iter(
        parties.client.decrypt(id, &reply[..]).unwrap().into_iter().flat_map(Option::unwrap),
    );
    assert!(largest_difference(&found, &model.run(&inputs).unwrap()) < 0.02);
    assert!(shares.len() > 5 && shares.is_sorted() && shares.last() == Some(&1.0));
    assert!(parties.outputs(&[]).is_empty());
}

#[test]
fn calibration_data_that_give_no_ranges_are_refused() {
    let model = Graph::perceptron(&[2, 3, 2], "Relu").model();
    let compiled = |inputs: &[f32]| Compiler::new().compile(&model, inputs);
    for inputs in [&[][..], &[1.0, 2.0], &[1.0, 2.0, 1.0, 2.0]] {
        assert_fails(compiled(inputs), "at least two inputs with different outputs");
    }
    assert_fails(
        compiled(&[1.0, 2.0, 3.0]),
        "3 numbers are no whole number of inputs of the shape [2]",
    );
    assert_fails(compiled(&[1.0, 2.0, 3.0, f32::NAN]), "value 1 of input 1 is not finite");
    assert_fails(compiled(&[1.0, 2.0, f32::MAX, f32::MAX]), "they overflow the layer");
    assert_fails(
        Compiler::new().feature_names(["a"]).compile(&model, &noise(8, 1)),
        "1 names of features, and an input has 2",
    );
}

/// Such an input widens every range, and so every error, and must not hide that in the outputs' spread.
#[test]
fn one_wild_calibration_input_is_refused() {
    let (model, mut inputs) = (Graph::perceptron(&[4, 8, 3], "Relu").model(), noise(4 * 200, 1));
    inputs[..4].fill(-9999.0);
    assert_fails(Compiler::new().compile(&model, &inputs), "far larger than the others");
}
