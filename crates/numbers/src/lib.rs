//! Reads files of numbers as people and spreadsheets save them. Where a file has two readings, the
//! error names the line, the column and the cause. A [`List`] is all the numbers of a file, and a
//! [`Table`] is the rows that a model takes.
//!
//! ```
//! use cyclotome_numbers::{DecimalMark, List};
//!
//! let list = List::<f64>::read(b"width;height\r\n1,5;-2\r\n", None)?;
//! assert_eq!(list.values(), [1.5, -2.0]);
//!
//! let doubt = List::<f64>::read(b"1,234", None).unwrap_err();
//! assert!(doubt.to_string().starts_with("line 1, column 1: `1,234`"));
//! assert_eq!(List::<f64>::read(b"1,234", Some(DecimalMark::Comma))?.values(), [1.234]);
//! # Ok::<(), cyclotome_numbers::Error>(())
//! ```
#![forbid(unsafe_code)]

mod columns;
mod error;
mod features;
mod head;
mod list;
mod mark;
mod names;
mod note;
mod number;
mod record;
mod rows;
mod table;

pub use error::{Cause, Error, Position, Result};
pub use features::Features;
pub use list::{FirstRow, List, ListOptions};
pub use mark::DecimalMark;
pub use note::Note;
pub use number::Number;
pub use rows::EmptyRows;
pub use table::Table;

/// The most numbers in a [`List`]. It bounds the memory that one can take.
pub const MAX_NUMBERS: usize = 1 << 22;
