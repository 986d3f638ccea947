//! The server's side of ResNet-20, from a query's bytes to the reply's.

use std::rc::Rc;

use cyclotome::SecretKey;
use cyclotome_networks::{Client, Keys, Model, Plan, Server};

use super::{Case, Devices, Lazy, Mode, Workload, once};
use crate::failure::{About, Result, expect_all};

const MODEL: &[u8] = include_bytes!("../../data/resnet20/model.onnx");
/// From real pictures, so random ones take the same calls.
const PLAN: &[u8] = include_bytes!("../../data/resnet20/plan.json");
const BATCH: usize = 8;

struct Parties {
    model: Model,
    plan: Plan,
    client: Client,
    server: Server,
    keys: Keys,
}

pub(super) fn cases(devices: &Devices) -> [Case; 2] {
    let parties = Lazy::default();
    [(Mode::Total, 1), (Mode::Throughput, BATCH)].map(|(mode, batch_len)| {
        let (devices, parties) = (devices.clone(), parties.clone());
        let prepare = move || prepare(once(&parties, || Parties::new(&devices))?, batch_len);
        Case { batch_len, is_optional: true, ..Case::new("network/resnet20", mode, 1, prepare) }
    })
}

impl Parties {
    fn new(devices: &Devices) -> Result<Self> {
        let (model, plan) = (Model::from_bytes(MODEL)?, Plan::from_json(PLAN)?);
        let secret = SecretKey::generate(plan.schema().params())?;
        let (client, mut keys) = (Client::new(plan.schema(), &secret, &devices.timed)?, Vec::new());
        client.write_keys(&mut keys)?;
        let server = Server::new(&model, &plan, &devices.timed)?;
        Ok(Self { keys: server.read_keys(&keys[..])?, model, plan, client, server })
    }
}

fn prepare(parties: Rc<Parties>, count: usize) -> Result<Workload> {
    let len = count * parties.model.input_shape().iter().product::<usize>();
    let pictures = Vec::from_iter((0..len).map(|at| ((at * at % 10007) as f32 / 10007.0) - 0.5));
    let mut query = Vec::new();
    let (id, expected) =
        (parties.client.encrypt(&pictures, &mut query)?, parties.model.run(&pictures)?);
    let shared = parties.clone();
    let answer = move || {
        let mut reply = Vec::new();
        shared.server.evaluate(&shared.keys, &query[..], &mut reply).map(|()| reply)
    };

    let found: Option<Vec<_>> = parties.client.decrypt(id, &answer()?[..])?.into_iter().collect();
    let (found, tolerance) = (
        found.ok_or("a layer left its range")?.concat(),
        2.0 * parties.plan.agreement().largest_error,
    );
    expect_all(&found, &expected, |a, b| f64::from(a - b).abs() < tolerance)
        .about("the reply decrypts wrongly")?;
    Ok(Workload::new(answer))
}

#[cfg(test)]
mod tests {
    use cyclotome::Device;

    use super::*;

    #[test]
    fn the_stored_plan_fits_the_model() {
        let (model, plan) = (Model::from_bytes(MODEL).unwrap(), Plan::from_json(PLAN).unwrap());
        Server::new(&model, &plan, &Device::cpu()).unwrap();
        assert_eq!((plan.bootstrap_count(), plan.degrees()), (18, vec![254; 19]));
    }
}
