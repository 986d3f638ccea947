//! One party's work under a joint key. The others' messages are made in advance.

use std::time::{Duration, Instant};

use cyclotome::multiparty::{Committee, Founder, Party, Request, Run, Share};
use cyclotome::{Bfv, Context, Params};

use super::{Case, Devices, Mode, Workload};
use crate::failure::{About, Result, expect_all};

pub(super) fn cases(devices: &Devices) -> Vec<Case> {
    let params = |parties| {
        Params::<Bfv>::intent()
            .depth(2)
            .largest_value(1000)
            .parties(parties)
            .decryptions(1024)
            .choose()
    };
    let mut cases = Vec::new();
    for (threshold, parties) in [(2, 3), (3, 3), (11, 16), (16, 16)] {
        for (name, step) in [("keygen", keygen as fn(_, _) -> _), ("decrypt", decrypt)] {
            let device = devices.timed.clone();
            let prepare = move || step(Context::new(&params(parties)?, &device)?, threshold);
            cases.push(Case::new(
                &format!("threshold/{threshold}_of_{parties}/{name}"),
                Mode::Total,
                1,
                prepare,
            ));
        }
    }
    cases
}

/// The time and the bytes of party 1.
#[derive(Default)]
struct Tally {
    time: Duration,
    sent: usize,
}

impl Tally {
    fn of<T>(&mut self, party: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (start, outcome) = (Instant::now(), work());
        self.time += if party == 1 { start.elapsed() } else { Duration::ZERO };
        outcome
    }

    fn send(
        &mut self,
        party: usize,
        work: impl FnOnce() -> cyclotome::Result<Vec<Share<Bfv>>>,
    ) -> Result<Vec<Vec<u8>>> {
        let messages = self.of(party, || {
            Ok(work()?.iter().map(Share::to_bytes).collect::<cyclotome::Result<Vec<_>>>()?)
        })?;
        self.sent += messages.iter().filter(|_| party == 1).map(Vec::len).sum::<usize>();
        Ok(messages)
    }

    /// Each participant answers, and party 1 combines the shares.
    fn round<T>(&mut self, parties: &[Party<Bfv>], request: &Request<Bfv, T>) -> Result<T> {
        let answer =
            |number: usize| self.send(number, || Ok(vec![parties[number - 1].answer(request)?]));
        let messages =
            request.quorum().participants().map(answer).collect::<Result<Vec<_>>>()?.concat();
        self.of(1, || {
            Ok(request.combine(loaded(request.quorum().committee().context(), &messages)?)?)
        })
    }
}

fn loaded<'a>(
    context: &Context<Bfv>,
    messages: impl IntoIterator<Item = &'a Vec<u8>>,
) -> cyclotome::Result<Vec<Share<Bfv>>> {
    messages.into_iter().map(|it| Share::from_bytes(context, it)).collect()
}

fn found(
    context: &Context<Bfv>,
    threshold: usize,
    tally: &mut Tally,
) -> Result<(Committee<Bfv>, Vec<Party<Bfv>>)> {
    let (run, numbers) = (Run::begin(context, threshold)?, 1..=context.params().parties());
    let founders = numbers
        .map(|it| tally.of(it, || Ok(Founder::in_memory(&run, it)?)))
        .collect::<Result<Vec<_>>>()?;
    let introductions = founders
        .iter()
        .map(|it| tally.send(it.number(), || Ok(vec![it.introduction()?])))
        .collect::<Result<Vec<_>>>()?;
    let committee = tally
        .of(1, || Ok(Committee::found(&run, loaded(context, introductions.iter().flatten())?)?))?;
    let dealt = founders
        .iter()
        .map(|it| tally.send(it.number(), || it.deal(&committee)))
        .collect::<Result<Vec<_>>>()?;
    let finish = |(at, founder): (usize, Founder<Bfv>)| {
        // Each list leaves out its own sender.
        let own = dealt
            .iter()
            .enumerate()
            .filter(|it| it.0 != at)
            .filter_map(|(sender, all)| all.get(at - usize::from(at > sender)));
        tally.of(at + 1, || {
            Ok(founder.finish(&committee, loaded(context, own)?).map_err(cyclotome::Error::from)?)
        })
    };
    Ok((committee.clone(), founders.into_iter().enumerate().map(finish).collect::<Result<_>>()?))
}

/// Founding the committee, and then a relinearization key and one rotation key among all parties.
fn keygen(context: Context<Bfv>, threshold: usize) -> Result<Workload> {
    workload(move |tally| {
        let (committee, parties) = found(&context, threshold, tally)?;
        let (quorum, x) =
            (committee.everyone(), committee.public_key().encrypt(&context.encode(&[2, -3])?)?);
        let second = tally.round(&parties, &quorum.relinearization_key()?)?;
        let mut keys = tally.round(&parties, &second)?;
        keys.extend(&tally.round(&parties, &quorum.rotation_keys([1])?)?)?;
        let evaluator = context.evaluator(&keys)?;
        // Reading the last key waits for the device.
        tally.of(1, || Ok(keys.galois_words(3)?))?;
        let y = evaluator.rotate_rows(&evaluator.square(&x)?, 1)?;
        let found = Tally::default().round(&parties, &quorum.decrypt(&y)?)?.decode_signed()?;
        expect_all(&found[..2], &[9, 0], |a, b| a == b).about("the result decrypts wrongly")
    })
}

/// A fresh ciphertext at the top level, among as many parties as the threshold.
fn decrypt(context: Context<Bfv>, threshold: usize) -> Result<Workload> {
    let (committee, parties) = found(&context, threshold, &mut Tally::default())?;
    workload(move |tally| {
        let x = committee.public_key().encrypt(&context.encode(&[2, -3])?)?;
        x.wait()?;
        let request = tally.of(1, || Ok(committee.quorum(1..=threshold)?.decrypt(&x)?))?;
        let plain = tally.round(&parties, &request)?;
        let found = tally.of(1, || Ok(plain.decode_signed()?))?;
        expect_all(&found[..2], &[2, -3], |a, b| a == b).about("it decrypts wrongly")
    })
}

fn workload(run: impl Fn(&mut Tally) -> Result<()> + 'static) -> Result<Workload> {
    let mut first = Tally::default();
    run(&mut first)?;
    let time = move || {
        let mut tally = Tally::default();
        run(&mut tally).map(|()| tally.time)
    };
    Ok(Workload { time: Box::new(time), strategy: None, sent: Some(first.sent) })
}
