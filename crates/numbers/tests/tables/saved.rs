//! Random tables, saved with every mixture of habits.

use proptest::prelude::*;

use super::*;

const NAMES: [&str; 5] = ["age", "mean radius", "Größe", "V12", "dose"];

#[derive(Debug, Clone)]
struct Habits {
    separator: &'static str,
    line_end: &'static str,
    missing: &'static str,
    title: &'static str,
    id_prefix: &'static str,
    order: Vec<usize>,
    has_decimal_commas: bool,
    has_exponents: bool,
    has_quotes: bool,
    has_capitals: bool,
    has_id: bool,
    has_blank_rows: bool,
    is_utf_16: bool,
}

prop_compose! {
    fn habits()(
        separator in prop::sample::select(&[",", ";", "\t", "|"][..]),
        line_end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
        missing in prop::sample::select(&["", "NA", "nan"][..]),
        title in prop::sample::select(&["", "Dose by age, 2024", "# By me; today"][..]),
        id_prefix in prop::sample::select(&["", "P", "Ward B, bed "][..]),
        order in Just(Vec::from_iter(0..NAMES.len())).prop_shuffle(),
        [has_decimal_commas, has_exponents, has_quotes, has_capitals] in any::<[bool; 4]>(),
        [has_id, has_blank_rows, is_utf_16] in any::<[bool; 3]>(),
    ) -> Habits {
        Habits {
            separator, line_end, missing, title, id_prefix, order, has_decimal_commas,
            has_exponents, has_quotes, has_capitals, has_id, has_blank_rows, is_utf_16,
        }
    }
}

impl Habits {
    fn line(&self, id: &str, cell: impl Fn(usize) -> String) -> String {
        let cells = self.order.iter().map(|&feature| cell(feature));
        let quote = |text: String| {
            let is_quoted = self.has_quotes || text.contains(self.separator);
            if is_quoted { format!("\"{text}\"") } else { text }
        };
        let cells = self.has_id.then(|| id.into()).into_iter().chain(cells).map(quote);
        let ends = self.line_end.repeat(1 + usize::from(self.has_blank_rows));
        cells.collect::<Vec<_>>().join(self.separator) + &ends
    }

    fn number(&self, value: f32) -> String {
        let text = if self.has_exponents { format!("{value:E}") } else { format!("{value}") };
        if self.has_decimal_commas { text.replace('.', ",") } else { text }
    }

    fn save(&self, names: &[String], rows: &Rows) -> Vec<u8> {
        let mut text = format!("\u{FEFF}{}{}", self.title, self.line_end);
        text += &self.line("id", |at| match self.has_capitals {
            true => names[at].to_uppercase(),
            false => names[at].clone(),
        });
        for (id, row) in rows.iter().enumerate() {
            let cell = |at: usize| row[at].map_or(self.missing.into(), |value| self.number(value));
            text += &self.line(&format!("{}{id}", self.id_prefix), cell);
        }
        match self.is_utf_16 {
            true => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            false => text.into_bytes(),
        }
    }
}

/// The last row shows the decimal mark, and every row has a value, so no file is ambiguous.
fn rows() -> impl Strategy<Value = Rows> {
    let value = prop_oneof![
        prop::num::f32::NORMAL | prop::num::f32::POSITIVE | prop::num::f32::NEGATIVE,
        (-9999..9999i16).prop_map(f32::from),
        (-9999..9999i16).prop_map(|thousandths| f32::from(thousandths) / 1000.0),
    ];
    let row = prop::collection::vec(prop::option::weighted(0.7, value), NAMES.len())
        .prop_filter("all missing", |row| row.iter().any(Option::is_some));
    prop::collection::vec(row, 0..6)
        .prop_map(|rows| [rows, vec![vec![Some(1.25); NAMES.len()]]].concat())
}

proptest! {
    #[test]
    fn named_features_come_back_exactly(habits in habits(), rows in rows()) {
        let file = habits.save(&NAMES.map(String::from), &rows);
        prop_assert_eq!(read(file, &Features::named(NAMES)), Ok(rows));
    }

    #[test]
    fn unnamed_features_come_back_exactly(mut habits in habits(), rows in rows()) {
        let features = Features::unnamed(NAMES.len());
        let numbered: Vec<_> = (0..NAMES.len()).map(|feature| format!("f{feature}")).collect();
        prop_assert_eq!(read(habits.save(&numbered, &rows), &features), Ok(rows.clone()));
        habits.order.sort_unstable();
        prop_assert_eq!(read(habits.save(&NAMES.map(String::from), &rows), &features.by_position()), Ok(rows));
    }
}
