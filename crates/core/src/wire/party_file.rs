//! A party's file: its seed, and then its journal. They are one file, so that no one keeps the secret and loses
//! the record of what it has issued.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use zeroize::Zeroizing;

use super::frame::Wanted;
use super::methods::Stored;
use super::writer::Writer;
use super::{Header, Limits, ObjectKind};
use crate::arith::{Wiped, any_differs, declassify};
use crate::backend::Seed;
use crate::multiparty::{
    Decision, Digest, Entry, Founder, Hasher, Holding, Participants, Party, Record, Run, Store,
};
use crate::{Context, Error, PartyError, Result, Scheme};

/// Two codes differ in four bits, so that one flipped bit cannot pass a record off as the start of a longer one.
const KEY: u8 = 0x0f;
const DECRYPTION: u8 = 0x33;
const FOUNDED: u8 = 0x55;
const ENTRY_LEN: usize = 72;
const DIGEST_LEN: usize = size_of::<Digest>();

struct PartyFile {
    file: File,
    path: PathBuf,
    /// Where the records that have been read end, and the checksum of the last.
    seen: (u64, Digest),
    /// Where those that were written end.
    written: u64,
    words: usize,
    pair_seeds: usize,
}

impl<S: Scheme> Founder<S> {
    /// Joins as the party with this number, from 1, in a new file that only its owner can read. The file holds
    /// **the party's secret**, unencrypted, and grows by 105 bytes for each ciphertext or key.
    ///
    /// Keep it on a local disk. Never run a party from a copy or an older backup, which lacks later records.
    pub fn create(run: &Run<S>, number: usize, path: impl AsRef<Path>) -> Result<Self> {
        let (seed, path, mut out) = (Seed::fresh()?, path.as_ref(), Writer::new());
        run.write_body(&mut out)?;
        out.reserve(33)?;
        out.bytes(&[number as u8]);
        out.bytes(seed.expose_bytes());
        let start =
            Zeroizing::new(out.finish(Header::new(ObjectKind::Party, run.context().params())));
        Self::new(run, number, seed, || {
            let mut options = File::options();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
            let mut file = options
                .read(true)
                .write(true)
                .create_new(true)
                .open(path)
                .map_err(|it| failure(path, it))?;
            let written = file
                .write_all(&start)
                .and_then(|()| file.sync_all())
                .and_then(|()| sync_folder(path));
            written.inspect_err(|_| drop(fs::remove_file(path))).map_err(|it| failure(path, it))?;
            Ok(PartyFile::boxed(run, file, path, &start))
        })
    }

    /// Goes on from the file of [`create`](Self::create), whichever steps it has taken.
    pub fn open(context: &Context<S>, path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut start) = (path.as_ref(), Zeroizing::new(Vec::new()));
        let file =
            File::options().read(true).write(true).open(path).map_err(|it| failure(path, it))?;
        let wanted = Wanted {
            kind: ObjectKind::Party,
            params: Some(context.params()),
            limits: Limits::new(),
        };
        wanted.receive(&file, &mut start)?;
        let (header, mut body) = wanted.open(&start)?;
        let (run, [number], seed) = (
            Run::read_body(&mut body, context, None)?,
            body.array()?,
            Seed::from_bytes(body.array()?),
        );
        header.check_describes(Header {
            version: body.finish()?,
            ..Header::new(ObjectKind::Party, context.params())
        })?;
        Self::new(&run, number.into(), seed, || Ok(PartyFile::boxed(&run, file, path, &start)))
    }
}

impl<S: Scheme> Party<S> {
    /// The party of a [`Founder`] that has finished, from its file.
    pub fn open(context: &Context<S>, path: impl AsRef<Path>) -> Result<Self> {
        Founder::open(context, path)?.resumed()
    }
}

impl PartyFile {
    fn boxed<S: Scheme>(run: &Run<S>, file: File, path: &Path, start: &[u8]) -> Box<dyn Store> {
        let (params, seen) = (
            run.context().params(),
            (start.len() as u64, Hasher::new("journal").bytes(start).finish()),
        );
        let pair_seeds = if run.is_dealt() { params.parties() } else { 0 };
        Box::new(Self {
            file,
            path: path.into(),
            seen,
            written: seen.0,
            words: params.primes().len() * params.degree(),
            pair_seeds,
        })
    }

