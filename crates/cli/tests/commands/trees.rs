use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::Folder;

const CLIENT: &str = "--schema schema.json --secret-key secret";
const SERVER: &str = "--model model.json --schema schema.json --keys keys";
const PREDICT: &str = "trees predict --model model.json --output found.csv";

/// Splits on a and b, but not on c.
const SMALL_MODEL: &[u8] = include_bytes!("../../../trees/tests/data/stored/model.json");
const SMALL_TABLE: &[u8] = b"a,b,c\n0.5,1,0\n-1.5,,0\n2,-3.25,0\n";

pub fn device() -> String {
    let names = std::env::var("CYCLOTOME_TEST_DEVICE").unwrap_or_default();
    format!("--device {}", names.split(',').find(|name| name.contains("cuda")).unwrap_or("cpu"))
}

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("data").join(name)
}

impl Folder {
    fn with_model(source: &Path) -> Self {
        let folder = Self::empty();
        for name in ["samples.csv", "expected.csv"] {
            folder.write(name, &fs::read(source.join(name)).unwrap());
        }
        let model =
            fs::read(source.join("model.json")).or_else(|_| fs::read(source.join("model.ubj")));
        folder.write("model.json", &model.unwrap());
        folder
    }

    fn with_small_model() -> Self {
        let folder = Self::empty();
        folder.write("model.json", SMALL_MODEL);
        folder.write("samples.csv", SMALL_TABLE);
        folder
    }

    /// Leaves `schema.json`, `secret`, `keys`, `query`, `reply` and `found.csv`.
    fn play_both_parties(&self) {
        self.succeeds("trees schema --model model.json --output schema.json");
        for line in [
            format!("keygen {CLIENT} --keys keys"),
            format!("encrypt {CLIENT} --data samples.csv --output query"),
            format!("evaluate {SERVER} --query query --output reply"),
            format!("decrypt {CLIENT} --reply reply --output found.csv"),
        ] {
            self.succeeds(&format!("trees {line} {}", device()));
        }
    }

    fn predicted(&self, options: &str) -> Vec<u8> {
        self.succeeds(&format!("{PREDICT} {options} {}", device()));
        self.read("found.csv")
    }

    fn agrees_with_xgboost(&self, model: &Path) {
        let [found, expected] = ["found.csv", "expected.csv"].map(|name| self.read(name));
        let [found, expected] = [&found, &expected].map(|csv| str::from_utf8(csv).unwrap().lines());
        assert_eq!(found.clone().count(), expected.clone().count(), "{model:?}");
        let mut lines = found.zip(expected);
        // Some files have no probabilities or predictions.
        assert!(
            lines.next().is_some_and(|(found, expected)| found.starts_with(expected)),
            "{model:?}"
        );
        // Where all margins are small, so is the tolerance.
        let margins = lines.clone().flat_map(|(_, expected)| expected.split(',').skip(1));
        let largest = margins.map(|cell| cell.parse::<f64>().unwrap().abs()).fold(0.0, f64::max);
        let unit = (10.0 * largest).min(1.0);
        for (found, expected) in lines {
            let [a, b] = [found, expected].map(|line| line.split(',').collect::<Vec<_>>());
            let is_close = |column: usize| {
                let [a, b] = [a[column], b[column]].map(|cell| cell.parse::<f64>().unwrap());
                (a - b).abs() <= 0.001 * b.abs().max(unit)
            };
            let agrees = a.len() >= b.len() && a[0] == b[0] && (1..b.len()).all(is_close);
            assert!(agrees, "{model:?}: {found} for {expected}");
        }
    }
}

#[test]
fn two_parties_classify_the_tumours_with_an_upload_below_a_megabyte() {
    let folder = Folder::with_model(&data("tumour-genes"));
    folder.play_both_parties();
    folder.agrees_with_xgboost(&data("tumour-genes"));
    assert!(folder.read("query").len() <= 1_000_000);
}

#[test]
fn predict_follows_missing_values_and_keeps_a_near_tie() {
    let folder = Folder::with_model(&data("breast-cancer"));
    folder.predicted("--data samples.csv");
    folder.agrees_with_xgboost(&data("breast-cancer"));
}

#[test]
fn the_default_regressor_answers_a_few_rows_whatever_its_file_is_called() {
    let folder = Folder::with_model(&data("diabetes"));
    for name in ["samples.csv", "expected.csv"] {
        let text = String::from_utf8(folder.read(name)).unwrap();
        folder.write(name, String::from_iter(text.split_inclusive('\n').take(4)).as_bytes());
    }
    folder.predicted("--data samples.csv");
    folder.agrees_with_xgboost(&data("diabetes"));
}

