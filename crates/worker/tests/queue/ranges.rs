//! Parameters that differ only in their declared range have the same keys, under the same digest.

use cyclotome::{Ckks, Context, Params};
use cyclotome_worker::{Concealment, FailureKind};

use crate::processes::Server;
use crate::tenant::Tenant;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nats-server"]
async fn cached_keys_follow_the_range_of_each_program() {
    let server = Server::start("--tenant acme").await;
    let _worker = server.worker("").await;
    let builder = || Params::<Ckks>::builder().degree(8192).prime_bits([50, 40, 40, 60]);
    let mut tenant = Tenant::new(server.client("acme").await, builder().build().unwrap()).await;
    let ranged = builder().largest_input(1e6).build().unwrap();
    let ranged = Context::new(&ranged, tenant.context.device()).unwrap();
    let x = [tenant.owner.encrypt(&tenant.context.encode(&[0.5]).unwrap()).unwrap()];
    let flood = Concealment::flood_deviation(&tenant.store_public_key().await, 1e-4);

    // Under the range, `compact` keeps guard bits, and the error of a square may be larger.
    for (context, level, is_covered) in [(tenant.context.clone(), 0, true), (ranged, 1, false)] {
        let compact = context.record(1, |it, x| Ok(vec![it.compact(&x[0], 100.0)?])).unwrap();
        let square = context.record(1, |it, x| Ok(vec![it.square(&x[0])?])).unwrap();
        tenant.context = context;
        let job = tenant.submit(&tenant.store(compact).await, &x).await;
        tenant.check(&job).await;
        assert_eq!(tenant.wait(&job.id).await.unwrap()[0].level(), level);

        let job = tenant.conceal(&tenant.store(square).await, &flood, &x[0]).await;
        if is_covered {
            tenant.wait(&job).await.unwrap();
        } else {
            let failure = tenant.failure(&job).await;
            assert!(failure.kind == FailureKind::Refused && failure.message.contains("deviation"));
        }
    }
}
