//! A party gives the same shares on every device, and they combine to the same words.

use cyclotome::multiparty::{Committee, Founder, Party, Request, Run, Share};
use cyclotome::{Ciphertext, Context, Device, Params, Result, Scheme};

use crate::support::{Random, Slots, on_every_device, test_schemes, toy_builder};

test_schemes!(all: every_device_gives_the_bits_of_the_cpu);

/// The bytes of each share, and then of the result.
fn round<S: Scheme, T>(
    parties: &[Party<S>],
    request: &Request<S, T>,
    transcript: &mut Vec<Vec<u8>>,
) -> Result<T> {
    let shares = request
        .quorum()
        .participants()
        .map(|it| parties[it - 1].answer(request))
        .collect::<Result<Vec<_>>>()?;
    transcript.extend(shares.iter().map(Share::to_bytes).collect::<Result<Vec<_>>>()?);
    request.combine(shares)
}

/// The bytes of every message and result, from founders and a ciphertext that exist already.
fn transcript<S: Slots>(
    context: &Context<S>,
    files: &[std::path::PathBuf],
    x: &mut Vec<u8>,
) -> Result<Vec<Vec<u8>>> {
    let founders = files.iter().map(|it| Founder::open(context, it)).collect::<Result<Vec<_>>>()?;
    let committee = Committee::found(
        founders[0].run(),
        founders.iter().map(Founder::introduction).collect::<Result<Vec<_>>>()?,
    )?;
    let dealt = founders.iter().map(|it| it.deal(&committee)).collect::<Result<Vec<_>>>()?.concat();
    let mut all = dealt
        .iter()
        .map(Share::to_bytes)
        .chain([committee.to_bytes()])
        .collect::<Result<Vec<_>>>()?;
    let finish = |(founder, number): (Founder<S>, _)| {
        Ok(founder.finish(&committee, dealt.iter().filter(|it| it.receiver() == Some(number)))?)
    };
    let parties = founders.into_iter().zip(1..).map(finish).collect::<Result<Vec<_>>>()?;
    if x.is_empty() {
        let slots = Vec::from_iter(
            (0..S::count(context.params()))
                .map(|at| S::random(context.params(), &mut Random(at as u64))),
        );
        *x = committee.public_key().encrypt(&S::encode(context, &[&slots[..]; 4])?)?.to_bytes()?;
    }

    let (x, quorum) = (
        Ciphertext::from_bytes(context, x)?,
        committee.quorum((1..=3).rev().take(committee.run().threshold()))?,
    );
    let second = round(&parties, &quorum.relinearization_key()?, &mut all)?;
    let results = [
        round(&parties, &second, &mut all)?.to_bytes()?,
        round(&parties, &quorum.rotation_keys([1, -2])?, &mut all)?.to_bytes()?,
        round(&parties, &quorum.decrypt(&x.item(0)?)?, &mut all)?.to_bytes()?,
        round(&parties, &quorum.switch(&x.item(1)?, committee.public_key())?, &mut all)?
            .to_bytes()?,
        round(&parties, &quorum.refresh(&x.items(2..4)?)?, &mut all)?.to_bytes()?,
    ];
    Ok([all, results.into()].concat())
}

fn every_device_gives_the_bits_of_the_cpu<S: Slots>() {
    on_every_device(|target| {
        let sets = [(64, 2, 1), (target.scaled(16384, 256), 3, 2), (target.scaled(8192, 32), 2, 2)];
        for (n, threshold, digit_size) in sets.into_iter().filter(|_| target.has_driver()) {
            let builder = toy_builder::<S>(n, &[60, 59, 58, 60, 60, 60])
                .hybrid_layout(digit_size, digit_size);
            let params: Params<S> = S::with_range(builder.parties(3)).build().unwrap();
            let [cpu, device] =
                [&Device::cpu(), &target.device].map(|it| Context::new(&params, it).unwrap());
            let (folder, run, mut x) =
                (tempfile::tempdir().unwrap(), Run::begin(&cpu, threshold).unwrap(), Vec::new());
            let [ours, copies] = ["a", "b"]
                .map(|name| [1, 2, 3].map(|it| folder.path().join(format!("{name}{it}"))));
            for (number, (own, copy)) in (1..).zip(ours.iter().zip(&copies)) {
                Founder::create(&run, number, own).unwrap();
                std::fs::copy(own, copy).unwrap();
            }
            assert!(
                transcript(&cpu, &ours, &mut x).unwrap()
                    == transcript(&device, &copies, &mut x).unwrap(),
                "n = {n}"
            );
        }
    });
}
