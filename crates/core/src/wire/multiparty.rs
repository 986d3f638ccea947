//! The messages of several parties.

use super::batch::{checked_basis, read_rows, write_rows};
use super::methods::Stored;
use super::reader::Reader;
use super::writer::Writer;
use super::{Header, ObjectKind};
use crate::backend::{Polys, Secrecy, Shape};
use crate::error::format::{invalid, malformed};
use crate::multiparty::{Committee, Label, Participants, Round, Run, SEALING_KEY_LEN, Share};
use crate::{Context, Fingerprint, Result, Scheme};

const PUBLIC: (&str, Secrecy) = ("a stored share", Secrecy::Public);

impl<S: Scheme> Stored<S> for Run<S> {
    const KIND: ObjectKind = ObjectKind::Run;

    fn header(&self) -> Header {
        Header::new(Self::KIND, self.context().params())
    }

    fn write_body(&self, out: &mut Writer) -> Result<()> {
        out.needs_version(2);
        out.bytes(&[self.threshold() as u8]);
        out.bytes(&self.name);
        Ok(())
    }

    fn read_body(
        body: &mut Reader<'_>,
        context: &Context<S>,
        _: Option<Fingerprint>,
    ) -> Result<Self> {
        body.needs_version(2);
        let [threshold] = body.array()?;
        Self::named(context, threshold.into(), body.array()?)
    }
}

impl<S: Scheme> Stored<S> for Committee<S> {
    const KIND: ObjectKind = ObjectKind::Committee;

    fn header(&self) -> Header {
        Header {
            key: Some(self.key_fingerprint()),
            ..Header::new(Self::KIND, self.context().params())
        }
    }

    fn write_body(&self, out: &mut Writer) -> Result<()> {
        self.run().write_body(out)?;
        out.bytes(&self.sealing_keys);
        write_rows(
            out,
            self.context().engine(),
            &self.public_key().0.polys.polys(0..1),
            |_, _, _| {},
        )
    }

    fn read_body(
        body: &mut Reader<'_>,
        context: &Context<S>,
        _: Option<Fingerprint>,
    ) -> Result<Self> {
        let (run, ring) = (Run::read_body(body, context, None)?, context.ring());
        let sealing_keys = body.bytes(context.params().parties() * SEALING_KEY_LEN)?;
        let shape = Shape { batch: 1, polys: 1, basis: ring.key_basis(ring.data_primes()) };
        Self::new(
            &run,
            read_rows(body, context.engine(), PUBLIC, shape, 2 * shape.rows())?,
            sealing_keys,
        )
    }
}

impl<S: Scheme> Stored<S> for Share<S> {
    const KIND: ObjectKind = ObjectKind::Share;

    fn header(&self) -> Header {
        Header {
            items: self.parts.len(),
            key: self.label.key,
            ..Header::new(Self::KIND, self.context.params())
        }
    }

    fn write_body(&self, out: &mut Writer) -> Result<()> {
        let Label { run, round, participants, receiver, subject, .. } = self.label;
        out.needs_version(2);
        out.bytes(&[round as u8, self.sender as u8, receiver.unwrap_or(0) as u8]);
        out.word(participants.0);
        out.bytes(&[run, subject].concat());
        out.count(self.bytes.len())?;
        out.bytes(&self.bytes);
        out.list(&self.parts, |out, part| {
            let Shape { batch, polys, basis } = part.shape();
            out.count(batch)?;
            out.bytes(&[polys, basis.head(), basis.tail().len()].map(|it| it as u8));
            write_rows(out, self.context.engine(), part, |_, _, _| {})
        })
    }

    fn read_body(
        body: &mut Reader<'_>,
        context: &Context<S>,
        key: Option<Fingerprint>,
    ) -> Result<Self> {
        body.needs_version(2);
        let ([round, sender, receiver], parties) = (body.array()?, context.params().parties());
        let round = Round::from_code(round).ok_or_else(|| invalid("round", round, "1 to 8"))?;
        let (participants, [sender, receiver]) =
            (Participants(body.word()?), [sender, receiver].map(usize::from));
        let has_receiver = receiver != 0;
        if !participants.has(sender)
            || participants.numbers().chain([receiver]).any(|it| it > parties)
            || has_receiver != (round == Round::Dealing)
        {
            return Err(malformed(
                "its sender, receiver or participants are none that it could have",
            ));
        }
        let label = Label {
            run: body.array()?,
            subject: body.array()?,
            key,
            round,
            participants,
            receiver: has_receiver.then_some(receiver),
        };
        let len = body.count()?;
        let bytes = body.bytes(len)?.to_vec();
        Ok(Self {
            context: context.clone(),
            label,
            sender,
            bytes,
            parts: body.list(|body| read_part(body, context))?,
        })
    }
}

fn read_part<S: Scheme>(body: &mut Reader<'_>, context: &Context<S>) -> Result<Polys> {
    let (batch, [polys, primes, special]) = (body.count()?, body.array()?.map(usize::from));
    let basis = match (checked_basis(context.params(), primes)?, special) {
        _ if batch == 0 || !(1..=2).contains(&polys) => None,
        (basis, 0) => Some(basis),
        _ => Some(context.ring().key_basis(primes)).filter(|it| it.tail().len() == special),
    };
    let shape = Shape {
        batch,
        polys,
        basis: basis.ok_or(malformed("a part has no shape that a share could have"))?,
    };
    read_rows(
        body,
        context.engine(),
        PUBLIC,
        shape,
        batch.saturating_mul(polys * shape.basis.rows()),
    )
}
