//! What an import is told.

use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::grid::{DateOrder, DecimalMark};

/// Settles what a spreadsheet leaves open. What the sheet itself states comes first.
#[derive(Debug, Default, Clone, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct Answers {
    /// The sheet that holds the table, where there are several
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// The number of the row that holds the column headings
    #[arg(long, value_name = "ROW")]
    pub header_row: Option<u32>,
    /// The columns that hold results, by name or letter, with commas between
    #[arg(long, value_name = "COLUMNS")]
    pub outputs: Option<String>,
    /// The columns to leave out, likewise
    #[arg(long, value_name = "COLUMNS")]
    pub ignore: Option<String>,
    /// The types of columns, as in code=text,due=date
    #[arg(long, value_name = "TYPES")]
    pub types: Option<String>,
    /// unique, first, priority, any, collect, collect-sum, collect-min, collect-max, collect-count, rule-order or output-order
    #[arg(long, value_name = "POLICY")]
    pub hit_policy: Option<String>,
    /// The decimal mark
    #[arg(long)]
    #[param(inline)]
    pub decimal: Option<DecimalMark>,
    /// The order of dates in figures
    #[arg(long)]
    #[param(inline)]
    pub dates: Option<DateOrder>,
    /// What an empty condition means
    #[arg(long)]
    #[param(inline)]
    pub blanks: Option<Blanks>,
    /// What to do with rules that are hidden or struck out
    #[arg(long)]
    #[param(inline)]
    pub hidden: Option<HiddenRules>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Deserialize,
    ToSchema,
    clap::ValueEnum,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Blanks {
    /// Any value
    Any,
    /// The same as the cell above
    Above,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Deserialize,
    ToSchema,
    clap::ValueEnum,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum HiddenRules {
    Read,
    Skip,
}