#[test]
fn a_reply_to_an_earlier_query_is_refused_unless_that_query_is_given() {
    let folder = Folder::with_small_model();
    folder.play_both_parties();
    folder.succeeds(&format!("trees encrypt {CLIENT} --data samples.csv --output later"));
    let decrypt = format!("trees decrypt {CLIENT} --reply reply --output -");
    folder.fails(&decrypt, "reply: it answers another query");
    folder.fails(&format!("{decrypt} --query later"), "reply: it answers another query");
    fs::remove_file(folder.0.path().join("secret.latest-query")).unwrap();
    folder.fails(&decrypt, "no record of the query");
    assert_eq!(
        folder.succeeds(&format!("{decrypt} --query query")).as_bytes(),
        folder.read("found.csv")
    );
}

#[cfg(unix)]
#[test]
fn the_latest_query_is_known_through_a_link_and_in_a_pipeline() {
    let folder = Folder::with_small_model();
    folder.play_both_parties();
    std::os::unix::fs::symlink("secret", folder.0.path().join("link")).unwrap();
    folder.succeeds(
        "trees encrypt --schema schema.json --secret-key link --data samples.csv --output later",
    );
    folder.fails(&format!("trees decrypt {CLIENT} --reply reply --output -"), "another query");

    let mut pipe = Stdio::null();
    let children = [
        format!("encrypt {CLIENT} --data samples.csv --output -"),
        format!("evaluate {SERVER} --query /dev/stdin --output -"),
        format!("decrypt {CLIENT} --reply /dev/stdin --output piped.csv"),
    ]
    .map(|line| {
        let input = std::mem::replace(&mut pipe, Stdio::null());
        let mut child = folder
            .command(&format!("trees {line}"))
            .stdin(input)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        pipe = child.stdout.take().unwrap().into();
        child
    });
    assert_eq!(children.map(|mut child| child.wait().unwrap().success()), [true; 3]);
    assert_eq!(folder.read("piped.csv"), folder.read("found.csv"));
}

#[test]
fn files_of_version_1_give_what_they_gave() {
    let (folder, stored) = (Folder::empty(), data("../../trees/tests/data/stored"));
    for name in ["model.json", "schema.json", "secret", "query", "reply"] {
        folder.write(name, &fs::read(stored.join(name)).unwrap());
    }
    folder.write("samples.csv", SMALL_TABLE);
    folder.succeeds(&format!("trees keygen {CLIENT} --reuse --keys keys"));
    folder.succeeds(&format!("trees encrypt {CLIENT} --data samples.csv --output later"));
    folder.succeeds(&format!("trees evaluate {SERVER} --query query --output again"));
    let [before, again] = ["reply", "again"]
        .map(|reply| folder.reports(&format!("trees decrypt {CLIENT} --reply {reply} --output -")));
    assert!(before.0.starts_with("class,margin_0,margin_1,margin_2\n1,-0.335"), "{before:?}");
    assert!(before.0 == again.0 && again.1.contains("does not say which query"), "{again:?}");
}

#[test]
#[ignore = "needs the folders of crates/trees/tests/train.py in CYCLOTOME_TEST_MODELS"]
fn freshly_trained_models_agree_with_xgboost() {
    let root = std::env::var("CYCLOTOME_TEST_MODELS").unwrap();
    let models: Vec<_> = fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!models.is_empty());
    for model in models {
        let folder = Folder::with_model(&model);
        let options = fs::read_to_string(model.join("options")).unwrap();
        folder.predicted(&format!("--data samples.csv {options}"));
        folder.agrees_with_xgboost(&model);
    }
}

#[test]
fn rows_past_one_block_keep_their_order() {
    let folder = Folder::with_small_model();
    let repeated = |csv: &[u8]| {
        let (header, rows) = str::from_utf8(csv).unwrap().split_once('\n').unwrap();
        format!("{header}\n{}", rows.repeat(6000)).into_bytes()
    };
    let expected = repeated(&folder.predicted("--data samples.csv"));
    folder.write("samples.csv", &repeated(SMALL_TABLE));
    assert!(folder.predicted("--data samples.csv") == expected);
    folder.play_both_parties();
    assert!(folder.read("found.csv") == expected);
}

