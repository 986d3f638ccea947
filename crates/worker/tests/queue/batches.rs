//! Results equal local evaluation, whatever is joined.

use cyclotome::{Bfv, Bgv, Ciphertext, Ckks, Params, Scheme};
use cyclotome_worker::{Error, FailureKind};

use crate::processes::Server;
use crate::tenant::Tenant;

async fn round_trip<S: Scheme>(tenant: &Tenant<S>, x: Ciphertext<S>) {
    // Without its seed, it is too large for one message.
    let x = Ciphertext::stack([&x, &x]).unwrap();
    assert!(x.item(0).unwrap().to_bytes().unwrap().len() > 1 << 20);
    let job = tenant.submit(&tenant.task(0).await, &[x.clone(), x]).await;
    tenant.check(&job).await;
    // A result may be read again, under the job's name as text, until it is removed.
    let again = job.id.to_string().parse().unwrap();
    assert_eq!(tenant.wait(&again).await.unwrap().len(), 2);
    for _ in 0..2 {
        tenant.client.remove(&job.id).await.unwrap();
    }
    assert_eq!(tenant.wait(&job.id).await.unwrap_err(), Error::UnknownJob);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn every_scheme_works_beyond_the_size_of_a_message() {
    let server = Server::start("--tenant acme").await;
    let (_worker, client) = (server.worker("").await, server.client("acme").await);
    macro_rules! check {
        ($params:expr, $values:expr) => {
            let tenant = Tenant::new(client.clone(), $params.degree(16384).build().unwrap()).await;
            let x = tenant.owner.encrypt(&tenant.context.encode(&$values).unwrap()).unwrap();
            round_trip(&tenant, x).await;
        };
    }
    check!(Params::<Bfv>::builder().plain_bits(20), [1, 2]);
    check!(Params::<Bgv>::builder().plain_bits(20), [1, 2]);
    check!(Params::<Ckks>::builder(), [0.5, -0.25]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn joined_jobs_get_the_bytes_that_they_would_alone() {
    let server = Server::start("--tenant acme").await;
    let tenant = Tenant::small(server.client("acme").await).await;
    let (task, other) = (tenant.task(8).await, tenant.task(9).await);
    // Two jobs of one item would pair with the two items of this plaintext.
    let pair = tenant.context.encode_batch(&[[3], [5]]).unwrap();
    let paired = tenant.context.record(1, |it, x| Ok(vec![it.add_plain(&x[0], &pair)?])).unwrap();
    let paired = tenant.store(paired).await;
    let evaluator = tenant.context.evaluator_without_keys().unwrap();
    let stranger = Tenant::small(server.client("acme").await).await;

    let (mut jobs, mut wrong) = (Vec::new(), Vec::new());
    for value in 0..12 {
        let [x, y] = [value, 7].map(|value| tenant.encrypt(value, 1));
        let [many, more] = [value, 7].map(|value| tenant.encrypt(value, 3));
        let noisier = evaluator.add(&x, &y).unwrap();
        let unknown = x.to_words().unwrap();
        let unknown = Ciphertext::from_words(&tenant.context, x.level(), 2, (), &unknown).unwrap();
        for inputs in
            [[&x, &y], [&many, &more], [&many, &y], [&y, &many], [&noisier, &y], [&unknown, &y]]
        {
            jobs.push(tenant.submit(&task, &inputs.map(Clone::clone)).await);
        }
        jobs.push(tenant.job(&other, value).await);
        wrong.push(tenant.submit(&task, &[stranger.encrypt(1, 1), y]).await);
        if value < 2 {
            jobs.push(tenant.submit(&paired, &[x]).await);
        }
    }
    let worker = server.worker("--jobs 128").await;
    for job in &jobs {
        tenant.check(job).await;
    }
    for job in &wrong {
        assert_eq!(tenant.failure(&job.id).await.kind, FailureKind::Refused);
    }
    assert!(worker.count("joined") > 0);
    assert_eq!(
        [worker.count("loaded name=\"keys"), worker.count("loaded name=\"programs")],
        [1, 3]
    );
}
