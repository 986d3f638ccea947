//! Plans, schemas and messages as version 1 stores them. The files in `data` are never made again.

use cyclotome::{Device, SecretKey};
use cyclotome_networks::{Client, Compiler, Model, Plan, QueryId, Schema, Server};
use serde_json::{Value, json};

use crate::graph::Graph;
use crate::{assert_fails, largest_difference, noise};

const PLAN: &[u8] = include_bytes!("../data/plan.json");
const SCHEMA: &[u8] = include_bytes!("../data/schema.json");

fn model() -> Model {
    Graph::taking(&[2]).weights("w", &[2, 1], &[3.0, 1.0]).then("MatMul", "dense", &["w"]).model()
}

#[test]
fn version_1_still_works() {
    let (plan, schema, device) =
        (Plan::from_json(PLAN).unwrap(), Schema::from_json(SCHEMA).unwrap(), Device::cpu());
    assert_eq!((plan.to_json().as_bytes(), plan.schema().to_json().as_bytes()), (PLAN, SCHEMA));
    let secret = SecretKey::from_bytes(schema.params(), include_bytes!("../data/secret")).unwrap();
    let (client, server) = (
        Client::new(&schema, &secret, &device).unwrap(),
        Server::new(&model(), &plan, &device).unwrap(),
    );
    let (query, mut reply) = (&include_bytes!("../data/query")[..], Vec::new());
    server
        .evaluate(
            &server.read_keys(&include_bytes!("../data/keys")[..]).unwrap(),
            query,
            &mut reply,
        )
        .unwrap();
    for reply in [&reply[..], include_bytes!("../data/reply")] {
        let found = client.decrypt(QueryId::of_query(&schema, query).unwrap(), reply).unwrap();
        assert!(
            largest_difference(
                &Vec::from_iter(found.into_iter().flat_map(Option::unwrap)),
                &[2.5, -3.25]
            ) < 0.01
        );
    }
}

#[test]
fn a_schema_survives_an_editor() {
    let pretty =
        serde_json::to_string_pretty(&serde_json::from_slice::<Value>(SCHEMA).unwrap()).unwrap();
    let text = format!("\u{feff}{}", pretty.replace('\n', "\r\n"));
    for bytes in
        [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        assert_eq!(Schema::from_json(&bytes).unwrap().to_json().as_bytes(), SCHEMA);
    }
}

#[test]
fn a_client_refuses_a_schema_that_would_harm_it() {
    let with = |field: &str, value: Value| {
        let mut schema: Value = serde_json::from_slice(SCHEMA).unwrap();
        schema[field] = value;
        Schema::from_json(schema.to_string().as_bytes())
    };
    let insecure = Compiler::new().insecure_degree(64).compile(&model(), &noise(8, 1)).unwrap();
    assert_fails(Schema::from_json(insecure.schema().to_json().as_bytes()), "security");
    assert_fails(with("version", json!(2)), "needs a later release");
    assert_fails(Schema::from_json(PLAN), "its format is \"cyclotome-networks-plan\"");
    assert_fails(with("input_shape", json!([1u64 << 63, 2])), "input_positions");
    for (field, value) in [
        ("lanes", json!(0)),
        ("lanes", json!(1 << 20)),
        ("input_level", json!(9)),
        ("input_spans", json!([[0, 0], [0, 1]])),
        ("input_spans", json!([])),
        ("output_spans", json!([[0, -1]])),
        ("input_positions", json!([0, 4_000_000_000u32])),
        ("input_positions", json!([1, 1])),
        ("output_positions", json!([])),
        ("feature_names", json!(["a"])),
        ("rotations", json!([[0, 1]])),
        ("rotations", json!([[1, 9]])),
        ("rotations", json!(vec![[1, 2]; 100_000])),
    ] {
        assert_fails(with(field, value), field);
    }
}

#[test]
fn a_changed_plan_is_refused() {
    let mut plan: Value = serde_json::from_slice(PLAN).unwrap();
    assert!(Plan::from_json(plan.to_string().as_bytes()).is_ok());
    plan["private"]["stages"][1]["scaling"]["bound"] = json!(9.0);
    assert_fails(Plan::from_json(plan.to_string().as_bytes()), "its checksum does not match");
}
