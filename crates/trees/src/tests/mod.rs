//! Both parties on the CPU, with models that are grown at random.

mod answers;
mod margins;
mod messages;
mod packed;
mod replies;
mod schemas;
mod stored;

use cyclotome_core::{Device, SecretKey};
use fastrand::Rng;

use crate::model::{Cut, Node, Output, Test};
use crate::{Answers, Client, Error, Keys, Link, Model, Prediction, Schema, Server, Task};

const FEATURES: usize = 6;

#[derive(Clone, Copy)]
struct Shape {
    outputs: usize,
    trees: usize,
    depth: usize,
    /// The chance that a split's second child is as deep as its first.
    fullness: f64,
    largest_leaf: f32,
}

const SMALL: Shape = Shape { outputs: 2, trees: 2, depth: 2, fullness: 1.0, largest_leaf: 1.0 };

impl Shape {
    fn grow(self, seed: u64) -> Model {
        let random = &mut Rng::with_seed(seed);
        let output = |_| Output {
            base: ((random.f32() - 0.5) * self.largest_leaf).into(),
            trees: (0..self.trees).map(|_| self.node(random, self.depth)).collect(),
            later_trees: Vec::new(),
        };
        let outputs = (0..self.outputs).map(output).collect();
        let task = if self.outputs == 1 { Task::Regression } else { Task::MultiClass };
        let (feature_names, categories) = Default::default();
        Model {
            task,
            link: Link::Identity,
            feature_count: FEATURES,
            feature_names,
            categories,
            outputs,
        }
    }

    fn node(self, random: &mut Rng, depth: usize) -> Node {
        if depth == 0 {
            return Node::Leaf((2.0 * random.f32() - 1.0) * self.largest_leaf);
        }
        let other = if random.f64() < self.fullness { depth - 1 } else { 0 };
        let mut children = [depth - 1, other].map(|depth| Box::new(self.node(random, depth)));
        random.shuffle(&mut children);
        let ([left, right], feature) = (children, random.usize(..FEATURES));
        let cut = Cut { feature, test: Test::Below(value(random)), missing_left: random.bool() };
        Node::Split { cut, left, right }
    }
}

/// So few that rows often lie on a threshold.
fn value(random: &mut Rng) -> f32 {
    f32::from(random.i8(-4..=4)) / 10.0
}

fn rows(count: usize) -> Vec<Vec<f32>> {
    let mut random = Rng::with_seed(count as u64);
    let mut cell = |_| if random.u8(..10) == 0 { f32::NAN } else { value(&mut random) };
    (0..count).map(|_| (0..FEATURES).map(&mut cell).collect()).collect()
}

fn only_nan_is_missing() -> Answers {
    Answers { missing: Some(f32::NAN), ..Answers::default() }
}

struct Parties {
    model: Model,
    schema: Schema,
    client: Client,
    server: Server,
    keys: Keys,
}

impl Parties {
    fn new(model: Model) -> Self {
        Self::under(Schema::with_answers(&model, &only_nan_is_missing()).unwrap(), model)
    }

    fn under(schema: Schema, model: Model) -> Self {
        Self::sharing(&Schema::from_json(schema.to_json().as_bytes()).unwrap(), schema, model)
    }

    fn sharing(published: &Schema, schema: Schema, model: Model) -> Self {
        let secret = SecretKey::generate(published.params()).unwrap();
        let client = Client::new(published, &secret, &Device::cpu()).unwrap();
        let server = Server::new(&model, &schema, &Device::cpu()).unwrap();
        let keys = server.read_keys(&written(|keys| client.write_keys(keys))[..]).unwrap();
        Self { model, schema, client, server, keys }
    }

    fn query(&self, rows: &[Vec<f32>]) -> Vec<u8> {
        written(|query| self.client.encrypt(rows, query))
    }

    fn reply(&self, query: &[u8]) -> Result<Vec<u8>, Error> {
        let mut reply = Vec::new();
        self.server.evaluate(&self.keys, query, &mut reply).map(|()| reply)
    }

    fn open(&self, reply: &[u8]) -> Result<Vec<Prediction>, Error> {
        self.client.decrypt(reply)?.collect()
    }

    /// The margins of `count` rows must be those in the clear, within `tolerance`.
    fn check(&self, count: usize, tolerance: f64) {
        let rows = rows(count);
        let predictions = self.open(&self.reply(&self.query(&rows)).unwrap()).unwrap();
        assert_eq!(predictions.len(), count);
        for (row, found) in rows.iter().zip(predictions) {
            let expected = self.model.margins(row).unwrap();
            assert_eq!(found.margins.len(), expected.len());
            let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance;
            assert!(found.margins.iter().zip(&expected).all(is_close), "{found:?}, {expected:?}");
            assert_eq!(found.class, self.model.task.class(&found.margins));
        }
    }
}

fn written<T>(write: impl FnOnce(&mut Vec<u8>) -> Result<T, Error>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    bytes
}

#[track_caller]
fn refused<T>(outcome: Result<T, Error>, cause: &str) {
    let message = outcome.err().expect(cause).to_string();
    assert!(message.contains(cause), "{message}");
}