    /// A record that ends early, or in zeros up to the end of the file, is one that a crash cut off. Its share
    /// never left, so it is dropped. One that lacks only the end of its checksum is whole, and is mended.
    fn read_new(&mut self) -> io::Result<Vec<Record>> {
        let damaged = |at| io::Error::other(format!("its journal is damaged from byte {at}"));
        let ((mut at, mut checksum), end) = (self.seen, self.file.metadata()?.len());
        if end < self.written.max(at) {
            return Err(damaged(end));
        }
        let mut bytes = Zeroizing::new(vec![0; (end - at) as usize]);
        self.file.seek(SeekFrom::Start(at))?;
        self.file.read_exact(&mut bytes)?;
        let (mut rest, mut records) = (&bytes[..], Vec::new());
        let zeros = bytes.iter().rev().take_while(|&&it| declassify(it == 0)).count();
        while let Some(&code) = rest.first() {
            let len = match code {
                KEY | DECRYPTION => 1 + ENTRY_LEN,
                FOUNDED => 1 + DIGEST_LEN * (1 + self.pair_seeds) + 8 * self.words,
                _ if rest.len() <= zeros => rest.len(),
                _ => return Err(damaged(at)),
            };
            // No digest ends in so many zeros.
            let is_whole = |_: &_| rest.len() - (len + DIGEST_LEN) + DIGEST_LEN / 2 > zeros;
            let Some((whole, later)) = rest.split_at_checked(len + DIGEST_LEN).filter(is_whole)
            else {
                self.file.set_len(at)?;
                break;
            };
            let (record, stored) = whole.split_at(len);
            rest = later;
            checksum = chained(&checksum, record);
            let (kept, lost) = checksum.split_at(DIGEST_LEN - zeros.saturating_sub(later.len()));
            if any_differs(stored.iter().zip(kept)) {
                return Err(damaged(at));
            }
            if any_differs(stored[kept.len()..].iter().zip(lost)) {
                self.file.seek(SeekFrom::Start(at + (len + kept.len()) as u64))?;
                self.file.write_all(lost).and_then(|()| self.file.sync_all())?;
            }
            records.push(self.parse(code, &record[1..]));
            at += (len + DIGEST_LEN) as u64;
        }
        self.seen = (at, checksum);
        Ok(records)
    }

    fn parse(&self, code: u8, body: &[u8]) -> Record {
        let (digests, rest) =
            body.split_at(DIGEST_LEN * if code == FOUNDED { 1 + self.pair_seeds } else { 2 });
        let (digests, mut words) =
            (digests.as_chunks().0, rest.as_chunks().0.iter().copied().map(u64::from_le_bytes));
        if code == FOUNDED {
            let pair_seeds = digests[1..].iter().copied().map(Seed::from_bytes).collect();
            return Record::Founded(Holding {
                committee: digests[0],
                pair_seeds,
                words: Wiped(words.collect()),
            });
        }
        let participants = Participants(words.next().unwrap_or(0));
        Record::Issued(Entry {
            slot: digests[0],
            share: digests[1],
            participants,
            is_decryption: code == DECRYPTION,
        })
    }

    /// It also syncs what a process wrote just before it was killed.
    fn append(&mut self, records: &[Record]) -> io::Result<()> {
        let mut checksum = self.seen.1;
        self.file.seek(SeekFrom::Start(self.seen.0))?;
        for record in records {
            let (code, digests, words) = match record {
                Record::Founded(it) => (
                    FOUNDED,
                    [&it.committee]
                        .into_iter()
                        .chain(it.pair_seeds.iter().map(Seed::expose_bytes))
                        .collect(),
                    &it.words[..],
                ),
                Record::Issued(it) => (
                    if it.is_decryption { DECRYPTION } else { KEY },
                    vec![&it.slot, &it.share],
                    std::slice::from_ref(&it.participants.0),
                ),
            };
            let mut bytes = Zeroizing::new(Vec::with_capacity(
                1 + DIGEST_LEN * (digests.len() + 1) + 8 * words.len(),
            ));
            bytes.extend(
                [code]
                    .into_iter()
                    .chain(digests.into_iter().flatten().copied())
                    .chain(words.iter().flat_map(|it| it.to_le_bytes())),
            );
            checksum = chained(&checksum, &bytes);
            bytes.extend(checksum);
            self.file.write_all(&bytes)?;
        }
        self.file.sync_all()?;
        self.file.stream_position().map(|end| self.written = end)
    }
}

impl Store for PartyFile {
    fn transact(&mut self, decide: Decision) -> Result<()> {
        self.file.lock().map_err(|it| failure(&self.path, it))?;
        let records = self.read_new().map_err(|it| failure(&self.path, it)).and_then(decide);
        let outcome = records.and_then(|records| {
            // After a failed sync, a second may succeed with the records still in the cache alone.
            let appended =
                self.append(&records).inspect_err(|_| drop(self.file.set_len(self.seen.0)));
            appended.map_err(|it| failure(&self.path, it))
        });
        outcome.and(self.file.unlock().map_err(|it| failure(&self.path, it)))
    }
}

/// Each checksum covers all before it, so a record cannot go missing from the middle.
fn chained(earlier: &Digest, record: &[u8]) -> Digest {
    Hasher::new("record").bytes(earlier).bytes(record).finish()
}

fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(path.with_file_name("."))?.sync_all() } else { Ok(()) }
}

fn failure(path: &Path, reason: impl ToString) -> Error {
    PartyError::PartyFile { path: path.display().to_string(), reason: reason.to_string() }.into()
}
