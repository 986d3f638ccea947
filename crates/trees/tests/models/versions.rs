//! Files and margins from real XGBoost, which `data/versions/record.py` wrote.

use cyclotome_trees::{Model, ModelError, Task};

const RECORDS: [(&str, &str); 6] = [
    ("1.7.6", include_str!("../data/versions/1.7.6.tsv")),
    ("2.1.4", include_str!("../data/versions/2.1.4.tsv")),
    ("3.1.3", include_str!("../data/versions/3.1.3.tsv")),
    ("3.2.0", include_str!("../data/versions/3.2.0.tsv")),
    ("3.3.0", include_str!("../data/versions/3.3.0.tsv")),
    ("3.4.1", include_str!("../data/versions/3.4.1.tsv")),
];

struct Case {
    name: &'static str,
    rows: Vec<Vec<f32>>,
    margins: Vec<Vec<f32>>,
    file: &'static [u8],
}

fn cases(record: &'static str) -> impl Iterator<Item = Case> {
    record.lines().map(|line| {
        let [name, rows, margins, file] = Vec::from_iter(line.split('\t')).try_into().unwrap();
        Case { name, rows: table(rows), margins: table(margins), file: file.as_bytes() }
    })
}

fn table(text: &str) -> Vec<Vec<f32>> {
    let cell = |cell: &str| if cell.is_empty() { f32::NAN } else { cell.parse().unwrap() };
    text.split_terminator(';').map(|row| row.split(',').map(cell).collect()).collect()
}

fn file(record: &'static str, name: &str) -> &'static [u8] {
    cases(record).find(|case| case.name == name).expect(name).file
}

#[test]
fn margins_equal_those_of_each_version() {
    for (version, record) in RECORDS {
        let mut compared = 0;
        for case in cases(record).filter(|case| !case.rows.is_empty()) {
            let label = format!("{} from {version}", case.name);
            let model = Model::from_json(case.file).expect(&label);
            assert_eq!(case.rows.len(), case.margins.len(), "{label}");
            for (row, expected) in case.rows.iter().zip(&case.margins) {
                let margins = model.margins(row).expect(&label);
                assert_eq!(margins.len(), expected.len(), "{label}");
                for (margin, &expected) in margins.into_iter().zip(expected) {
                    let error = (margin - f64::from(expected)).abs() / margin.abs().max(1.0);
                    assert!(error < 1e-6, "{label}: {margin} for {expected} at {row:?}");
                }
            }
            compared += 1;
        }
        assert!(compared >= 26, "{version} has only {compared} models");
    }
}

#[test]
fn the_objective_and_the_outputs_decide_the_task() {
    for (version, record) in RECORDS {
        for (name, task, outputs) in [
            ("binary:logistic", Task::Binary, 1),
            ("binary:logitraw", Task::Binary, 1),
            ("binary:hinge", Task::Binary, 1),
            ("multi:softmax", Task::MultiClass, 3),
            ("multi:softprob", Task::MultiClass, 3),
            ("reg:logistic", Task::Regression, 1),
            ("count:poisson", Task::Regression, 1),
            ("rank:ndcg", Task::Regression, 1),
            ("multi-label", Task::Regression, 2),
            ("multi-target", Task::Regression, 2),
        ] {
            let model = Model::from_json(file(record, name)).unwrap();
            assert_eq!((model.task(), model.output_count()), (task, outputs), "{name} {version}");
        }
    }
}

#[test]
fn feature_names_are_optional() {
    for (_, record) in RECORDS {
        let [named, unnamed] =
            ["named", "pruned"].map(|name| Model::from_json(file(record, name)).unwrap());
        let names = ["age", "mean radius", "Dose (µg)", "income", "visits", "x.5"];
        assert_eq!(named.feature_names(), names);
        assert!(unnamed.feature_names().is_empty());
        assert_eq!([named.feature_count(), unnamed.feature_count()], [6, 6]);
    }
}

#[test]
fn other_boosters_and_categorical_splits_are_refused_by_name() {
    for (version, record) in RECORDS {
        let error = |name| Model::from_json(file(record, name)).unwrap_err();
        for name in ["dart", "gblinear"] {
            assert_eq!(error(name), ModelError::Booster { name: name.into() }, "{version}");
        }
        let categorical = ModelError::CategoricalSplit { tree: 0, feature: "kind".into() };
        assert_eq!(error("categorical"), categorical, "{version}");
    }
}

#[test]
fn a_file_cut_short_is_refused() {
    let whole = file(RECORDS[5].1, "named");
    for length in 0..whole.len() {
        assert!(Model::from_json(&whole[..length]).is_err(), "{length} bytes");
    }
}

#[test]
fn a_changed_digit_gives_an_error_or_finite_margins() {
    for (_, record) in [RECORDS[1], RECORDS[5]] {
        for name in ["pruned", "vector-leaves", "stopped-wrapper"] {
            let whole = file(record, name);
            let digits = (0..whole.len()).filter(|&at| whole[at].is_ascii_digit());
            for (at, byte) in digits.flat_map(|at| b"029-".map(|byte| (at, byte))) {
                let mut changed = whole.to_vec();
                changed[at] = byte;
                if let Ok(model) = Model::from_json(&changed) {
                    let margins = model.margins(&vec![0.0; model.feature_count()]).unwrap();
                    assert!(margins.iter().all(|margin| margin.is_finite()), "{name} at {at}");
                }
            }
        }
    }
}
