//! The server's side of the tumour model, from a query's bytes to the reply's.

use std::io::Cursor;

use cyclotome::SecretKey;
use cyclotome_numbers::{Features, Table};
use cyclotome_trees::{Client, Model, Schema, Server};

use super::{Case, Devices, Mode, Workload};
use crate::failure::{About, Result, expect_all};

const MODEL: &[u8] = include_bytes!("../../data/tumour-genes/model.json");
const SAMPLES: &[u8] = include_bytes!("../../data/tumour-genes/samples.csv");

pub(super) fn cases(devices: &Devices) -> [Case; 2] {
    [83, 8192].map(|rows| {
        let (subject, devices) = (format!("trees/tumour/{rows}_rows"), devices.clone());
        Case::new(&subject, Mode::Total, rows, move || prepare(&devices, rows))
    })
}

fn prepare(devices: &Devices, rows: usize) -> Result<Workload> {
    let model = Model::from_json(MODEL)?;
    let (schema, rows) = (Schema::new(&model)?, patients(&model, rows)?);
    let client = Client::new(&schema, &SecretKey::generate(schema.params())?, &devices.reference)?;
    let (mut keys, mut query) = (Vec::new(), Vec::new());
    client.write_keys(&mut keys)?;
    client.encrypt(&rows, &mut query)?;
    let server = Server::new(&model, &schema, &devices.timed)?;
    let keys = server.read_keys(&keys[..])?;
    let answer = move || {
        let mut reply = Vec::new();
        server.evaluate(&keys, &query[..], &mut reply).map(|()| reply)
    };

    let mut found = Vec::new();
    for prediction in client.decrypt(&answer()?[..])? {
        found.extend(prediction?.margins);
    }
    let expected: Vec<_> = rows.iter().filter_map(|row| model.margins(row)).flatten().collect();
    expect_all(&found, &expected, |a, b| (a - b).abs() < 1e-3)
        .about("the reply decrypts wrongly")?;
    Ok(Workload::new(answer))
}

/// The real rows, and then rows that take each gene from another of them.
fn patients(model: &Model, count: usize) -> Result<Vec<Vec<f32>>> {
    let features = Features::named(model.feature_names());
    let real = Table::open(Cursor::new(SAMPLES), &features, None, None)?;
    let real = real.collect::<cyclotome_numbers::Result<Vec<_>>>()?;
    let value = |row: usize, gene: usize| real[(row + row / real.len() * gene) % real.len()][gene];
    let row = |row| (0..model.feature_count()).map(|gene| value(row, gene)).collect();
    Ok((0..count).map(row).collect())
}
