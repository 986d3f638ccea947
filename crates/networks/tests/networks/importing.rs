//! Models that are refused, and weights in other files.

use std::fs;

use cyclotome_networks::{Error, Model};

use crate::assert_fails;
use crate::graph::{Graph, nested, varint};

#[test]
fn every_unsupported_node_is_named_at_once() {
    let graph = Graph::taking(&[3]).then("LSTM", "memory", &[]).then("Relu", "kink", &[]);
    let graph = graph.then("Softmax", "early", &[]).then("Sin", "line\nend", &[]).then(
        "Softmax",
        "head",
        &[],
    );
    let Err(Error::Unsupported(refusals)) = Model::from_bytes(&graph.bytes()) else { panic!() };
    let named = Vec::from_iter(refusals.iter().map(|it| (&*it.operator, &*it.node)));
    assert_eq!(named, [("LSTM", "memory"), ("Softmax", "early"), ("Sin", "line\nend")]);
    assert!(!Error::Unsupported(refusals).to_string().contains('\n'));
}

#[test]
fn a_final_softmax_or_argmax_is_left_to_the_client() {
    let graph = Graph::perceptron(&[3, 4], "Relu");
    let logits = graph.model().run(&[1.0, 2.0, 3.0]).unwrap();
    for head in [&["Softmax"][..], &["LogSoftmax"], &["ArgMax", "Cast"], &["Softmax", "ArgMax"]] {
        let model = head.iter().fold(graph.clone(), |graph, it| graph.then(it, it, &[])).model();
        assert_eq!(
            (model.output_shape(), model.run(&[1.0, 2.0, 3.0]).unwrap()),
            (&[4][..], logits.clone())
        );
    }
}

#[test]
fn a_model_that_makes_no_sense_says_why() {
    let refused = |graph: Graph, cause| assert_fails(Model::from_bytes(&graph.bytes()), cause);
    let times = |shape: &[usize], values: &[f32]| {
        Graph::taking(&[2]).weights("w", shape, values).then("MatMul", "dense", &["w"])
    };
    refused(times(&[2, 1], &[1.0, f32::NAN]), "is not finite");
    refused(times(&[2, 2], &[1.0]), "has 1 values for the shape [2, 2]");
    refused(times(&[3, 1], &[1.0; 3]), "MatMul at node \"dense\"");
    refused(times(&[1 << 40, 1 << 40], &[]), "the tensor \"w\" is refused");
    refused(
        Graph::taking(&[2]).then("Add", "sum", &["absent"]),
        "reads \"absent\", which nothing before it gives",
    );
    refused(
        Graph::taking(&[3, 0, 0]).then("Relu", "kink", &[]),
        "axis 2 of \"x\" has no fixed size",
    );
    refused(
        Graph::taking(&[1 << 20, 1 << 20]).then("Relu", "kink", &[]),
        "the model's input does not suit",
    );
    refused(Graph::taking(&[2]).then("Div", "ratio", &["x"]), "Div at node \"ratio\"");
    assert_fails(Model::from_bytes(b"PK\x03\x04 weights.pt"), "no valid ONNX model");
}

#[test]
fn no_damage_to_a_file_panics() {
    let bytes = Graph::perceptron(&[2, 3, 2], "Gelu").then("Flatten", "flat", &[]).bytes();
    for at in 0..bytes.len() {
        assert!(Model::from_bytes(&bytes[..at]).is_err() || at >= bytes.len() - 4);
        for bit in 0..8 {
            let mut damaged = bytes.clone();
            damaged[at] ^= 1 << bit;
            drop(Model::from_bytes(&damaged));
        }
    }
}

#[test]
fn external_weights_come_only_from_the_models_own_folder() {
    let root = tempfile::tempdir().unwrap();
    let (folder, weights) = (root.path().join("model"), [2f32, 3.0].map(f32::to_le_bytes).concat());
    fs::create_dir_all(folder.join("data")).unwrap();
    for path in ["model/data/w", "w"] {
        fs::write(root.path().join(path), &weights).unwrap();
    }
    fs::write(folder.join("short"), &weights[..7]).unwrap();
    let graph = |location: &str| {
        Graph::taking(&[2])
            .external_weights("w", &[2, 1], location)
            .then("MatMul", "dense", &["w"])
            .bytes()
    };
    let open = |location: &str| {
        fs::write(folder.join("model.onnx"), graph(location)).unwrap();
        Model::open(folder.join("model.onnx"))
    };
    let model = open("data/w").unwrap();
    assert_eq!(model.run(&[1.0, 10.0]).unwrap(), [32.0]);
    assert!(model.weight_files().eq([folder.join("data/w")]));

    for location in ["../w", "data/../../w", root.path().join("w").to_str().unwrap()] {
        assert_fails(open(location), "outside its own folder");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../w", folder.join("link")).unwrap();
        assert_fails(open("link"), "outside its own folder");
    }
    assert_fails(open("short"), "ends too early");
    assert_fails(open("data"), "no ordinary file");
    assert_fails(open("absent.data"), "absent.data");
    assert_fails(Model::from_bytes(&graph("data/w")), "opened by its path");
}

#[test]
fn a_graph_that_mixes_its_batch_is_refused() {
    for batch in [0, 5] {
        let mean = Graph::declaring(1, &[batch, 1]).then("ReduceMean", "mean", &[]);
        for graph in [mean.clone(), mean.then("Sub", "centred", &["x"])] {
            assert_fails(Model::from_bytes(&graph.bytes()), "depend on the rest of its batch");
        }
    }
    let graph = Graph::declaring(1, &[5, 2]).weights("shape", &[3], &[5.0, 2.0, 1.0]).then(
        "Reshape",
        "column",
        &["shape"],
    );
    assert_eq!(graph.model().output_shape(), [2, 1]);
}

#[test]
fn integers_must_become_floats_before_any_arithmetic() {
    let graph =
        Graph::declaring(7, &[0, 2]).weights("four", &[1], &[4.0]).then("Flatten", "flat", &[]);
    assert_fails(
        Model::from_bytes(&graph.clone().then("Div", "ratio", &["four"]).bytes()),
        "cast them to floats first",
    );
    let model = graph.then("CastLike", "real", &["four"]).then("Div", "ratio", &["four"]).model();
    assert_eq!(model.run(&[1.0, 6.0]).unwrap(), [0.25, 1.5]);
}

#[test]
fn a_small_file_cannot_claim_all_memory_or_the_stack() {
    let claim = nested(7, nested(5, [varint(9 << 3 | 2), varint(1 << 60)].concat()));
    let nest = |graph: Vec<u8>, _| nested(1, nested(5, nested(6, graph)));
    for bytes in [claim, nested(7, (0..5000).fold(Vec::new(), nest))] {
        assert_fails(Model::from_bytes(&bytes), "it is cut short, damaged");
    }
}