#[test]
fn a_table_from_a_spreadsheet_or_a_pipe_gives_the_clean_result() {
    let folder = Folder::with_small_model();
    let clean = folder.predicted("--data samples.csv");
    let saved = "\u{feff}Ward 3\r\n\r\nid;B;\"A\"\r\nx;1;0,5\r\ny;NA;-1,5\r\n\r\nz;-3,25;2\r\n";
    folder.write("saved.csv", &saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(folder.predicted("--data saved.csv"), clean);

    for name in ["-", "/dev/stdin"] {
        let line = format!("trees predict --model model.json --data {name} --output /dev/stdout");
        let mut command = folder.command(&line);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(saved.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.stdout, clean);
        let notes = String::from_utf8(output.stderr).unwrap();
        assert!(notes.lines().all(|line| line.starts_with("note: ")), "{notes}");
        assert!(notes.contains("as a title") && notes.contains("3 rows"), "{notes}");
    }
}

#[test]
fn a_table_in_doubt_is_refused_until_an_option_settles_it() {
    let folder = Folder::with_small_model();
    for (table, cause, option, clean) in [
        ("a;b\n1,250;2\n", "--decimal-mark", "--decimal-mark comma", "a,b\n1.25,2\n"),
        ("a,b\n1,2\n,\n3,\n", "--empty-rows", "--empty-rows missing", "a,b\n1,2\nNA,NA\n3,NA\n"),
    ] {
        folder.write("doubt.csv", table.as_bytes());
        folder.write("clean.csv", clean.as_bytes());
        folder.fails(&format!("{PREDICT} --data doubt.csv"), cause);
        let settled = folder.predicted(&format!("--data doubt.csv {option}"));
        assert_eq!(settled, folder.predicted("--data clean.csv"));
    }
    folder.write("bad.csv", b"a,b\n1,2\n3,high\n");
    folder.fails(&format!("{PREDICT} --data bad.csv"), "bad.csv: line 3, column 2");
    folder.fails(&format!("{PREDICT} --data absent.csv"), "cannot read absent.csv");
}

#[test]
fn a_wrong_file_is_named_and_no_output_changes() {
    let folder = Folder::with_small_model();
    folder.play_both_parties();
    folder.succeeds("trees keygen --schema schema.json --secret-key other --keys other-keys");
    let query = folder.read("query");
    folder.write("short", &query[..query.len() - 1]);
    folder.write("long", &query.repeat(2));
    let linear = str::from_utf8(SMALL_MODEL).unwrap().replace("\"gbtree\"", "\"gblinear\"");
    folder.write("linear.json", linear.as_bytes());

    let evaluate = |rest: &str| format!("evaluate {SERVER} --output reply {rest}");
    let decrypt = |rest: &str| format!("decrypt --schema schema.json --output found.csv {rest}");
    for (line, cause) in [
        (evaluate("--query short"), "short: the input is truncated"),
        (evaluate("--query long"), "long: more bytes follow"),
        (evaluate("--query keys"), "keys: expected a query, but found a client's keys"),
        (evaluate("--query ."), "cannot read ."),
        (evaluate("--query query").replace(" keys", " other-keys"), "another secret key"),
        (evaluate("--query query").replace(" keys", " secret"), "secret: expected a client's keys"),
        (evaluate("--query query").replace("reply", "query"), "also uses that file"),
        (evaluate("--query query").replace("reply", "secret"), "holds a secret key"),
        (evaluate("--query query").replace("reply", "/dev/full"), "error: cannot write /dev/full"),
        (decrypt("--secret-key other --reply reply"), "reply: it was made under another secret"),
        (decrypt("--secret-key secret --reply query"), "query: expected a reply"),
        (format!("keygen {CLIENT} --keys keys"), "only with --force"),
        (format!("keygen {CLIENT} --force --keys secret"), "also uses that file"),
        ("keygen --schema model.json --secret-key new --keys keys".into(), "not a valid schema"),
        ("schema --model linear.json --output schema.json".into(), "gblinear"),
        ("schema --model samples.csv --output schema.json".into(), "samples.csv: "),
    ] {
        folder.fails(&format!("trees {line}"), cause);
    }
}

#[test]
fn keys_made_again_serve_an_earlier_query() {
    let folder = Folder::with_small_model();
    folder.play_both_parties();
    let keys = folder.read("keys");
    folder.succeeds(&format!("trees keygen {CLIENT} --reuse --keys keys"));
    assert!(folder.read("keys") != keys);
    folder.succeeds(&format!("trees evaluate {SERVER} --query query --output reply"));
    let csv =
        folder.succeeds(&format!("trees decrypt {CLIENT} --reply reply --output /dev/stdout"));
    assert_eq!(csv.as_bytes(), folder.read("found.csv"));
}

#[cfg(unix)]
#[test]
fn a_terminal_gets_a_progress_bar() {
    use std::io::Read;

    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
    let terminal = ptsname(&screen, []).unwrap().into_string().unwrap();
    let terminal = fs::File::options().write(true).open(terminal).unwrap();
    let (folder, line) = (Folder::with_small_model(), format!("{PREDICT} --data samples.csv"));
    let mut child = folder.command(&line).env("TERM", "xterm").stderr(terminal).spawn().unwrap();
    let mut shown = Vec::new();
    // Linux ends a terminal with an error.
    let _ = fs::File::from(screen).read_to_end(&mut shown);
    assert!(child.wait().unwrap().success());
    let shown = String::from_utf8(shown).unwrap();
    assert!(shown.contains("predicting [") && shown.contains('%'), "{shown}");
}
