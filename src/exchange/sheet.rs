//! Decision tables to and from spreadsheets: our own layout, and sheets made with no knowledge of it.
//!
//! INVARIANT: a cell that could mean two things is a question or a problem, and while there is
//! either, there are no files. `docs/spreadsheets.md` is the manual.

mod about;
mod answers;
mod blanks;
mod body;
mod book;
mod cites;
mod columns;
mod draft;
mod frame;
mod habits;
mod layout;
mod meaning;
mod ranges;
mod reading;
mod render;
mod roles;
mod table;
mod text;
mod types;
mod words;
pub mod xlsx;

pub use answers::{Answers, Blanks, HiddenRules};
pub use book::Workbook;
pub use columns::name as column_name;
pub use draft::import;
pub(crate) use ranges::range_as_feel;
pub use reading::{
    Basis, CellReading, Choice, ColumnReading, Reading, Role, RowReading, Setting, TableReading,
};
pub use render::{export_csv, export_xlsx};
pub use words::is_no_value;
