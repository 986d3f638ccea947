//! Outputs that do not give away the program's plaintexts.

use std::collections::HashSet;

use cyclotome::wire::{FormatError, Header};
use cyclotome::{Bfv, Bgv, Ciphertext, Ckks, Error, EvaluationKeys, IntegerScheme, Params, Scheme};
use cyclotome_worker::FailureKind::{Malformed, Missing, Refused};
use cyclotome_worker::{Client, Concealment};

use crate::by_hand::ByHand;
use crate::processes::{Server, until};
use crate::tenant::{Task, Tenant};

/// It has room to flood.
async fn roomy<S: IntegerScheme>(client: &Client) -> Tenant<S> {
    Tenant::new(client.clone(), Params::builder().degree(8192).plain_bits(17).build().unwrap())
        .await
}

fn encrypt<S: IntegerScheme>(tenant: &Tenant<S>, value: u64) -> Ciphertext<S> {
    tenant.owner.encrypt(&tenant.context.encode(&[value]).unwrap()).unwrap()
}

fn decrypt<S: IntegerScheme>(tenant: &Tenant<S>, x: &Ciphertext<S>) -> u64 {
    tenant.owner.decrypt(x).unwrap().decode().unwrap()[0]
}

/// x + 10 by a plaintext, after so many products that change nothing, and 7 x by a constant.
async fn secret_task<S: IntegerScheme>(tenant: &Tenant<S>, idle_products: usize) -> Task<S> {
    let plain = tenant.context.encode(&[10]).unwrap();
    let program = tenant.context.record(1, |it, x| {
        let mut sum = it.add_plain(&x[0], &plain)?;
        for _ in 0..idle_products {
            let product = it.multiply_plain(&x[0], &plain)?;
            sum = it.sub(&it.add(&sum, &product)?, &product)?;
        }
        Ok(vec![sum, it.multiply_constant(&x[0], 7)?])
    });
    tenant.store(program.unwrap()).await
}

