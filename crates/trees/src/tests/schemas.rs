use cyclotome_core::{Bfv, Device, Params};
use serde_json::{Value, json};

use super::{Parties, SMALL, Shape, only_nan_is_missing, refused, rows};
use crate::model::Node;
use crate::{Link, Model, Schema, Server, Task};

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
        ("/version", json!(3), "version 3, which needs a newer release"),
        ("/version", json!(1), "fields of a later version"),
        ("/link", json!("probit"), "no known `link`"),
        ("/cuts/0/below", json!(null), "either a threshold or ascending codes"),
        ("/version", json!("1"), "no known version"),
        ("/task", json!("ranking"), "\"ranking\" is unknown"),
        ("/task", json!("binary"), "`outputs` does not fit"),
        ("/outputs", json!(0), "`outputs` does not fit"),
        ("/outputs", json!(1 << 17), "`outputs` does not fit"),
        ("/feature_count", json!(1 << 25), "`feature_count`"),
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
fn a_schema_cannot_ask_for_absurd_keys_or_blocks() {
    let good: Value = serde_json::from_str(&published(&SMALL.grow(3))).unwrap();
    let with = |degree: usize, primes: usize, cuts: usize| {
        let params = Params::<Bfv>::builder().degree(degree).plain_bits(20);
        let (params, mut schema) =
            (params.prime_bits(vec![50; primes]).build().unwrap(), good.clone());
        let cut = |at: usize| json!({"feature": 0, "below": at.to_string(), "or_missing": true});
        schema["cuts"] = (0..cuts).map(cut).collect();
        (schema["degree"], schema["block_rows"]) = (degree.into(), degree.into());
        (schema["primes"], schema["plain_modulus"]) =
            (params.primes().into(), params.plain_modulus().into());
        Schema::from_json(schema.to_string().as_bytes())
    };
    with(8192, 4, 2000).unwrap();
    refused(with(8192, 4, 3000), "`block_rows`");
    refused(with(65536, 34, 2), "larger than any model needs");
}

#[test]
fn the_largest_parameters_have_keys_that_a_client_accepts() {
    let shape = Shape { trees: 40, depth: 32, fullness: 0.0, largest_leaf: 1e30, ..SMALL };
    let mut schema: Value = serde_json::from_str(&published(&shape.grow(7))).unwrap();
    let cut = |at: usize| json!({"feature": 0, "below": at.to_string(), "or_missing": true});
    schema["packing"] = Value::Null;
    (schema["cuts"], schema["block_rows"]) = ((0..40_000).map(cut).collect(), 1.into());
    Schema::from_json(schema.to_string().as_bytes()).unwrap();
}

#[test]
fn a_model_that_does_not_fit_its_schema_is_refused() {
    let model = SMALL.grow(4);
    let schema = Schema::new(&model).unwrap();
    for (other, cause) in [
        (Model { task: Task::Regression, ..model.clone() }, "another task"),
        (Model { link: Link::Log, ..model.clone() }, "another objective"),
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
fn a_model_that_is_too_deep_for_its_schema_is_refused_without_a_figure() {
    let model = Shape { outputs: 1, trees: 40, depth: 1, ..SMALL }.grow(8);
    let (schema, mut deep) =
        (Schema::with_answers(&model, &only_nan_is_missing()).unwrap(), model.clone());
    let graft = |below: Node, stump: &Node| match stump.clone() {
        Node::Split { cut, left, .. } => Node::Split { cut, left, right: below.into() },
        leaf => leaf,
    };
    deep.outputs[0].trees = vec![model.outputs[0].trees[..8].iter().fold(Node::Leaf(1.0), graft)];
    let parties = Parties::under(schema, deep);
    refused(parties.reply(&parties.query(&rows(1))), "it makes too much noise on this query");
}

#[test]
fn huge_margins_beside_small_leaves_are_refused() {
    let mut model = Shape { largest_leaf: 1e30, ..SMALL }.grow(6);
    model.outputs[0].trees.push(Node::Leaf(0.1));
    refused(Schema::new(&model), "rescaled target");
}

#[test]
fn a_model_whose_keys_no_client_would_accept_is_refused() {
    let shape = Shape { outputs: 1, trees: 300, depth: 64, fullness: 0.0, largest_leaf: 1e10 };
    refused(Schema::new(&shape.grow(9)), "over 2 GiB");
}
