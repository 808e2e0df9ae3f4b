//! Reads one sentence as a function: when it applies, what it is about, and what it demands.

use super::collect::{self, Stance};
use super::expression::{Expr, Function};
use super::phrase::Literals;
use super::{Gap, parse, predicate};
use crate::finding::Reason;
use crate::language::quantity;
use crate::source::pattern;

pub const MAX_BYTES: usize = 400;
const MAX_NAME_WORDS: usize = 9;
/// Longer words before a colon say something of their own.
const MAX_LABEL_WORDS: usize = 4;

const TANGLED: Gap = Gap::unsupported(
    "Its conditions or requirements can be combined in more than one way. State each on its own.",
);
const NO_DEMAND: Gap = Gap::unsupported("It does not say what must or must never be so.");
const ADVICE: Gap = Gap {
    reason: Reason::Discretion,
    note: "It advises or permits, and does not require.",
};

pattern!(
    MODAL,
    r"(?i)(?:^|\s)(?:((?:must|shall|may|can|will|should) never|(?:must|shall|may) not(?: ever)?|mustn't|cannot|can't|",
    r"(?:is|are) never|never(?: ever)?|do not|don't|does not|doesn't|(?:is|are) not (?:allowed|permitted) to)|",
    r"(?:must|shall)(?: always)?|(?:is|are) always|always|(?:needs?|has|have|(?:is|are) required) to)(?::?\s|$)",
);
pattern!(
    ADVISES,
    r"(?i)\b(?:should|shouldn't|ought|prefer\w*|ideally|try to|consider|avoid|recommended|encouraged|optional|(?:do|does)(?: not|n't) (?:need|have to|require|hesitate|worry|forget)|need not|not required)\b"
);
pattern!(
    SOMETIMES,
    r"(?i)(?:\bnot|n't) (?:always|necessarily|usually|often|yet)\b"
);
pattern!(LABEL, r"^([^:,]{1,40}?)(?::| [—–]) (.+)$");
pattern!(
    CODE_LABEL,
    r"(?i)^(?:[a-z]{1,5}(?:-[a-z]+)*[- ]?[0-9.]+|important|note|warning|critical|rule|invariant|constraint)$"
);
pattern!(
    SETS_LIMIT,
    r"(?i)^(max|min)(?:imum)?\.? ([^:0-9]+?)(?::| is| of| =) (\$?[0-9].*)$"
);
pattern!(
    ASIDE,
    r"(?i)^[^\p{L}\p{N}\p{Co}<>≤≥$~]+|^please |,? (?:because|so that) .*$| \((?:e\.g\.|see |for example)[^)]*\)|[ .;!,]+$"
);
pattern!(
    LEADING,
    r"(?i)^(?:(?:if|when|whenever)|(unless)|(for|in|on|during|before|after)) ([^,]+), (?:then )?(.+)$"
);
pattern!(
    TRAILING,
    r"(?i)^(.+?),? (?:(unless|except (?:when|if|for|on|in)|except)|if|when|whenever) (.+)$"
);
pattern!(GLUED_SECONDS, r"\b([0-9]+)(s)\b");
pattern!(
    THING_OVER,
    r"(?i)^(\w+s) ((?:over|above|under|below|(?:larger|longer|bigger) than) [$0-9].*)$"
);
pattern!(WITHOUT, r"(?i)^(.+?) without (.+)$");
pattern!(AND, r"(?i),? (?:and|but) ");
pattern!(
    SECOND_OBJECT,
    r"(?i)^(?:an? |at (?:least|most) |no more |(?:less|fewer|more) than |under |over )"
);
pattern!(SECOND_VERB, r"(?i)^(?:be|have|pass|include|contain|use) ");
pattern!(
    VERDICT,
    r"(?i)^(.+?) (?:is|are) (?:strictly |always )?(?:(forbidden|prohibited|banned|disallowed|(?:not|never) (?:allowed|permitted|accepted))|required|mandatory)( .+)?$",
);
pattern!(NEEDS, r"(?i)^(?:(.+?) )?(?:requires?|needs?) (.+)$");
pattern!(
    NO,
    r"(?i)^no (.+?)(?: (?:may|can|shall|must|will)(?: ever)? (.+)| (?:is |are )?(?:allowed|permitted))?$"
);
pattern!(
    STATES,
    r"(?i)^(.+?) (?:(is|are|stays?|remains?)|(has|have)|(exceed|contain|equal|start|begin|end)s?)( not|n't| no)? (.+)$",
);
pattern!(ALWAYS_IS, r"(?i)(?:is|are) (?:always|never)");
pattern!(
    THIRD_PERSON,
    r"(?i)^(exceed|contain|equal|start|begin|end|take|use)s\b"
);
pattern!(
    IMPERATIVE,
    r"(?i)^(?:use|keep|limit|run|add|include|sign|update|write|pin|encrypt|validate|log|document) "
);
pattern!(
    DESCRIBES,
    r"(?i)\b(?:that|who|which|we|i|note|ensure|sure|why|what|how|means|says)\b."
);

