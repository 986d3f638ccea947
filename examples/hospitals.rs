//! Three hospitals find a mean and a regression line over all their patients, and none shows its records or holds
//! the key. Each is a process of its own, and messages are files. Any two can decrypt, so the work ends although
//! one is killed.
//!
//! The data are those of Efron et al., Annals of Statistics 32, 2004: see crates/workloads/data/README.md.

use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use cyclotome::multiparty::{Committee, Founder, Party, Run, Share};
use cyclotome::{Bfv, Ciphertext, Context, Device, EvaluationKeys, Params};

const PATIENTS: &str = include_str!("../crates/workloads/data/diabetes/progression.csv");
const ALL: [usize; 3] = [1, 2, 3];
const SURVIVORS: [usize; 2] = [1, 3];

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Ten times the body mass index, and how far the disease has gone after a year.
fn patients() -> Result<Vec<[i64; 2]>> {
    let patient = |line: &str| {
        let (bmi, progression) = line.split_once(',').ok_or("a line has two cells")?;
        Ok([bmi.replace('.', "").parse()?, progression.parse()?])
    };
    PATIENTS.lines().skip(1).map(patient).collect()
}

/// The count, and the sums of x, y, x x and x y.
fn sums<'a>(patients: impl Iterator<Item = &'a [i64; 2]>) -> [i64; 5] {
    patients.fold([0; 5], |[n, sx, sy, sxx, sxy], &[x, y]| {
        [n + 1, sx + x, sy + y, sxx + x * x, sxy + x * y]
    })
}

/// The channel: a folder that everyone can read.
struct Board {
    folder: PathBuf,
    context: Context<Bfv>,
}

impl Board {
    fn new(folder: PathBuf) -> Result<Self> {
        let params = Params::<Bfv>::intent().depth(1).largest_value(1 << 32).parties(3).choose()?;
        Ok(Self { folder, context: Context::new(&params, &Device::cpu())? })
    }

    fn post(&self, name: &str, bytes: cyclotome::Result<Vec<u8>>) -> Result<()> {
        Ok(fs::write(self.folder.join(name), bytes?)?)
    }

    fn read(&self, name: &str) -> Result<Vec<u8>> {
        Ok(fs::read(self.folder.join(name))?)
    }

    fn shares(
        &self,
        name: &str,
        senders: impl IntoIterator<Item = usize>,
    ) -> Result<Vec<Share<Bfv>>> {
        let share = |sender| {
            Ok(Share::from_bytes(&self.context, &self.read(&format!("{name}.{sender}"))?)?)
        };
        senders.into_iter().map(share).collect()
    }

    /// The count, the sums of x and y, and the two sides of the slope. Each hospital computes that itself, and so
    /// knows what it helps to decrypt.
    fn result(&self, keys: &EvaluationKeys<Bfv>) -> Result<Ciphertext<Bfv>> {
        let evaluator = self.context.evaluator(keys)?;
        let [a, b, c] = ALL.map(|it| {
            Ok(Ciphertext::from_bytes(&self.context, &self.read(&format!("sums.{it}"))?)?)
        });
        let total = [b, c]
            .into_iter()
            .try_fold(a?, |sum, it: Result<_>| Result::Ok(evaluator.add(&sum, &it?)?))?;
        let gap = |[a, b, c, d]: [usize; 4]| {
            let product = |a, b| evaluator.multiply(&total.item(a)?, &total.item(b)?);
            evaluator.sub(&product(a, b)?, &product(c, d)?)
        };
        Ok(Ciphertext::stack([&total.items(0..3)?, &gap([0, 4, 1, 2])?, &gap([0, 3, 1, 1])?])?)
    }
}