/// The words of a replay are a known function of the input and the plaintexts, and `output` has
/// none of them.
fn assert_concealed<S: Scheme>(output: &Ciphertext<S>, replayed: &Ciphertext<S>) {
    let [new, old] = [output, replayed].map(|x| x.to_words().unwrap());
    assert!(new.iter().zip(old).all(|(&new, old)| new != old));
    assert!(!output.needs_rerandomization() && output.to_bytes().is_ok());
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn a_plain_job_keeps_its_words_and_its_outputs_cannot_be_forwarded() {
    let server = Server::start("--tenant acme").await;
    let _worker = server.worker("").await;
    let tenant = Tenant::small(server.client("acme").await).await;
    let (task, mut x) = (secret_task(&tenant, 0).await, encrypt(&tenant, 3));
    // The second job's input needs re-randomising too.
    for expected in [13, 23] {
        let job = tenant.submit(&task, &[x]).await;
        tenant.check(&job).await;
        let outputs = tenant.wait(&job.id).await.unwrap();
        for output in &outputs {
            let refusal = output.to_bytes().map(drop);
            assert!(matches!(refusal, Err(Error::Format(FormatError::RevealingCiphertext { .. }))));
        }
        x = outputs[0].clone();
        assert_eq!(decrypt(&tenant, &x), expected);
    }
}

async fn conceal_integers<S: IntegerScheme>(client: &Client) {
    let tenant = roomy::<S>(client).await;
    let (task, x) = (secret_task(&tenant, 0).await, encrypt(&tenant, 3));
    let (key, evaluator) =
        (tenant.store_public_key().await, tenant.context.evaluator(&tenant.keys).unwrap());
    let replayed = evaluator.replay(&task.program, [&x]).unwrap();
    for (concealment, is_flooded) in
        [(Concealment::rerandomize(&key), false), (Concealment::flood_bits(&key, 40), true)]
    {
        let outputs = tenant.wait(&tenant.conceal(&task, &concealment, &x).await).await.unwrap();
        assert_eq!(outputs.iter().map(|it| decrypt(&tenant, it)).collect::<Vec<_>>(), [13, 21]);
        for (output, replayed) in outputs.iter().zip(&replayed) {
            let compact = evaluator.compact(replayed).unwrap();
            assert!(compact.level() < replayed.level());
            let like = if is_flooded { &compact } else { replayed };
            assert_eq!(output.level(), like.level());
            assert_concealed(output, like);
            let budget = |x| tenant.owner.noise_budget(x).unwrap();
            assert!(budget(like) > 10 && (budget(output) <= 6) == is_flooded);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn bfv_and_bgv_outputs_are_rerandomized_or_flooded_and_compacted() {
    let server = Server::start("--tenant acme").await;
    let (_worker, client) = (server.worker("").await, server.client("acme").await);
    conceal_integers::<Bfv>(&client).await;
    conceal_integers::<Bgv>(&client).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn ckks_outputs_get_the_deviation_that_was_asked_for() {
    let server = Server::start("--tenant acme").await;
    let _worker = server.worker("").await;
    let params = Params::<Ckks>::builder().degree(8192).prime_bits([60, 40, 60]).build().unwrap();
    let tenant = Tenant::new(server.client("acme").await, params).await;
    let (context, key) = (&tenant.context, tenant.store_public_key().await);
    let x = tenant.owner.encrypt(&context.encode_scalar(0.5).unwrap()).unwrap();
    let sum = context.record(1, |it, x| Ok(vec![it.add_constant(&x[0], 0.25)?])).unwrap();
    let replayed = context.evaluator_without_keys().unwrap().replay(&sum, [&x]).unwrap();
    let sum = tenant.store(sum).await;

    let (rerandomize, flood) =
        (Concealment::rerandomize(&key), |it| Concealment::flood_deviation(&key, it));
    for (concealment, range) in [(&rerandomize, 0.0..1e-7), (&flood(1e-3), 0.9e-3..1.1e-3)] {
        let outputs = tenant.wait(&tenant.conceal(&sum, concealment, &x).await).await.unwrap();
        assert_concealed(&outputs[0], &replayed[0]);
        let values = tenant.owner.decrypt(&outputs[0]).unwrap().decode().unwrap();
        let squares = values.iter().map(|value| (value - 0.75).powi(2)).sum::<f64>();
        assert!(range.contains(&(squares / values.len() as f64).sqrt()));
    }

    // With one level left, only a flood hides the slots that this clears.
    let masked = context.record(1, |it, x| Ok(vec![it.keep_slots(&x[0], [0])?])).unwrap();
    let masked = tenant.store(masked).await;
    tenant.wait(&tenant.conceal(&masked, &flood(1e-3), &x).await).await.unwrap();
    for (task, concealment, kind, cause) in [
        (&masked, rerandomize, Refused, "cleared"),
        (&sum, flood(1e-12), Refused, "deviation"),
        (&sum, flood(f64::NAN), Malformed, "the job"),
    ] {
        let failure = tenant.failure(&tenant.conceal(task, &concealment, &x).await).await;
        assert!(failure.kind == kind && failure.message.contains(cause), "{cause}: {failure:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn joined_jobs_keep_their_own_key_mode_and_randomness() {
    let server = Server::start("--tenant acme").await;
    let client = server.client("acme").await;
    let mut tenants = [roomy::<Bfv>(&client).await, roomy(&client).await];
    // Without fingerprints, jobs under two secrets can share keys and a batch.
    for tenant in &mut tenants {
        tenant.keys = EvaluationKeys::empty(&tenant.context);
        tenant.stored_keys = client.store_keys(&tenant.keys).await.unwrap();
    }
    let mut sides = Vec::new();
    for (tenant, value) in tenants.iter().zip([3, 4]) {
        let x = encrypt(tenant, value);
        let x = Ciphertext::from_words(&tenant.context, x.level(), 2, (), &x.to_words().unwrap());
        let (task, key) = (secret_task(tenant, 32).await, tenant.store_public_key().await);
        sides.push((tenant, value, x.unwrap().assume_noise_budget(140), task, key));
    }
    let (mut plain, mut concealed, mut refused) = (Vec::new(), Vec::new(), Vec::new());
    for (tenant, value, x, task, key) in sides.iter().cycle().take(8) {
        plain.push((tenant, tenant.submit(task, std::slice::from_ref(x)).await));
        for (concealment, is_flooded) in
            [(Concealment::rerandomize(key), false), (Concealment::flood_bits(key, 40), true)]
        {
            concealed.push((
                tenant,
                value,
                is_flooded,
                tenant.conceal(task, &concealment, x).await,
            ));
        }
        refused.push(tenant.conceal(task, &Concealment::flood_bits(key, 200), x).await);
    }

    let worker = server.worker("").await;
    for (tenant, job) in &plain {
        tenant.check(job).await;
    }
    let mut seen = HashSet::new();
    for (tenant, &value, is_flooded, job) in concealed {
        let outputs = tenant.wait(&job).await.unwrap();
        for (output, expected) in outputs.iter().zip([value + 10, 7 * value]) {
            assert_eq!(decrypt(tenant, output), expected);
            assert_eq!(tenant.owner.noise_budget(output).unwrap() <= 6, is_flooded);
            assert!(seen.insert(output.to_words().unwrap()));
        }
    }
    assert_eq!(seen.len(), 32);
    for job in &refused {
        assert_eq!(tenants[0].failure(job).await.kind, Refused);
    }
    assert!(worker.count("joined") > 0);
    let loads = ["programs", "keys", "public-keys"].map(|it| format!("loaded name=\"{it}"));
    assert_eq!(loads.map(|it| worker.count(&it)), [1, 1, 2]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn outputs_that_cannot_be_concealed_are_withheld() {
    let server = Server::start("--tenant acme").await;
    let client = server.client("acme").await;
    let (tenant, stranger) = (roomy::<Bfv>(&client).await, roomy::<Bfv>(&client).await);
    let (context, x) = (&tenant.context, encrypt(&tenant, 3));
    let unknown = Ciphertext::from_words(context, x.level(), 2, (), &x.to_words().unwrap());
    let (task, unknown) = (secret_task(&tenant, 0).await, unknown.unwrap());
    let compact = context.record(1, |it, x| Ok(vec![it.compact(&x[0])?])).unwrap();
    let triple = context.record(1, |it, x| Ok(vec![it.square_no_relin(&x[0])?])).unwrap();
    let (compact, triple) = (tenant.store(compact).await, tenant.store(triple).await);
    let (key, foreign) = (tenant.store_public_key().await, stranger.store_public_key().await);
    let (flood, foreign) = (Concealment::flood_bits(&key, 40), Concealment::rerandomize(&foreign));

    let mut jobs = Vec::new();
    for (task, concealment, x, cause) in [
        (&task, &foreign, &x, "secret key"),
        (&task, &foreign, &unknown, "secret key"),
        (&triple, &Concealment::rerandomize(&key), &x, "polynomials"),
        (&triple, &flood, &x, "polynomials"),
        (&compact, &flood, &x, "flooding needs"),
        (&task, &flood, &unknown, "noise is unknown"),
    ] {
        jobs.push((tenant.conceal(task, concealment, x).await, Refused, cause));
    }

    // The client cannot write these.
    let by_hand = ByHand::new(&server).await;
    let good = String::from_utf8(by_hand.latest_job().await).unwrap();
    let own = &good.split(r#""public_key":""#).nth(1).unwrap()[..64];
    let zeroed = by_hand.put("public-keys", &zeroed_key(&tenant)).await;
    for (index, (from, to, kind, cause)) in [
        (own, &*zeroed, Refused, "look random"),
        (own, &*"0".repeat(64), Missing, "public-keys/"),
        ("bits", "deviation", Malformed, "not for BFV"),
        ("flood", "flod", Malformed, "flod"),
        (":2,", ":1,", Malformed, "needs version 2"),
    ]
    .into_iter()
    .enumerate()
    {
        let (id, payload) = (index.to_string(), good.replace(from, to));
        let job = by_hand.submit(&id, payload.as_bytes(), &x.to_bytes().unwrap()).await;
        jobs.push((job, kind, cause));
    }

    let worker = server.worker("").await;
    for (job, kind, cause) in jobs {
        let failure = tenant.failure(&job).await;
        assert!(failure.kind == kind && failure.message.contains(cause), "{cause}: {failure:?}");
    }
    server.queue_empties().await;
    assert_eq!(worker.count("delivery=2"), 0);
}

/// A stored public key whose last words are zeros, under the checksum of those.
fn zeroed_key(tenant: &Tenant<Bfv>) -> Vec<u8> {
    let mut bytes = tenant.owner.public_key().unwrap().to_bytes().unwrap();
    let end = bytes.len() - 4;
    bytes[end / 2..end].fill(0);
    let checksum = crc32(&bytes[Header::LEN..end]);
    bytes[end..].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

fn crc32(bytes: &[u8]) -> u32 {
    let step = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xEDB8_8320);
    !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), step))
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn a_repeated_job_replaces_its_result_whole() {
    let server = Server::start("--tenant acme").await;
    let (tenant, by_hand) =
        (roomy::<Bfv>(&server.client("acme").await).await, ByHand::new(&server).await);
    // Its result takes several chunks.
    let x = Ciphertext::stack([&encrypt(&tenant, 3); 4]).unwrap();
    let concealment = Concealment::rerandomize(&tenant.store_public_key().await);
    let job = tenant.conceal(&secret_task(&tenant, 0).await, &concealment, &x).await;
    let payload = by_hand.latest_job().await;
    let _worker = server.worker("").await;
    let read = async || {
        let outputs = tenant.wait(&job).await.unwrap();
        let last = |output: &Ciphertext<Bfv>| decrypt(&tenant, &output.item(3).unwrap());
        assert_eq!(outputs.iter().map(last).collect::<Vec<_>>(), [13, 21]);
        outputs[0].to_words().unwrap()
    };
    let mut words = read().await;
    server.queue_empties().await;
    let stored = server.messages_in("OBJ_cyclotome_acme").await;
    for _ in 0..8 {
        // As if a worker that had been given up finished after all.
        by_hand.queue(&job, &payload).await;
        words = until("other bytes", async || Some(read().await).filter(|it| *it != words)).await;
        server.queue_empties().await;
    }
    assert_eq!(server.messages_in("OBJ_cyclotome_acme").await, stored);
}
