//! Networks through the public API, at degrees that have no security.

mod arrays;
mod compiling;
mod graph;
mod guard;
mod importing;
mod messages;
mod operators;
mod stored;

use std::fmt::Display;

use cyclotome::SecretKey;
use cyclotome_networks::{Client, Compiler, Error, Keys, Model, Plan, Server};

/// Both sides, on the last device in `CYCLOTOME_TEST_DEVICE`, or else the CPU.
struct Parties {
    plan: Plan,
    secret: SecretKey<cyclotome::Ckks>,
    client: Client,
    server: Server,
    keys: Keys,
}

impl Parties {
    fn new(model: &Model, calibration: &[f32], degree: usize) -> Self {
        Self::under(
            model,
            Compiler::new().insecure_degree(degree).compile(model, calibration).unwrap(),
        )
    }

    fn under(model: &Model, plan: Plan) -> Self {
        let names = std::env::var("CYCLOTOME_TEST_DEVICE").unwrap_or("cpu".into());
        let device = cyclotome::open(names.rsplit(',').next().unwrap()).unwrap();
        let secret = SecretKey::generate(plan.schema().params()).unwrap();
        let (client, mut keys) =
            (Client::new(plan.schema(), &secret, &device).unwrap(), Vec::new());
        client.write_keys(&mut keys).unwrap();
        let server = Server::new(model, &plan, &device).unwrap();
        Self { keys: server.read_keys(&keys[..]).unwrap(), plan, secret, client, server }
    }

    fn reply_to(&self, query: &[u8]) -> Result<Vec<u8>, Error> {
        let mut reply = Vec::new();
        self.server.evaluate(&self.keys, query, &mut reply).map(|()| reply)
    }

    /// From one query.
    fn outputs(&self, inputs: &[f32]) -> Vec<Option<Vec<f32>>> {
        let mut query = Vec::new();
        let id = self.client.encrypt(inputs, &mut query).unwrap();
        self.client.decrypt(id, &self.reply_to(&query).unwrap()[..]).unwrap()
    }
}

/// Numbers from -1 to 1.
fn noise(len: usize, seed: u64) -> Vec<f32> {
    let next = |state: &u64| {
        Some(state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407))
    };
    std::iter::successors(Some(seed), next)
        .skip(2)
        .take(len)
        .map(|it| (it >> 32) as i32 as f32 / 2f32.powi(31))
        .collect()
}

fn largest_difference(found: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(found.len(), expected.len());
    found.iter().zip(expected).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T, impl Display>, cause: &str) {
    let message = outcome.err().map(|error| error.to_string());
    assert!(message.as_ref().is_some_and(|it| it.contains(cause)), "{message:?} lacks {cause:?}");
}
