//! A server finds how far a client's point is from each of its own, without seeing the point.
//!
//! The client keeps the secret key on the CPU. The server gets only evaluation keys and a
//! ciphertext, and computes on a GPU if there is one.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use cyclotome::{Bfv, Ciphertext, Context, Device, EvaluationKeys, Params, SecretKey};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A point fills this many neighbouring slots, so one ciphertext holds all the points.
const DIMENSIONS: usize = 16;
const POINTS: usize = 512;
/// Adding rotations by these steps sums each run of 16 slots into its first.
const STEPS: [i64; 4] = [1, 2, 4, 8];

struct Request {
    keys: EvaluationKeys<Bfv>,
    query: Ciphertext<Bfv>,
}

fn main() -> Result<()> {
    // Coordinates are below 128, so a squared distance is below 2^18 and fits the plain modulus.
    let params = Params::<Bfv>::builder().degree(DIMENSIONS * POINTS).plain_bits(20).build()?;
    let points: Vec<i64> = (0..DIMENSIONS * POINTS).map(|i| (i * i % 8191 % 128) as i64).collect();
    let query = [12, 99, 45, 3, 127, 64, 18, 77, 50, 31, 8, 110, 92, 26, 71, 40];

    let (request_sender, requests) = mpsc::channel();
    let (reply_sender, replies) = mpsc::channel();
    let distances = thread::scope(|scope| {
        let server = scope.spawn(|| server(&params, &points, requests, reply_sender));
        let distances = client(&params, &query, request_sender, replies);
        server.join().expect("the server panicked").and(distances)
    })?;

    let distance = |point: &[i64]| point.iter().zip(query).map(|(p, q)| (p - q).pow(2)).sum();
    let expected: Vec<i64> = points.chunks(DIMENSIONS).map(distance).collect();
    assert_eq!(distances, expected);
    println!("all {POINTS} squared distances match plain arithmetic");
    Ok(())
}

/// Returns the squared distance from `query` to each of the server's points.
fn client(
    params: &Params<Bfv>,
    query: &[i64; DIMENSIONS],
    requests: Sender<Request>,
    replies: Receiver<Ciphertext<Bfv>>,
) -> Result<Vec<i64>> {
    let context = Context::new(params, &Device::cpu())?;
    let owner = context.key_holder(&SecretKey::generate(params)?)?;
    let keys = owner.evaluation_keys().relinearization().rotations(STEPS).generate()?;
    let query = owner.encrypt(&context.encode(&query.repeat(POINTS))?)?;
    println!(
        "client: sending an encrypted point; noise budget {} bits",
        owner.noise_budget(&query)?
    );
    requests.send(Request { keys, query })?;

    let reply = replies.recv()?.to_context(&context)?;
    let slots = owner.decrypt(&reply)?.decode_signed()?;
    let distances: Vec<i64> = slots.into_iter().step_by(DIMENSIONS).collect();
    let nearest = (0..POINTS).min_by_key(|&index| distances[index]).expect("there are points");
    println!(
        "client: point {nearest} is nearest, at squared distance {}; noise budget {} bits",
        distances[nearest],
        owner.noise_budget(&reply)?
    );
    Ok(distances)
}

fn server(
    params: &Params<Bfv>,
    points: &[i64],
    requests: Receiver<Request>,
    replies: Sender<Ciphertext<Bfv>>,
) -> Result<()> {
    let device = cyclotome::open("auto")?;
    println!("server: computing on {device}");
    let context = Context::new(params, &device)?;
    let points = context.encode(points)?;

    for Request { keys, query } in requests {
        let evaluator = context.evaluator(&keys.to_context(&context)?)?;
        let differences = evaluator.sub_plain(&query.to_context(&context)?, &points)?;
        let mut sums = evaluator.square(&differences)?;
        for step in STEPS {
            sums = evaluator.add(&sums, &evaluator.rotate_rows(&sums, step)?)?;
        }
        // The other slots hold partial sums: this hides the query, not the server's points.
        replies.send(evaluator.mod_switch_to(&sums, 0)?)?;
    }
    Ok(())
}