/// After each round it says so, and waits until the others have ended theirs.
fn hospital(board: &Board, number: usize) -> Result<()> {
    let end_round =
        || io::stdout().write_all(b"\n").and_then(|()| io::stdin().read_line(&mut String::new()));
    let post =
        |name: &str, share: &Share<Bfv>| board.post(&format!("{name}.{number}"), share.to_bytes());
    let (run, private) = (
        Run::from_bytes(&board.context, &board.read("run")?)?,
        board.folder.join(format!("secret.{number}")),
    );

    let founder = Founder::create(&run, number, &private)?;
    post("introduction", &founder.introduction()?)?;
    end_round()?;

    let committee = Committee::found(&run, board.shares("introduction", ALL)?)?;
    founder
        .deal(&committee)?
        .iter()
        .try_for_each(|it| post(&format!("for-{}", it.receiver().unwrap_or(0)), it))?;
    end_round()?;

    let others = ALL.into_iter().filter(|&it| it != number);
    let party: Party<Bfv> =
        founder.finish(&committee, board.shares(&format!("for-{number}"), others)?)?;
    let first = committee.everyone().relinearization_key()?;
    post("first", &party.answer(&first)?)?;
    end_round()?;

    let second = first.combine(board.shares("first", ALL)?)?;
    post("second", &party.answer(&second)?)?;
    let own = sums(patients()?.iter().skip(number - 1).step_by(3)).map(|it| [it]);
    board.post(
        &format!("sums.{number}"),
        committee.public_key().encrypt(&board.context.encode_batch(&own)?)?.to_bytes(),
    )?;
    end_round()?;

    let result = board.result(&second.combine(board.shares("second", ALL)?)?)?;
    let request = committee.quorum(SURVIVORS)?.decrypt(&result)?;
    post("decryption", &party.answer(&request)?)?;
    end_round()?;

    let slots = request.combine(board.shares("decryption", SURVIVORS)?)?.decode_signed()?;
    let found = Vec::from_iter(slots.chunks(board.context.params().degree()).map(|item| item[0]));
    let [n, sx, sy, sxx, sxy] = sums(patients()?.iter());
    assert_eq!(found, [n, sx, sy, n * sxy - sx * sy, n * sxx - sx * sx]);
    let [n, sx, sy, rise, run] = [0, 1, 2, 3, 4].map(|at| found[at] as f64);
    let (bmi, progression, slope) = (sx / n / 10.0, sy / n, 10.0 * rise / run);
    let line = format!("progression = {slope:.3} * BMI {:+.2}", progression - slope * bmi);
    eprintln!(
        "hospital {number}: {n} patients, mean BMI {bmi:.2}, mean progression {progression:.2}, {line}"
    );
    Ok(())
}

fn main() -> Result<()> {
    if let (Some(folder), Ok(number)) = (env::var_os("BOARD"), env::var("HOSPITAL")) {
        return hospital(&Board::new(folder.into())?, number.parse()?);
    }
    let folder = tempfile::tempdir()?;
    let board = Board::new(folder.path().into())?;
    board.post("run", Run::begin(&board.context, 2)?.to_bytes())?;
    let start = |number: usize| {
        let mut command = Command::new(env::current_exe()?);
        command.env("BOARD", folder.path()).env("HOSPITAL", number.to_string());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()
    };
    let mut hospitals = ALL.into_iter().map(start).collect::<io::Result<Vec<Child>>>()?;
    let rounds = [
        "introduced themselves",
        "dealt their shares",
        "began the key for products",
        "sent their encrypted sums",
        "sent their shares of the result",
    ];
    for (round, done) in rounds.iter().enumerate() {
        for hospital in &mut hospitals {
            let said = BufReader::new(hospital.stdout.as_mut().ok_or("it is piped")?)
                .read_line(&mut String::new())?;
            assert_eq!(said, 1, "a hospital has failed");
        }
        println!("{} hospitals {done}", hospitals.len());
        if round == 3 {
            let mut lost = hospitals.remove(1);
            lost.kill().and_then(|()| lost.wait())?;
            println!("hospital 2 is killed");
        }
        for hospital in &mut hospitals {
            hospital.stdin.as_mut().ok_or("it is piped")?.write_all(b"\n")?;
        }
    }
    for mut hospital in hospitals {
        assert!(hospital.wait()?.success());
    }
    Ok(())
}
