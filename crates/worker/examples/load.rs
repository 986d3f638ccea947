//! Keeps the workers of a queue busy, and prints the jobs that they finish in a second.
//!
//! A job is one BFV ciphertext in and one out, with some products and rotations between. Every
//! result is held against local evaluation.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use clap::Parser;
use cyclotome::{Bfv, Ciphertext, Context, Device, Evaluator, Params, SecretKey};
use cyclotome_worker::{Client, Settings};
use tokio::task::JoinSet;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
struct Arguments {
    #[arg(long)]
    server: String,
    #[arg(long)]
    tenant: String,
    #[arg(long, default_value_t = 16384)]
    degree: usize,
    /// The steps in a job: each is a rotation, a product and a sum
    #[arg(long, default_value_t = 1)]
    products: usize,
    /// The jobs that are under way at once
    #[arg(long, default_value_t = 32)]
    parallel: usize,
    /// How long to count, after a third as long to warm up
    #[arg(long, default_value_t = 6)]
    seconds: u16,
}

fn circuit(
    evaluator: &Evaluator<Bfv>,
    x: &Ciphertext<Bfv>,
    products: usize,
) -> cyclotome::Result<Ciphertext<Bfv>> {
    let (mut sum, mut rotated) = (x.clone(), x.clone());
    for _ in 0..products {
        rotated = evaluator.rotate_rows(&rotated, 1)?;
        sum = evaluator.add(&sum, &evaluator.multiply(x, &rotated)?)?;
    }
    Ok(sum)
}

#[tokio::main]
async fn main() -> Outcome {
    let Arguments { server, tenant, degree, products, parallel, seconds } = Arguments::parse();
    let params = Params::<Bfv>::builder().degree(degree).plain_bits(20).build()?;
    let context = Context::new(&params, &Device::cpu())?;
    let owner = context.key_holder(&SecretKey::generate(&params)?)?;
    let program =
        context.record(1, |evaluator, x| Ok(vec![circuit(evaluator, &x[0], products)?]))?;
    let keys = owner.evaluation_keys().for_program(&program).generate()?;
    let x = owner.encrypt(&context.encode(&[1, 2, 3])?)?;
    let y = circuit(&context.evaluator(&keys)?, &x, products)?;
    let (bytes, expected) = (x.to_bytes()?.len() + y.to_bytes()?.len(), Arc::new(y.to_words()?));

    let settings = Settings::new(server);
    let first = Client::connect(&settings, &tenant).await?;
    let stored = (first.store_program(&program).await?, first.store_keys(&keys).await?);
    let (finished, mut tasks) = (Arc::new(AtomicUsize::new(0)), JoinSet::<Outcome>::new());
    let (counted, warm_up) =
        (Duration::from_secs(seconds.into()), Duration::from_secs(seconds.into()) / 3);
    let end = Instant::now() + warm_up + counted;
    for _ in 0..parallel {
        let client = Client::connect(&settings, &tenant).await?;
        let ((program, keys), x, expected) = (stored.clone(), x.clone(), expected.clone());
        let finished = finished.clone();
        tasks.spawn(async move {
            while Instant::now() < end {
                let job = client.submit(&program, &keys, [&x]).await?;
                if client.wait(&job, x.context()).await?[0].to_words()? != *expected {
                    return Err("a result differs from local evaluation".into());
                }
                client.remove(&job).await?;
                if (end - counted..end).contains(&Instant::now()) {
                    finished.fetch_add(1, Ordering::Relaxed);
                }
            }
            Ok(())
        });
    }
    tokio::time::sleep_until((end - counted).into()).await;
    println!("ready: counting for {seconds} s");
    tasks.join_all().await.into_iter().collect::<Outcome>()?;
    let rate = finished.load(Ordering::Relaxed) as f64 / counted.as_secs_f64();
    println!("{bytes} bytes a job, {rate:.1} jobs a second");
    Ok(())
}
