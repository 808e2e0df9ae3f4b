//! Whether a yes-or-no outcome runs the same way across a threshold as the source's consequence.
//!
//! A cut in the right place says nothing of its direction, since `< 5` may be the failing case of
//! "at least 5". So this speaks only where the words and the output's name both leave no doubt.

use indexmap::IndexMap;

use super::column::words;
use super::passages::{Library, Reading};
use super::table::{Agreement, Study};
use crate::decision::{OutputCell, Rule};
use crate::feel::Value;
use crate::source::Role;

const EXCEPTING: &str = "unless except excluding";
const CONDITIONAL: &str = "if when where whenever who whose which provided unless except";
const NEGATIVE: &str = "not no never neither nor none cannot without t non ineligible excluded exempt \
    disqualified denied refused prohibited rejected barred fails ceases loses forfeits";
const MODAL: &str = "must shall may should will can";
/// Names for "the provision's consequence follows", whatever that is.
const NEUTRAL: &str = "applies outcome result holds output";
const ENTITLING: &str = "eligible entitled qualifies qualify qualified yes";
const IDLE: &str = "is are has have be was to for the";

fn among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

fn has(words: &[String], list: &str) -> bool {
    words.iter().any(|word| among(word, list))
}

/// For each bound, the first rule that runs against it, unless another runs with it.
pub fn reversals<'a, 't>(study: &Study, agreements: &'a [Agreement<'t>]) -> Vec<&'a Agreement<'t>> {
    let mut by_bound: IndexMap<_, Vec<&Agreement>> = IndexMap::new();
    for it in agreements {
        by_bound
            .entry((it.cell.column, it.bound.clause, it.bound.index))
            .or_default()
            .push(it);
    }
    let reversal = |rules: Vec<&'a Agreement<'t>>| {
        let bound = &rules[0].bound;
        let setting = Setting::of(study.library, bound)?;
        let mut against = None;
        for it in rules {
            let within = Some(it.cut.side) == bound.quantity().side();
            if (within != setting.excepted) == setting.follows(study, it.rule)? {
                return None;
            }
            against = against.or(Some(it).filter(|it| study.shape(it.cell).cuts.len() == 1));
        }
        against
    };
    by_bound.into_values().filter_map(reversal).collect()
}

/// The words around a bound.
struct Setting {
    /// Those of its sentence and lead-ins, without its own.
    words: Vec<String>,
    /// Whether the consequence is for the values outside it.
    excepted: bool,
}

impl Setting {
    fn of(library: &Library, bound: &Reading) -> Option<Self> {
        let clause = library.clause(bound.clause);
        let range = bound.range();
        let (start, end) = (
            bound.all[range.start].phrase.start,
            bound.all[range.end - 1].phrase.end,
        );
        let before = clause.words[..start].rsplit(". ").next()?;
        let after = clause.words[end..].split(". ").next()?;
        let above = library.ancestors(bound.clause).map(|at| library.clause(at));
        let lead_ins: Vec<&str> = above
            .filter(|it| it.role != Role::Heading)
            .map(|it| it.words.as_str())
            .collect();
        let mut excepted = false;
        for text in lead_ins.iter().chain([&before]) {
            let phrase = words(
                text.trim_end_matches([',', ' '])
                    .rsplit([',', ';'])
                    .next()?,
            );
            let opening = phrase
                .iter()
                .rposition(|it| among(it, CONDITIONAL))
                .unwrap_or(0);
            let other_than = phrase.windows(2).any(|it| it == ["other", "than"]);
            // An exception set off by commas may end before the bound, or may not.
            let aside = !has(&phrase, EXCEPTING) && has(&words(text), "unless");
            if has(&phrase[opening..], NEGATIVE) || other_than || aside {
                return None;
            }
            excepted ^= has(&phrase, EXCEPTING);
        }
        let commands = words(before).last().is_some_and(|it| among(it, MODAL));
        let texts = lead_ins.iter().chain([&before, &after]);
        let words = texts.flat_map(|it| words(it)).collect();
        (!commands && clause.role != Role::TableRow).then_some(Self { words, excepted })
    }

    /// Whether a rule gives the consequence, where its result can be read so.
    fn follows(&self, study: &Study, rule: &Rule) -> Option<bool> {
        let ([output], [OutputCell::Literal(value)]) =
            (study.table.outputs.as_slice(), rule.then.as_slice())
        else {
            return None;
        };
        let (name, holds) = match value {
            Value::Boolean(holds) => (words(&output.name), *holds),
            Value::String(text) if among(&text.to_lowercase(), "yes no") => {
                (words(&output.name), text.len() == 3)
            }
            Value::String(text) => match words(text).join(" ").as_str() {
                "ineligible" | "not eligible" => (words("eligible"), false),
                "eligible" => (words("eligible"), true),
                _ => return None,
            },
            _ => return None,
        };
        let name: Vec<&String> = name.iter().filter(|it| !among(it, IDLE)).collect();
        let all = |test: &dyn Fn(&str) -> bool| !name.is_empty() && name.iter().all(|it| test(it));
        let stem = |word: &'_ str| word.trim_end_matches(['s', 'd', 'e']).to_owned();
        let is_said = |word: &str| self.words.iter().any(|it| stem(it) == stem(word));
        let affirmed = !has(&self.words, NEGATIVE);
        let readable = all(&|it| it == "applies")
            || affirmed && all(&|it| among(it, NEUTRAL) || is_said(it))
            || affirmed && all(&|it| among(it, ENTITLING)) && has(&self.words, ENTITLING);
        readable.then_some(holds)
    }
}
