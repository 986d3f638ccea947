//! The memory that twiddle factors take.

use cyclotome::ntt::{Algorithm, Field, Plan, PlanBuilder, Strategy, Tables, Word};

use super::fields::prime_field;
use crate::support::{Target, on_every_device};

fn negacyclic(n: usize) -> PlanBuilder<u64> {
    Plan::builder(prime_field(60, n), n).negacyclic()
}

/// What the plan reports, which a GPU's pool must bear out.
fn table_bytes<W: Word>(target: &Target, builder: PlanBuilder<W>, strategy: Strategy) -> usize {
    let plan = builder.strategy(strategy).build(&target.device).unwrap();
    let (bytes, held) = (plan.table_bytes(), target.device.memory().in_use);
    if target.has_driver() {
        assert!((bytes..=bytes + bytes / 8 + 4096).contains(&held), "{bytes} bytes hold {held}");
    }
    bytes
}

#[test]
fn small_tables_take_12_kb_at_2_17_and_grow_as_the_square_root() {
    on_every_device(|target| {
        let bytes = |log_n: u32, tables| {
            table_bytes(target, negacyclic(1 << log_n), Strategy::new().with_tables(tables))
        };
        assert!(bytes(17, Tables::Fast) >= 8 << 17);
        for (log_n, most) in [(13, 3_000), (17, 12_000), (21, 48_000), (25, 192_000)] {
            let found = bytes(log_n, Tables::Small);
            assert!((most / 4..=most).contains(&found), "{found} bytes at 2^{log_n}");
        }
    });
}

#[test]
fn large_plans_store_far_fewer_than_n_twiddles() {
    fn check<W: Word>(target: &Target, builder: PlanBuilder<W>, n: usize) {
        let open = Strategy::new;
        for (strategy, share) in [
            (open(), 32),
            (open().with_tables(Tables::Small), 500),
            (open().with_algorithm(Algorithm::FourStep), 200),
        ] {
            let bytes = table_bytes(target, builder.clone(), strategy.clone());
            assert!(bytes <= n * size_of::<W>() / share, "{bytes} bytes for {strategy}");
        }
    }
    on_every_device(|target| {
        check(target, negacyclic(1 << 26), 1 << 26);
        check(target, Plan::builder(Field::GOLDILOCKS, 1 << 28).shift(7), 1 << 28);
        check(target, Plan::builder(Field::BLS12_377, 1 << 28), 1 << 28);
    });
}