/// `lead_ins` are the conditions that stand over it, such as "For hotfixes".
pub fn read(text: &str, stance: Stance, lead_ins: &[String]) -> Result<Function, Gap> {
    if text.len() > MAX_BYTES {
        return Err(TANGLED);
    }
    let mut reader = Reader::default();
    let masked = reader.literals.mask(text);
    let (label, body) = Reader::label(&GLUED_SECONDS.replace_all(&masked, "$1 $2"));
    let body = (lead_ins.iter()).fold(body, |body, it| {
        format!("{}, {body}", reader.literals.mask(it))
    });
    let test = reader.conditional(&body, stance)?;
    let name = match &test {
        Expr::Name(fact) => format!("require {fact}"),
        Expr::Not(fact) if matches!(**fact, Expr::Name(_)) => format!("never {fact}"),
        _ => format!(
            "{} {} ok",
            reader.subject,
            Vec::from_iter(test.names()).join(" ")
        ),
    };
    let words = reader.literals.words(&format!("{label} {name}"));
    let words = indexmap::IndexSet::<String>::from_iter(words);
    let words = words.into_iter().filter(|it| it.is_ascii());
    let name = Vec::from_iter(words.take(MAX_NAME_WORDS)).join("_");
    let name = match parse::is_name(&name) {
        true => name.to_uppercase(),
        false => format!("RULE_{}", name.to_uppercase()),
    };
    Ok(Function::testing(name, reader.when, test))
}

/// Code such as `retries <= 3`, if that is all that the words are.
pub fn code(text: &str) -> Option<Expr> {
    let test = parse::expression(text).ok()?;
    let compares = |part: &&Expr| match part {
        // "Written in Go" is English.
        Expr::Compare(_, "in" | "not in", list) => matches!(**list, Expr::List(_)),
        other => matches!(other, Expr::Compare(..)),
    };
    // In prose, "p95-latency" is one word.
    let is_hyphenated = text.replace(" - ", "").replace(" -", "").contains('-');
    (test.walk().iter().any(compares) && !is_hyphenated).then_some(test)
}

#[derive(Default)]
struct Reader {
    literals: Literals,
    when: Vec<Expr>,
    /// What the first requirement is about.
    subject: String,
}

fn trimmed(text: &str) -> String {
    let once = ASIDE.replace_all(text, "");
    ASIDE.replace_all(&once, "").into_owned()
}

impl Reader {
    /// Parts "Signing: tags must be signed" from its label, which then only names the function.
    fn label(text: &str) -> (String, String) {
        let text = trimmed(text);
        if let Some(limit) = SETS_LIMIT.captures(&text) {
            let is_most = limit[1].eq_ignore_ascii_case("max");
            let bound = if is_most { "at most" } else { "at least" };
            return (
                String::new(),
                format!("{} must be {bound} {}", &limit[2], &limit[3]),
            );
        }
        let Some(found) = LABEL.captures(&text).filter(|it| !MODAL.is_match(&it[1])) else {
            return (String::new(), text);
        };
        let (label, body) = (found[1].to_owned(), trimmed(&found[2]));
        let opens_with_bound = (quantity::read(&body).first())
            .is_some_and(|it| it.bound.is_some() && it.phrase.start == 0);
        if CODE_LABEL.is_match(&label) {
            Self::label(&body)
        } else if LEADING.is_match(&format!("{label}, {body}")) {
            (String::new(), format!("{label}, {body}"))
        } else if collect::qualifies(&label) || label.split(' ').count() > MAX_LABEL_WORDS {
            (String::new(), text)
        } else if opens_with_bound {
            (String::new(), format!("{label} must be {body}"))
        } else if MODAL.find(&body).is_some_and(|it| it.start() == 0) {
            (String::new(), format!("{label} {body}"))
        } else {
            (label, body)
        }
    }

