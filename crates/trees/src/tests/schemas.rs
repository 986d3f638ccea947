use cyclotome_core::{Bfv, Device, Params};
use serde_json::{Value, json};

use super::{SMALL, Shape, refused};
use crate::model::Node;
use crate::{Model, Schema, Server, Task};

fn published(model: &Model) -> String {
    Schema::new(model).unwrap().to_json()
}

#[test]
fn the_order_of_trees_their_classes_and_the_leaves_leave_no_trace() {
    fn negate(node: &mut Node) {
        match node {
            Node::Leaf(value) => *value = -*value,
            Node::Split { left, right, .. } => [left, right].into_iter().for_each(|it| negate(it)),
        }
    }
    let model = Shape { trees: 5, ..SMALL }.grow(1);
    let mut other = model.clone();
    other.outputs.reverse();
    other.outputs[0].trees.reverse();
    other.outputs[1].trees.iter_mut().for_each(negate);
    assert_eq!(published(&model), published(&other));
    assert_ne!(published(&model), published(&SMALL.grow(2)));
}

#[test]
fn a_schema_with_a_bad_field_is_refused() {
    let good: Value = serde_json::from_str(&published(&SMALL.grow(3))).unwrap();
    let weak = Params::<Bfv>::builder().degree(8192).plain_bits(20).prime_bits([60; 4]);
    let weak = weak.allow_insecure().build().unwrap();
    for (place, value, cause) in [
        ("/format", json!("xgboost"), "JSON of another kind"),
        ("/version", json!(2), "version 2, which needs a newer release"),
        ("/version", json!("1"), "no known version"),
        ("/task", json!("ranking"), "\"ranking\" is unknown"),
        ("/task", json!("binary"), "`outputs` does not fit"),
        ("/outputs", json!(0), "`outputs` does not fit"),
        ("/scale_bits", json!(2000), "`scale_bits`"),
        ("/block_rows", json!(0), "`block_rows`"),
        ("/block_rows", json!(1 << 20), "`block_rows`"),
        ("/degree", json!(1000), "not a valid schema"),
        ("/plain_modulus", json!(1 << 20), "no slots"),
        ("/primes", json!(weak.primes()), "below 128-bit security"),
        ("/feature_names", json!(["one"]), "only some of its features"),
        ("/cuts/0/feature", json!(6), "a feature that it lacks"),
        ("/cuts/0/below", json!("NaN"), "is no number"),
        ("/cuts/0", good["cuts"][1].clone(), "do not ascend"),
    ] {
        let mut bad = good.clone();
        *bad.pointer_mut(place).unwrap() = value;
        refused(Schema::from_json(bad.to_string().as_bytes()), cause);
    }
    refused(Schema::from_json(b"{\"format\": "), "not a valid schema");
}

#[test]
fn a_model_that_does_not_fit_its_schema_is_refused() {
    let model = SMALL.grow(4);
    let schema = Schema::new(&model).unwrap();
    for (other, cause) in [
        (Model { task: Task::Regression, ..model.clone() }, "another task"),
        (Model { feature_count: 7, ..model }, "other features"),
        (Shape { outputs: 3, ..SMALL }.grow(4), "another number of margins"),
        (SMALL.grow(5), "a cut point that the schema lacks"),
        (Shape { largest_leaf: 1e3, ..SMALL }.grow(4), "margins are too large"),
        (Shape { largest_leaf: 1e-9, ..SMALL }.grow(4), "a finer scale"),
    ] {
        refused(Server::new(&other, &schema, &Device::cpu()), cause);
    }
}

#[test]
fn margins_beyond_every_plain_modulus_are_refused() {
    refused(Schema::new(&Shape { largest_leaf: 1e30, ..SMALL }.grow(6)), "rescaled target");
}
