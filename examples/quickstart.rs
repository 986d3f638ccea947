//! A server finds how far a client's point is from each of its own, without seeing the point.
//!
//! The client keeps the secret key on the CPU. The server gets only the bytes of public keys and of
//! a ciphertext, and computes on a GPU if there is one. Its reply shows the distances and nothing
//! else, though a client that asks often enough can find the points from those.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use cyclotome::{Bfv, Ciphertext, Context, Device, EvaluationKeys, Params, PublicKey, SecretKey};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A point fills this many neighbouring slots, so one ciphertext holds all the points.
const DIMENSIONS: usize = 16;
const POINTS: usize = 512;
/// Adding rotations by these steps sums each run of 16 slots into its first.
const STEPS: [i64; 4] = [1, 2, 4, 8];
/// The statistical security with which a reply's noise is hidden.
const FLOOD_BITS: u32 = 40;

fn main() -> Result<()> {
    // A square and a mask are two products. Flooding takes log2 n + 5 bits beside its security.
    let intent = Params::<Bfv>::intent().depth(2).with_rotations().headroom(FLOOD_BITS + 20);
    // Coordinates are below 128, so a squared distance is below 2^18.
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
    let distances: Vec<i64> = slots.iter().copied().step_by(DIMENSIONS).take(POINTS).collect();
    assert_eq!(slots.iter().sum::<i64>(), distances.iter().sum(), "the other slots are zero");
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
        // The other slots hold partial sums, and the noise tells of the points too.
        let distances =
            evaluator.keep_slots(&sums, (0..DIMENSIONS * POINTS).step_by(DIMENSIONS))?;
        let flooded = public_key.rerandomize_with_flooding(&distances, FLOOD_BITS)?;
        let reply = evaluator.compact(&flooded)?.to_bytes()?;
        println!("server: replying with {} kB", reply.len() / 1000);
        replies.send(reply)?;
    }
    Ok(())
}
