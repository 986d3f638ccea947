//! A party's file, across restarts, crashes and processes.

use std::fs;
use std::path::PathBuf;
use std::thread;

use cyclotome_core::Bfv;
use cyclotome_core::multiparty::{Committee, Founder, Party, Run};
use tempfile::TempDir;

use crate::{Rig, assert_fails, context, toy};

const VALUES: [[i32; 4]; 1] = [[1, 2, 3, 0]];
const RECORD: usize = 105;

fn on_disk() -> (Rig<Bfv>, PathBuf, TempDir) {
    let (folder, run) = (tempfile::tempdir().unwrap(), Run::begin(&context(toy(3)), 2).unwrap());
    let founders =
        (1..=3).map(|it| Founder::create(&run, it, folder.path().join(it.to_string())).unwrap());
    (Rig::of(founders.collect()), folder.path().join("1"), folder)
}

#[test]
fn a_restarted_party_resends_its_share_and_issues_no_other() {
    let (rig, path, _folder) = on_disk();
    let (x, restarted) = (rig.encrypt(&VALUES), || Party::open(&rig.context, &path).unwrap());
    let [ours, retry] = [[1, 2], [1, 3]].map(|it| rig.quorum(&it).decrypt(&x).unwrap());
    let share = restarted().answer(&ours).unwrap();
    assert!(restarted().answer(&ours).unwrap().to_bytes().unwrap() == share.to_bytes().unwrap());
    // The party that was open all along sees the record too.
    for party in [&restarted(), &rig.parties[0]] {
        assert_fails(party.answer(&retry), "with the participants [1, 2]");
        assert_eq!(party.decryptions_left().unwrap(), 63);
    }
    assert_eq!(rig.decrypt(ours.quorum(), &x), VALUES);
}

#[test]
fn a_founder_goes_on_after_a_restart_at_any_step() {
    let (folder, run) =
        (tempfile::tempdir().unwrap(), Run::begin(&context(toy::<Bfv>(3)), 2).unwrap());
    let (path, context) = (folder.path().join("party"), run.context());
    assert_fails(Founder::create(&run, 4, &path), "there is no party 4");
    let introduction = Founder::create(&run, 1, &path).unwrap().introduction().unwrap();
    assert_fails(Founder::create(&run, 1, &path), "exists");
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::PermissionsExt::mode(&fs::metadata(&path).unwrap().permissions())
            & 0o777,
        0o600
    );

    let [b, c, impostor] = [2, 3, 3].map(|it| Founder::in_memory(&run, it).unwrap());
    let found = |last: &Founder<Bfv>| {
        Committee::found(
            &run,
            [introduction.clone(), b.introduction().unwrap(), last.introduction().unwrap()],
        )
        .unwrap()
    };
    Founder::open(context, &path).unwrap().deal(&found(&c)).unwrap();
    assert_fails(
        Founder::open(context, &path).unwrap().deal(&found(&impostor)),
        "does not belong to the committee",
    );
    assert_fails(Party::open(context, &path), "party 1 has not finished");
    let rig = Rig::of(vec![Founder::open(context, &path).unwrap(), b, c]);
    assert_eq!(rig.decrypt(&rig.quorum(&[1, 3]), &rig.encrypt(&VALUES)), VALUES);
}

/// No share left before its record was whole.
#[test]
fn a_record_that_a_crash_cut_off_is_dropped() {
    let (rig, path, _folder) = on_disk();
    let requests = [(); 2]
        .map(|()| rig.encrypt(&VALUES))
        .map(|x| [[1, 2], [1, 3]].map(|it| rig.quorum(&it).decrypt(&x).unwrap()));
    requests.iter().for_each(|it| drop(rig.parties[0].answer(&it[0]).unwrap()));
    let whole = fs::read(&path).unwrap();
    // A file may have grown before its new bytes reached the disk.
    for (lost, zeros) in [(1, 0), (32, 0), (RECORD - 1, 0), (16, 16), (40, 4096), (RECORD, RECORD)]
    {
        fs::write(&path, [&whole[..whole.len() - lost], &vec![0; zeros]].concat()).unwrap();
        let party = Party::open(&rig.context, &path).unwrap();
        assert_fails(party.answer(&requests[0][1]), "with the participants [1, 2]");
        party.answer(&requests[1][1]).unwrap();
        assert_fails(
            Party::open(&rig.context, &path).unwrap().answer(&requests[1][0]),
            "with the participants [1, 3]",
        );
    }
    fs::write(&path, &whole[..whole.len() - RECORD]).unwrap();
    assert_fails(rig.parties[0].answer(&requests[1][1]), "its journal is damaged");
}

/// Its share may have left, so the record stays.
#[test]
fn a_record_that_lacks_only_the_end_of_its_checksum_is_mended() {
    let (rig, path, _folder) = on_disk();
    let x = rig.encrypt(&VALUES);
    rig.decrypt(&rig.quorum(&[1, 2]), &x);
    let (whole, retry) = (fs::read(&path).unwrap(), rig.quorum(&[1, 3]).decrypt(&x).unwrap());
    for (lost, zeros) in [(1, 1), (8, 8), (8, 8 + RECORD)] {
        fs::write(&path, [&whole[..whole.len() - lost], &vec![0; zeros]].concat()).unwrap();
        let party = Party::open(&rig.context, &path).unwrap();
        assert_fails(party.answer(&retry), "with the participants [1, 2]");
        assert!(fs::read(&path).unwrap() == whole);
    }
}

#[test]
fn a_damaged_file_is_refused_and_left_alone() {
    let (rig, path, _folder) = on_disk();
    rig.decrypt(&rig.quorum(&[1, 2]), &rig.encrypt(&[VALUES[0]; 2]));
    let whole = fs::read(&path).unwrap();
    let last = whole.len() - RECORD;
    let flipped = |(at, bit): (usize, usize)| {
        [&whole[..at], &[whole[at] ^ 1 << bit], &whole[at + 1..]].concat()
    };
    let flips =
        (0..whole.len()).step_by(7).map(|at| (at, at % 8)).chain((0..8).map(|bit| (last, bit)));
    // A flip that leaves only zeros from there on looks like a crash, and is mended.
    let flips =
        flips.filter(|&flip| flipped(flip)[flip.0..].iter().any(|&it| it != 0)).map(flipped);
    for damaged in flips.chain([[&whole[..last - RECORD], &whole[last..]].concat()]) {
        fs::write(&path, &damaged).unwrap();
        assert!(Party::open(&rig.context, &path).is_err() && fs::read(&path).unwrap() == damaged);
    }
}

#[test]
fn of_two_handles_that_race_only_one_answers() {
    let (rig, path, _folder) = on_disk();
    let handles =
        [2, 3].map(|other| (Party::open(&rig.context, &path).unwrap(), rig.quorum(&[1, other])));
    for _ in 0..30 {
        let x = rig.encrypt(&VALUES);
        let answered = thread::scope(|scope| {
            let threads = handles.each_ref().map(|(party, quorum)| {
                scope.spawn(|| party.answer(&quorum.decrypt(&x).unwrap()).is_ok())
            });
            threads.map(|it| it.join().unwrap())
        });
        assert_ne!(answered[0], answered[1]);
    }
}
