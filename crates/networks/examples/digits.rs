//! A client has handwritten digits read by a server's convolutional network, and shows it no pixel.
//!
//! The digits are from MNIST: see crates/workloads/data/README.md.

use std::time::Instant;

use cyclotome::SecretKey;
use cyclotome_networks::{Array, Client, Compiler, Model, Schema, Server};

const MODEL: &[u8] = include_bytes!("../../workloads/data/digits/model.onnx");
const CALIBRATION: &[u8] = include_bytes!("../../workloads/data/digits/calibration.npy");
const SAMPLES: &[u8] = include_bytes!("../../workloads/data/digits/samples.npy");
const ONNXRUNTIME: &[u8] = include_bytes!("../../workloads/data/digits/expected.npy");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = cyclotome::open("auto")?;
    println!("device: {device}\n\n{:34}{:>10}{:>12}", "stage", "ms", "bytes sent");
    let mut clock = Instant::now();
    let mut stage = |name: &str, sent: &[u8]| {
        println!("{name:34}{:10.1}{:12}", clock.elapsed().as_secs_f64() * 1e3, sent.len());
        clock = Instant::now();
    };

    let model = Model::from_bytes(MODEL)?;
    let calibration = Array::read_npy(CALIBRATION)?.into_inputs(model.input_shape())?;
    let plan = Compiler::new().compile(&model, &calibration)?;
    let (server, published) = (Server::new(&model, &plan, &device)?, plan.schema().to_json());
    stage("server compiles the model", published.as_bytes());

    let schema = Schema::from_json(published.as_bytes())?;
    let client = Client::new(&schema, &SecretKey::generate(schema.params())?, &device)?;
    let (mut keys, mut query, mut reply) = (Vec::new(), Vec::new(), Vec::new());
    client.write_keys(&mut keys)?;
    stage("client makes its keys, once", &keys);

    let keys = server.read_keys(&keys[..])?;
    stage("server loads them", &[]);

    let id = client
        .encrypt(&Array::read_npy(SAMPLES)?.into_inputs(schema.input_shape())?, &mut query)?;
    stage("client encrypts the digits", &query);

    server.evaluate(&keys, &query[..], &mut reply)?;
    stage("server encodes weights, evaluates", &reply);

    let outputs = client.decrypt(id, &reply[..])?;
    stage("client decrypts the logits", &[]);

    let class =
        |logits: &[f32]| (0..10).max_by(|&a, &b| logits[a].total_cmp(&logits[b])).unwrap_or(0);
    let expected = Array::read_npy(ONNXRUNTIME)?;
    assert_eq!(outputs.len(), expected.shape()[0]);
    println!();
    for (found, expected) in outputs.into_iter().zip(expected.values().chunks(10)) {
        let found = found.ok_or("a digit drove a layer out of its range")?;
        let worst = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        println!("a {}, with every logit within {worst:.2} of onnxruntime's", class(&found));
        assert!(class(&found) == class(expected) && worst < 0.5);
    }
    Ok(())
}