    fn conditional(&mut self, text: &str, stance: Stance) -> Result<Expr, Gap> {
        if SOMETIMES.is_match(text) {
            return Err(NO_DEMAND);
        }
        if ADVISES.is_match(&text.to_lowercase().replace("should never", "never")) {
            return Err(ADVICE);
        }
        if let Some(test) = code(self.literals.get(text).unwrap_or(text)) {
            return Ok(test.negated_if(stance == Stance::Never));
        }
        if let Some(found) = LEADING.captures(text) {
            let condition = match found.get(2) {
                Some(word) => self.fact(&format!("{} {}", word.as_str(), &found[3]))?,
                None => self.condition(&found[3])?,
            };
            self.when.push(condition.negated_if(found.get(1).is_some()));
            return self.conditional(&found[4], stance);
        }
        let Some(found) = TRAILING.captures(text) else {
            return self.requirements(text, stance);
        };
        if MODAL.find_iter(&found[1]).count() > 1 || AND.is_match(&found[1]) {
            return Err(TANGLED);
        }
        let condition = self.condition(&found[3])?;
        self.when.push(condition.negated_if(found.get(2).is_some()));
        self.requirements(&found[1], stance)
    }

    fn fact(&self, words: &str) -> Result<Expr, Gap> {
        predicate::fact(words, false, &self.literals)
    }

    fn condition(&self, text: &str) -> Result<Expr, Gap> {
        match self.statement(text) {
            Some((_, test)) => test,
            None => self.fact(text),
        }
    }

    /// Words with no "must": "the branch is `main`", "latency under 200 ms". Gives the subject too.
    fn statement(&self, text: &str) -> Option<(String, Result<Expr, Gap>)> {
        if let Some(test) = self.literals.get(text).and_then(code) {
            return Some((String::new(), Ok(test)));
        }
        let test = |subject: &str, said: &str, negative| {
            let test = predicate::test(subject, said, negative, &self.literals);
            Some((subject.to_owned(), test))
        };
        if let Some(found) = STATES.captures(text) {
            let verb = match (found.get(2), found.get(4)) {
                (Some(_), _) => "be",
                (_, Some(verb)) => verb.as_str(),
                _ => "have",
            };
            let said = format!("{verb} {}", &found[6]);
            return test(&found[1], &said, found.get(5).is_some());
        }
        let bound = quantity::read(text)
            .into_iter()
            .find(|it| it.bound.is_some())?;
        let (subject, said) = text.split_at(bound.phrase.start);
        // A longer start may hide a verb: "delete logs older than 30 days".
        let is_noun =
            subject.split_whitespace().count() <= 1 || said.starts_with(['<', '>', '≤', '≥']);
        is_noun.then(|| test(subject.trim(), said, false))?
    }

    /// One requirement, or several that each have their own "must".
    fn requirements(&mut self, text: &str, stance: Stance) -> Result<Expr, Gap> {
        for and in AND.find_iter(text) {
            let (left, right) = (&text[..and.start()], &text[and.end()..]);
            let (Some(first), Some(second)) = (MODAL.find(left), MODAL.find(right)) else {
                continue;
            };
            let subject = if second.start() == 0 {
                &left[..first.start()]
            } else {
                ""
            };
            let right = format!("{subject} {right}");
            let both = [
                self.requirement(left, stance)?,
                self.requirements(right.trim(), stance)?,
            ];
            return Ok(Expr::All(both.into()));
        }
        self.requirement(text, stance)
    }

