//! A server finds how far a client's point is from each of its own, without seeing the point.
//!
//! The client keeps the secret key on the CPU. The server gets only the bytes of public keys and of
//! a ciphertext, and computes on a GPU if there is one.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use cyclotome::{Bfv, Ciphertext, Context, Device, EvaluationKeys, Params, PublicKey, SecretKey};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A point fills this many neighbouring slots, so one ciphertext holds all the points.
const DIMENSIONS: usize = 16;
const POINTS: usize = 512;
/// Adding rotations by these steps sums each run of 16 slots into its first.
const STEPS: [i64; 4] = [1, 2, 4, 8];

fn main() -> Result<()> {
    // Coordinates are below 128, so a squared distance is below 2^18. Its sum takes 4 bits of budget.
    let intent = Params::<Bfv>::intent().depth(1).with_rotations().headroom(4);
    let params = intent.largest_value(1 << 18).slots(DIMENSIONS * POINTS).choose()?;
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
    requests: Sender<Vec<u8>>,
    replies: Receiver<Vec<u8>>,
) -> Result<Vec<i64>> {
    let context = Context::new(params, &Device::cpu())?;
    let owner = context.key_holder(&SecretKey::generate(params)?)?;
    let mut request = Vec::new();
    owner
        .evaluation_keys()
        .relinearization()
        .rotations(STEPS)
        .generate()?
        .write_to(&mut request)?;
    owner.public_key()?.write_to(&mut request)?;
    owner.encrypt(&context.encode(&query.repeat(POINTS))?)?.write_to(&mut request)?;
    println!("client: sending keys and an encrypted point, {} kB", request.len() / 1000);
    requests.send(request)?;

    let reply = Ciphertext::from_bytes(&context, &replies.recv()?)?;
    let slots = owner.decrypt(&reply)?.decode_signed()?;
    let distances: Vec<i64> = slots.into_iter().step_by(DIMENSIONS).collect();
    let nearest = (0..POINTS).min_by_key(|&index| distances[index]).expect("there are points");
    println!("client: point {nearest} is nearest, at squared distance {}", distances[nearest]);
    Ok(distances)
}

fn server(
    params: &Params<Bfv>,
    points: &[i64],
    requests: Receiver<Vec<u8>>,
    replies: Sender<Vec<u8>>,
) -> Result<()> {
    let device = cyclotome::open("auto")?;
    println!("server: computing on {device}");
    let context = Context::new(params, &device)?;
    let points = context.encode(points)?;

    for request in requests {
        let mut request = &request[..];
        let evaluator = context.evaluator(&EvaluationKeys::read_from(&context, &mut request)?)?;
        let public_key = PublicKey::read_from(&context, &mut request)?;
        let query = Ciphertext::read_from(&context, &mut request)?;

        let differences = evaluator.sub_plain(&query, &points)?;
        let mut sums = evaluator.square(&differences)?;
        for step in STEPS {
            sums = evaluator.add(&sums, &evaluator.rotate_rows(&sums, step)?)?;
        }
        // The other slots hold partial sums: this hides the query, not the server's points.
        let reply = public_key.rerandomize(&evaluator.compact(&sums)?)?.to_bytes()?;
        println!("server: replying with {} kB", reply.len() / 1000);
        replies.send(reply)?;
    }
    Ok(())
}
