//! Functions of dates and durations.

use super::Arity::Exact;
use super::Parameter::{Date, Number, Text};
use super::{Call, Function, Returns, function};
use crate::feel::error::mention;
use crate::feel::eval::Evaluated;
use crate::feel::{Value, temporal};

#[rustfmt::skip]
pub const TABLE: &[Function] = &[
    function("date",                      &[Date],                   Exact, Returns::Date,   |call| call.date(0).map(Value::Date)),
    function("date",                      &[Number, Number, Number], Exact, Returns::Date,   date_from_parts),
    function("duration",                  &[Text],                   Exact, Returns::Any,    duration),
    function("years and months duration", &[Date, Date],             Exact, Returns::Months, months_between),
    function("day of week",               &[Date],                   Exact, Returns::Text,   |call| formatted(call, "%A")),
    function("month of year",             &[Date],                   Exact, Returns::Text,   |call| formatted(call, "%B")),
    function("day of year",               &[Date],                   Exact, Returns::Number, |call| Ok(i64::from(call.date(0)?.day_of_year()).into())),
    function("week of year",              &[Date],                   Exact, Returns::Number, |call| Ok(i64::from(call.date(0)?.iso_week_date().week()).into())),
    function("last day of month",         &[Date],                   Exact, Returns::Date,   |call| Ok(Value::Date(call.date(0)?.last_of_month()))),
];

fn date_from_parts(call: &mut Call) -> Evaluated {
    temporal::date_from_parts(call.whole(0)?, call.whole(1)?, call.whole(2)?).map(Value::Date)
}

fn duration(call: &mut Call) -> Evaluated {
    temporal::parse_duration(call.text(0)?).ok_or_else(|| {
        let problem = format!(
            "{} is not a duration in either days, like P30D, or years and months, like P1Y6M",
            mention(&call.values[0])
        );
        call.invalid(0, problem)
    })
}

fn months_between(call: &mut Call) -> Evaluated {
    Ok(Value::MonthsDuration(temporal::months_between(
        call.date(0)?,
        call.date(1)?,
    )))
}

fn formatted(call: &mut Call, format: &str) -> Evaluated {
    Ok(call.date(0)?.strftime(format).to_string().as_str().into())
}
