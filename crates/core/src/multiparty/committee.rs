//! The public outcome of the parties' introductions.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use super::keys::Mask;
use super::{Digest, Hasher, Label, Participants, Round, Run, SEALING_KEY_LEN, Share};
use crate::backend::Polys;
use crate::rlwe::batch::Batch;
use crate::{Context, Fingerprint, PublicKey, Result, Scheme};

/// The parties of a [`Run`], with their joint public key. It holds no secret, and clones are cheap.
///
/// Everyone who has the introductions finds the same one. **Each party should do that itself**, since a stored one
/// could hold any key. If the channel could change messages, the parties then compare its
/// [`key_fingerprint`](Self::key_fingerprint) by other means.
#[derive(Clone)]
pub struct Committee<S: Scheme> {
    run: Run<S>,
    public: PublicKey<S>,
    /// That of each party, one after another.
    pub(crate) sealing_keys: Arc<[u8]>,
    pub(super) digest: Digest,
}

impl<S: Scheme> Committee<S> {
    /// From the [introduction](super::Founder::introduction) of every party, in any order.
    pub fn found(
        run: &Run<S>,
        introductions: impl IntoIterator<Item = impl Borrow<Share<S>>>,
    ) -> Result<Self> {
        let (mask, mut keys) = (Mask::of_public_key(run), vec![0; run.parties() * SEALING_KEY_LEN]);
        let take = |share: &Share<S>| match share.bytes.len() {
            SEALING_KEY_LEN => {
                keys[(share.sender - 1) * SEALING_KEY_LEN..][..SEALING_KEY_LEN]
                    .copy_from_slice(&share.bytes);
                Ok(())
            }
            _ => Err(share.refusal("has no key to seal with")),
        };
        let body = run
            .introductions()
            .collect(run.context(), &[mask.shape], introductions, take)?
            .remove(0);
        Self::new(run, body, &keys)
    }

    /// `body` is the first polynomial of the public key.
    pub(crate) fn new(run: &Run<S>, body: Polys, sealing_keys: &[u8]) -> Result<Self> {
        let hasher = Hasher::new("committee").bytes(&run.digest()).bytes(sealing_keys);
        let digest = hasher.polys(run.context().engine(), &body)?.finish();
        let key = Some(fingerprint(&digest));
        let public = PublicKey::checked(Batch {
            key,
            ..Mask::of_public_key(run).pair(run.context(), body)?
        })?;
        Ok(Self { run: run.clone(), public, sealing_keys: sealing_keys.into(), digest })
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context<S> {
        self.run.context()
    }

    /// The terms on which it was founded.
    pub fn run(&self) -> &Run<S> {
        &self.run
    }

    /// An ordinary key, with which anyone encrypts for the parties.
    pub fn public_key(&self) -> &PublicKey<S> {
        &self.public
    }

    /// What its ciphertexts and its keys name the joint secret by. It covers every introduction.
    pub fn key_fingerprint(&self) -> Fingerprint {
        fingerprint(&self.digest)
    }

    pub(super) fn sealing_key(&self, party: usize) -> &[u8] {
        &self.sealing_keys[(party - 1) * SEALING_KEY_LEN..][..SEALING_KEY_LEN]
    }

    /// That of the shares that the others deal to `receiver`.
    pub(super) fn dealings(&self, receiver: usize) -> Label {
        let participants =
            Participants(Participants::all(self.run.parties()).0 ^ Participants::only(receiver).0);
        let subject = Hasher::new("dealing").bytes(&self.digest).number(receiver as u64).finish();
        let (run, key) = (self.run.digest(), Some(self.key_fingerprint()));
        Label { run, key, round: Round::Dealing, participants, receiver: Some(receiver), subject }
    }
}

fn fingerprint(digest: &Digest) -> Fingerprint {
    Fingerprint::from_bytes(std::array::from_fn(|at| digest[at]))
}

impl<S: Scheme> fmt::Debug for Committee<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Committee")
            .field("run", &self.run)
            .field("key", &self.key_fingerprint())
            .finish()
    }
}