    fn requirement(&mut self, text: &str, stance: Stance) -> Result<Expr, Gap> {
        let is_bound = quantity::read(text)
            .first()
            .is_some_and(|it| it.phrase.start == 0);
        let group = |found: &regex::Captures<'_>, at| {
            found
                .get(at)
                .map_or(String::new(), |it| it.as_str().to_owned())
        };
        let (subject, said, negative) = if let Some(found) = NO.captures(text).filter(|_| !is_bound)
        {
            match found.get(2) {
                Some(said) => (group(&found, 1), said.as_str().to_owned(), true),
                None => match THING_OVER.captures(&found[1]) {
                    Some(limit) => (group(&limit, 1), group(&limit, 2), true),
                    None => (String::new(), group(&found, 1), true),
                },
            }
        } else if let Some(found) = VERDICT
            .captures(text)
            .filter(|it| !group(it, 3).starts_with(" to "))
        {
            let thing = format!("{}{}", &found[1], group(&found, 3));
            (String::new(), thing, found.get(2).is_some())
        } else if let Some(found) = MODAL.captures(text) {
            let modal = found.get_match();
            let is_state = ALWAYS_IS.is_match(modal.as_str());
            let said = THIRD_PERSON.replace(&text[modal.end()..], "$1");
            let said = format!("{}{said}", if is_state { "be " } else { "" });
            (
                text[..modal.start()].to_owned(),
                said,
                found.get(1).is_some(),
            )
        } else if let Some(found) = NEEDS.captures(text) {
            (group(&found, 1), format!("have {}", &found[2]), false)
        } else {
            return self.unmarked(text, stance);
        };
        if (stance == Stance::Never && !negative) || said.trim().is_empty() {
            return Err(TANGLED);
        }
        self.demand(&subject, &said, negative)
    }

    /// An item that takes its force from the heading above it.
    fn unmarked(&mut self, text: &str, stance: Stance) -> Result<Expr, Gap> {
        let negative = stance == Stance::Never;
        if IMPERATIVE.is_match(text) || (negative && WITHOUT.is_match(text)) {
            return self.demand("", text, negative);
        }
        match self.statement(text) {
            // Under "Never", "tests are not run" may be the fault or the rule.
            Some((_, Ok(Expr::Not(_)))) if negative => Err(TANGLED),
            Some((subject, _)) if DESCRIBES.is_match(&format!("{subject} ")) => Err(NO_DEMAND),
            Some((subject, test)) => {
                self.subject = subject;
                Ok(test?.negated_if(negative))
            }
            None if stance == Stance::Plain => Err(NO_DEMAND),
            None => self.demand("", text, negative),
        }
    }

    fn demand(&mut self, subject: &str, said: &str, negative: bool) -> Result<Expr, Gap> {
        if DESCRIBES.is_match(subject) {
            return Err(TANGLED);
        }
        if let Some(bound) = quantity::read(subject).iter().find(|it| it.bound.is_some()) {
            // "At least 2 reviewers must approve", or "files over 5 MB must be in LFS".
            let thing = subject[..bound.phrase.start].trim();
            return match (thing, negative) {
                ("", false) => self.demand("", &format!("have {subject} {said}"), false),
                ("", true) => Err(TANGLED),
                _ => {
                    let applies = predicate::test(
                        thing,
                        &subject[bound.phrase.start..],
                        false,
                        &self.literals,
                    )?;
                    Ok(Expr::Any(vec![
                        applies.negated(),
                        self.demand(thing, said, negative)?,
                    ]))
                }
            };
        }
        if self.subject.is_empty() {
            subject.clone_into(&mut self.subject);
        }
        let test = |said: &str| predicate::test(subject, said, negative, &self.literals);
        if let Some(found) = WITHOUT.captures(said).filter(|_| negative) {
            let excuse = predicate::test("", &found[2], false, &self.literals)?;
            return Ok(Expr::Any(vec![test(&found[1])?, excuse]));
        }
        let whole = test(said);
        let (Err(_), false, Some(and)) = (&whole, negative, AND.find(said)) else {
            return whole;
        };
        let (left, right) = (&said[..and.start()], &said[and.end()..]);
        let verb = left
            .split(' ')
            .next()
            .filter(|it| ["be", "have"].contains(it));
        let right = match verb {
            _ if left.contains(',') || left.contains(" or ") => return whole,
            _ if SECOND_VERB.is_match(right) => right.to_owned(),
            Some(verb) if SECOND_OBJECT.is_match(right) => format!("{verb} {right}"),
            _ => return whole,
        };
        Ok(Expr::All(vec![test(left)?, test(&right)?]))
    }
}
