//! The options that settle what a model's file leaves open.

use std::path::Path;

use cyclotome_trees::{Answers, Error, Model, Schema};

use crate::describe::count;
use crate::failure::{About, Result};
use crate::output::note;
use crate::reading::{Names, names};

pub const MISSING_FIX: &str =
    "--missing 0 for a sparse matrix, --missing X for missing=X, and else --missing nan";

/// The answers that a client can give too, if its schema lacks them.
#[derive(clap::Args)]
pub struct RowAnswers {
    /// What stood for a missing value in training: 0 for a sparse matrix, XGBoost's `missing`, or nan
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    pub missing: Option<f32>,
    /// For a model without names: the columns are in the order of training, whatever they are called
    #[arg(long)]
    pub by_position: bool,
}

#[derive(clap::Args)]
pub struct AnswerOptions {
    #[command(flatten)]
    rows: RowAnswers,
    /// The names of the features in the order of training, for a model that has none
    #[arg(long, value_name = "A,B,...", value_parser = names, conflicts_with = "by_position")]
    feature_names: Option<Names>,
    /// A feature's categories in the order of training, if the model lacks them. Repeat it for more
    #[arg(long, value_name = "FEATURE=A,B,...", value_parser = categories)]
    categories: Vec<(String, Names)>,
    /// The table holds the codes of the categories that have no names
    #[arg(long)]
    category_codes: bool,
    /// Use the trees after best_iteration too, as a Python Booster does
    #[arg(long)]
    all_trees: bool,
}

fn categories(text: &str) -> std::result::Result<(String, Names), String> {
    let (feature, list) = text.split_once('=').ok_or("start with the feature's name and =")?;
    Ok((feature.into(), names(list)?))
}

impl AnswerOptions {
    /// `path` is the file of the model.
    pub fn schema(&self, model: &Model, path: &Path) -> Result<Schema> {
        let mut answers = Answers::default();
        (answers.missing, answers.by_position) = (self.rows.missing, self.rows.by_position);
        (answers.category_codes, answers.all_trees) = (self.category_codes, self.all_trees);
        answers.feature_names = self.feature_names.clone().unwrap_or_default();
        answers.categories.extend(self.categories.iter().cloned());
        let schema = Schema::with_answers(model, &answers).map_err(|error| match error {
            Error::MaybeSparse { .. } => format!("{error} ({MISSING_FIX})"),
            Error::UnnamedCategories { .. } => {
                format!("{error} (--categories FEATURE=A,B,... or --category-codes)")
            }
            error => error.to_string(),
        });
        let schema = schema.about(path.display())?;
        note_later_trees(model, path, &schema);
        Ok(schema)
    }
}

pub fn note_later_trees(model: &Model, path: &Path, schema: &Schema) {
    if model.later_tree_count() > 0 && !schema.has_all_trees() {
        let (path, later) = (path.display(), count(model.later_tree_count(), "tree"));
        note(format_args!(
            "{path}: left out {later} after best_iteration; a schema with --all-trees keeps them"
        ));
    }
}
