//! Messages and a party's file as version 2 stores them. The files in `golden` are never made again.

use std::fs;
use std::path::Path;

use cyclotome_core::multiparty::{Committee, Founder, Party, Run, Share};
use cyclotome_core::wire::{Header, Limits};
use cyclotome_core::{Bfv, Bgv, Ciphertext, Ckks, Context, Device, Params, Result, Scheme};

use crate::{Rig, Whole, context, in_every_scheme, toy};

in_every_scheme!(a_stored_party_gives_the_shares_that_it_gave);

const VALUES: [[i32; 4]; 1] = [[1, -2, 3, 0]];

/// With its checksum repaired.
fn with_body(mut bytes: Vec<u8>, edit: impl FnOnce(&mut [u8])) -> Vec<u8> {
    let end = bytes.len() - 4;
    edit(&mut bytes[Header::LEN..end]);
    let checksum = crc32fast::hash(&bytes[Header::LEN..end]);
    [&bytes[..end], &checksum.to_le_bytes()].concat()
}

pub fn edited<S: Scheme>(share: &Share<S>, edit: impl FnOnce(&mut [u8])) -> Result<Share<S>> {
    Share::from_bytes(share.context(), &with_body(share.to_bytes()?, edit))
}

pub fn edited_ciphertext<S: Scheme>(
    x: &Ciphertext<S>,
    edit: impl FnOnce(&mut [u8]),
) -> Result<Ciphertext<S>> {
    Ciphertext::from_bytes(x.context(), &with_body(x.to_bytes()?, edit))
}

/// Those of party 1 beside party 3, one after another.
fn shares<S: Scheme>(
    party: &Party<S>,
    committee: &Committee<S>,
    x: &Ciphertext<S>,
) -> Result<Vec<u8>> {
    let quorum = committee.quorum([1, 3])?;
    let shares = [
        party.answer(&quorum.decrypt(&x.item(0)?)?)?,
        party.answer(&quorum.switch(&x.item(1)?, committee.public_key())?)?,
        party.answer(&quorum.refresh(&x.item(2)?)?)?,
        party.answer(&quorum.rotation_keys([1])?)?,
        party.answer(&quorum.relinearization_key()?)?,
    ];
    Ok(shares.iter().map(Share::to_bytes).collect::<Result<Vec<_>>>()?.concat())
}

/// Its journal would refuse them if they changed.
fn a_stored_party_gives_the_shares_that_it_gave<S: Whole>() {
    let (golden, folder) = (
        Path::new("tests/threshold/golden").join(S::NAME.to_lowercase()),
        tempfile::tempdir().unwrap(),
    );
    let read = |name: &str| fs::read(golden.join(name)).unwrap();
    let params =
        Params::<S>::from_bytes_with(&read("params"), Limits::new().allow_insecure()).unwrap();
    let context = Context::new(&params, &Device::cpu()).unwrap();
    let (committee, x) = (
        Committee::from_bytes(&context, &read("committee")).unwrap(),
        Ciphertext::from_bytes(&context, &read("x")).unwrap(),
    );
    assert!(
        params.to_bytes().unwrap() == read("params")
            && Run::from_bytes(&context, &read("run")).unwrap().to_bytes().unwrap()
                == committee.run().to_bytes().unwrap()
    );
    let [first, third] = ["1", "3"].map(|name| {
        fs::write(folder.path().join(name), read(name)).unwrap();
        Party::open(&context, folder.path().join(name)).unwrap()
    });
    assert!(shares(&first, &committee, &x).unwrap() == read("shares"));
    assert!(
        committee.quorum([1, 2]).and_then(|it| first.answer(&it.decrypt(&x.item(0)?)?)).is_err()
    );
    let request = committee.quorum([1, 3]).unwrap().decrypt(&x.item(0).unwrap()).unwrap();
    let stored = Share::read_from(&context, &read("shares")[..]).unwrap();
    assert_eq!(
        S::decode(&request.combine([stored, third.answer(&request).unwrap()]).unwrap()).unwrap(),
        VALUES
    );
}

#[test]
#[ignore = "it writes the golden files of a new version"]
fn write_golden_files() {
    fn write<S: Whole>() {
        let (golden, context) = (
            Path::new("tests/threshold/golden").join(S::NAME.to_lowercase()),
            context(toy::<S>(3).prime_bits([60; 4])),
        );
        fs::create_dir_all(&golden).unwrap();
        let run = Run::begin(&context, 2).unwrap();
        let rig = Rig::of(vec![
            Founder::create(&run, 1, golden.join("1")).unwrap(),
            Founder::in_memory(&run, 2).unwrap(),
            Founder::create(&run, 3, golden.join("3")).unwrap(),
        ]);
        let x = rig.encrypt(&[VALUES[0]; 3]);
        let files = [
            ("params", context.params().to_bytes()),
            ("run", run.to_bytes()),
            ("committee", rig.committee.to_bytes()),
            ("x", x.to_bytes()),
            ("shares", shares(&rig.parties[0], &rig.committee, &x)),
        ];
        files
            .into_iter()
            .for_each(|(name, bytes)| fs::write(golden.join(name), bytes.unwrap()).unwrap());
    }
    write::<Bfv>();
    write::<Bgv>();
    write::<Ckks>();
}

#[test]
fn no_change_to_the_fields_of_a_share_is_accepted() {
    let rig = Rig::<Bgv>::new(3, 2);
    let request = rig.quorum(&[1, 2]).decrypt(&rig.encrypt(&VALUES)).unwrap();
    let shares = rig.shares(&request);
    for (at, bit) in (0..90).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
        let outcome = edited(&shares[1], |body| body[at] ^= 1 << bit)
            .and_then(|it| request.combine([&shares[0], &it]));
        assert!(outcome.is_err(), "bit {bit} of byte {at}");
    }
}
