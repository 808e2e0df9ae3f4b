//! Reads a protocol's gates from the `ELIDABLE CHECKPOINTS` sections of its `SKILL.md`.
//!
//! Every line of a section becomes a gate, part of one, or a finding. Doubt is always settled
//! towards asking: a regret that cannot be read is unbounded.

use serde::Serialize;

use crate::finding::Finding;
use crate::source::pattern;
use crate::wording::{excerpt, single_spaced};

/// How many entries one protocol's sections may hold.
pub const MAX_GATES: usize = 200;
const MAX_ENTRY_BYTES: usize = 4_000;
pub const UNREADABLE: &str = "unreadable_gate";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, utoipa::ToSchema)]
pub enum GateKind {
    /// The person supplies something new.
    Qs,
    /// The person chooses among answers that are offered.
    Qc,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = GateCondition)]
pub enum Condition {
    AlwaysGated,
    Elidable,
    Conditional,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Regret {
    Bounded,
    Unbounded,
}

#[derive(Debug, Clone, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Gate {
    /// `protocol/phase/label`.
    pub id: String,
    pub protocol: String,
    pub phase: String,
    pub kind: GateKind,
    pub kind_as_written: String,
    pub label: String,
    /// When the protocol asks, used alone.
    pub condition: Condition,
    pub condition_text: String,
    /// What the protocol does when it does not ask.
    pub default: Option<String>,
    pub regret: Regret,
    pub regret_stated: bool,
    /// What catches a wrong answer, in the catalogue's words.
    pub safety_net: Option<String>,
    /// The ids of the protocol's gates that those words name.
    pub safety_net_gates: Vec<String>,
    /// How many answers it offers, where its words list them.
    pub options: Option<usize>,
    /// The whole entry, on one line.
    pub text: String,
    pub file: String,
    pub line: usize,
}

pattern!(
    OPENING,
    r"(?i)^(?:[─━—–=#*-]+\s*)?ELIDABLE\s+CHECKPOINTS\s*[─━—–=#*:-]*$"
);
pattern!(
    CLOSING,
    r"^(?:[─━]{2,}\s*[^─━\s].*[─━]{2,}|[—–=-]{2,} ?[A-Z*][A-Z *-]+ ?[—–=-]{2,}$|#{1,6} )"
);
pattern!(
    HEAD,
    r"^(?:[-*] )?(?:(?i:phase) ([-−]?[\w.′'-]+)|([A-Z][A-Z0-9]{0,3})\b) ?([^()]*?) ?(?:\((.+)\))?$"
);
pattern!(
    TAIL,
    r"(?i)^(always[ _-]gated|elidable(?: when| if)?|conditional|always[ _-]visible|relay|extension)\b ?:? ?(.*)$"
);
pattern!(KEY, r"(?i)\b(default|regret|safety[ _]net) ?:");
pattern!(
    REGRET,
    r"(?i)^(bounded|unbounded)(?: ?\((.*)| ?[—–:-] (.*)|\.?$)"
);
pattern!(REGRET_ASIDE, r"(?i)\b(bounded|unbounded)[ -]regret\b");
pattern!(OPEN_KIND, r"\b(?:Q[^\s_a-z]*r?[sₛS]|qs)(?:\b|_)");
pattern!(CLOSED_KIND, r"(?i)(?:^|[\W_])Q_?c(?:$|[\W_])");
pattern!(
    BARE_GATE,
    r"^Phase \S+ [^()]*\([^()]*\)\W*(?:always_gated|elidable|conditional)"
);
pattern!(CHOICES, r"\b[A-Z]\w*(?:/[A-Z]\w*)+");
pattern!(NAMED_GATE, r"(?i:phase) \S+ [QS]\S{0,2}[cs]\b");

/// A line of a section with the lines that continue it.
struct Entry {
    line: usize,
    text: String,
}

impl Gate {
    /// Whether its safety net is worded as a gate, and is no other gate of the protocol.
    pub fn has_lost_net(&self) -> bool {
        let is_gate = |net: Net| net.gives_kind || net.names(self);
        self.safety_net_gates.is_empty() && Net::of(self).is_some_and(is_gate)
    }

    /// Whether it counts as `Qc` only because nothing says that it is `Qs`.
    pub(super) fn is_kind_assumed(&self) -> bool {
        self.kind == GateKind::Qc && !CLOSED_KIND.is_match(&self.kind_as_written)
    }
}

/// A safety net's words, as they are searched for each gate of the protocol.
struct Net {
    words: String,
    gives_kind: bool,
}

impl Net {
    fn of(gate: &Gate) -> Option<Self> {
        let written = gate.safety_net.as_ref()?;
        Some(Self {
            words: spaced(written),
            gives_kind: NAMED_GATE.is_match(written),
        })
    }

    fn names(&self, gate: &Gate) -> bool {
        let holds =
            |first: &str, second: &str| self.words.contains(&spaced(&format!("{first} {second}")));
        let kinds = [&gate.kind_as_written, &gate.kind.to_string()];
        // A net that gives a phase and no kind could mean any gate of that phase.
        !self.gives_kind && holds("phase", &gate.phase)
            || (kinds.iter()).any(|kind| !kind.is_empty() && holds(&gate.phase, kind))
    }
}

/// In lower case, with a space on each side of every word.
fn spaced(text: &str) -> String {
    let text = text.to_lowercase().replace('−', "-");
    let words = text.split(|c: char| c.is_whitespace() || ";,:()/`".contains(c));
    let words = words.map(|it| it.trim_end_matches('.').trim_end_matches("'s"));
    let words = Vec::from_iter(words.filter(|it| !it.is_empty()));
    format!(" {} ", words.join(" "))
}

pub(super) fn read(
    protocol: &str,
    file: &str,
    text: &str,
    findings: &mut Vec<Finding>,
) -> Vec<Gate> {
    let Some(entries) = entries(text) else {
        let message = format!(
            "{protocol} has no ELIDABLE CHECKPOINTS section, so where it stops to ask is unknown."
        );
        let remedy =
            "Use a version of the catalogue that lists its gates, or take it out of the chain.";
        findings.push(
            Finding::error("no_gate_section", message)
                .in_file(file)
                .with_remedy(remedy),
        );
        return Vec::new();
    };
    if entries.len() > MAX_GATES {
        let message = format!("{protocol} lists more than {MAX_GATES} gates, which is the limit.");
        findings.push(Finding::error("limit_exceeded", message).in_file(file));
        return Vec::new();
    }
    let mut gates: Vec<Gate> = Vec::new();
    for entry in &entries {
        let mut report = |finding: Finding| findings.push(finding.at(file, entry.line));
        let Some(gate) = gate(protocol, file, entry, &mut report) else {
            continue;
        };
        match gates.iter().find(|it| same_id(&it.id, &gate.id)) {
            Some(twin) => {
                let message = format!(
                    "{} is already the id of the gate on line {}.",
                    gate.id, twin.line
                );
                report(
                    Finding::error("duplicate_gate", message)
                        .with_remedy("Give one of them another label."),
                );
            }
            None => gates.push(gate),
        }
    }
    if gates.is_empty() {
        let message =
            format!("No gate could be read in the ELIDABLE CHECKPOINTS section of {protocol}.");
        findings.push(Finding::error("no_gate_section", message).in_file(file));
    }
    for index in 0..gates.len() {
        let gate = &gates[index];
        let Some(net) = Net::of(gate) else { continue };
        let named = |it: &&Gate| it.id != gate.id && net.names(it);
        gates[index].safety_net_gates =
            gates.iter().filter(named).map(|it| it.id.clone()).collect();
    }
    gates
}

fn same_id(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

pub(super) fn one_line(text: &str) -> String {
    single_spaced(&text.replace(char::is_control, " "))
}

/// `None` where there is no section.
fn entries(text: &str) -> Option<Vec<Entry>> {
    let mut entries: Option<Vec<Entry>> = None;
    // Within a section: whether it has an entry yet, and how far that one is indented.
    let mut section: Option<Option<usize>> = None;
    for (line, written) in (1..).zip(text.lines()) {
        let trimmed = written.trim_matches(|it: char| it.is_whitespace() || it.is_control());
        if OPENING.is_match(trimmed) {
            entries.get_or_insert_default();
            section = Some(None);
            continue;
        }
        let (Some(margin), Some(entries)) = (section, entries.as_mut()) else {
            continue;
        };
        let is_fence = trimmed.starts_with("```") || trimmed.starts_with("~~~");
        if CLOSING.is_match(trimmed) || is_fence && margin.is_some() {
            section = None;
        } else if !(is_fence || trimmed.is_empty() || trimmed.starts_with("--")) {
            let indent = written.chars().take_while(|c| c.is_whitespace()).count();
            let text = one_line(trimmed);
            let is_keyed = KEY.find(&text).is_some_and(|key| key.start() == 0);
            let is_own = BARE_GATE.is_match(&text)
                || split_at_arrow(&text).is_some_and(|(head, _)| HEAD.is_match(head));
            match (entries.last_mut(), margin) {
                (Some(last), Some(margin)) if is_keyed || indent > margin && !is_own => {
                    last.text += " ";
                    last.text += &text;
                }
                _ => {
                    entries.push(Entry { line, text });
                    section = Some(Some(indent));
                }
            }
        }
    }
    entries
}

/// At the first arrow outside brackets.
fn split_at_arrow(text: &str) -> Option<(&str, &str)> {
    let mut depth = 0_usize;
    text.char_indices().find_map(|(at, c)| {
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let tail = ["→", "->", "⇒", "=>"]
            .iter()
            .find_map(|arrow| text[at..].strip_prefix(arrow))?;
        (depth == 0).then(|| (text[..at].trim(), tail.trim()))
    })
}

/// The text up to the bracket that closes one already open, and the text after that.
fn close_bracket(text: &str) -> (&str, &str) {
    let mut depth = 1;
    let end = text.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    });
    end.map_or((text, ""), |end| (&text[..end], &text[end + 1..]))
}

fn gate(
    protocol: &str,
    file: &str,
    entry: &Entry,
    report: &mut impl FnMut(Finding),
) -> Option<Gate> {
    let shown = excerpt(&entry.text);
    let parts = split_at_arrow(&entry.text)
        .filter(|_| entry.text.len() <= MAX_ENTRY_BYTES)
        .and_then(|(head, tail)| HEAD.captures(head).zip(TAIL.captures(tail)));
    let unreadable = || {
        let message = format!(
            "This line of {protocol} could not be read as a gate, so it is not counted: “{shown}”. The skill leaves it as the protocol has it."
        );
        Finding::warning(UNREADABLE, message).with_remedy(
            "Write a gate as: Phase 1 Qc (label) → always_gated, elidable when: … or conditional: …",
        )
    };
    let Some((head, tail)) = parts else {
        report(unreadable());
        return None;
    };
    let phase = head.get(1).or(head.get(2))?.as_str().replace('−', "-");
    let kind_as_written = &head[3];
    let label = head.get(4).map_or(kind_as_written, |it| it.as_str().trim());
    let word = tail[1].to_lowercase();
    let is_option = word.ends_with("visible");
    if label.is_empty() || is_option && !kind_as_written.to_lowercase().contains("option") {
        report(unreadable());
        return None;
    }
    let condition = match word.as_str() {
        _ if is_option => return None,
        "relay" | "extension" => {
            let message = format!(
                "{protocol} goes on without asking here, so this is not counted as a gate: “{shown}”."
            );
            report(Finding::info("not_a_gate", message));
            return None;
        }
        "conditional" => Condition::Conditional,
        _ if word.starts_with("elidable") => Condition::Elidable,
        _ => Condition::AlwaysGated,
    };
    let id = format!("{protocol}/{phase}/{label}");
    let fields = Fields::read(&tail[2]);
    if fields.condition.contains("relay when fired") {
        let message =
            format!("{id} is counted as a gate, though the catalogue says that it only relays.");
        report(Finding::info("not_a_gate", message));
    }
    let regret = fields.regret(&entry.text);
    if regret.is_none() {
        let message = format!("The regret of {id} is unclear, so it is taken as unbounded.");
        let remedy = "Write it once, as: regret: bounded (its safety net), or regret: unbounded.";
        report(
            Finding::warning(UNREADABLE, message)
                .with_remedy(remedy)
                .on_rule(&id),
        );
    }
    let (stated, safety_net) = regret.unwrap_or_default();
    let is_open = OPEN_KIND.is_match(kind_as_written)
        || OPEN_KIND.is_match(&kind_as_written.replace(['_', '*', '`'], ""))
        || OPEN_KIND
            .find(fields.condition)
            .is_some_and(|it| it.start() == 0);
    Some(Gate {
        id,
        protocol: protocol.to_owned(),
        phase,
        kind: if is_open { GateKind::Qs } else { GateKind::Qc },
        kind_as_written: kind_as_written.to_owned(),
        label: label.to_owned(),
        condition,
        condition_text: fields.condition.to_owned(),
        default: fields.values("default").next().map(str::to_owned),
        regret: stated.unwrap_or(Regret::Unbounded),
        regret_stated: stated.is_some(),
        safety_net,
        safety_net_gates: Vec::new(),
        options: options(fields.condition).filter(|_| condition == Condition::AlwaysGated),
        text: entry.text.clone(),
        file: file.to_owned(),
        line: entry.line,
    })
}

/// What follows the condition's own word.
struct Fields<'a> {
    condition: &'a str,
    keyed: Vec<(String, &'a str)>,
}

impl<'a> Fields<'a> {
    fn read(text: &'a str) -> Self {
        let keys = Vec::from_iter(
            KEY.captures_iter(text)
                .filter_map(|it| it.get(0).zip(it.get(1))),
        );
        let start = |index: usize| keys.get(index).map_or(text.len(), |(key, _)| key.start());
        let tidy = |text: &'a str| text.trim_matches([' ', ';', ',']);
        let keyed = keys.iter().enumerate().map(|(index, (key, name))| {
            (
                name.as_str().to_lowercase(),
                tidy(&text[key.end()..start(index + 1)]),
            )
        });
        let condition = tidy(&text[..start(0)]);
        Self {
            keyed: keyed.collect(),
            condition: match condition.strip_prefix('(').map(close_bracket) {
                Some((inside, "")) => inside,
                _ => condition,
            },
        }
    }

    fn values(&self, key: &'static str) -> impl Iterator<Item = &'a str> {
        self.keyed
            .iter()
            .filter(move |it| it.0.starts_with(key))
            .map(|it| it.1)
    }

    /// The regret if it is stated, and the safety net. `None` where the entry is unclear.
    fn regret(&self, entry: &str) -> Option<(Option<Regret>, Option<String>)> {
        let of = |word: &str| match word.eq_ignore_ascii_case("bounded") {
            true => Regret::Bounded,
            false => Regret::Unbounded,
        };
        let mut stated = Vec::from_iter(REGRET_ASIDE.captures_iter(entry).map(|it| of(&it[1])));
        let mut nets = Vec::from_iter(self.values("safety"));
        for value in self.values("regret") {
            let Some(parts) = REGRET.captures(value) else {
                // As in `unbounded-regret: why`, whose word comes first.
                stated.first()?;
                continue;
            };
            stated.push(of(&parts[1]));
            let (inside, after) = parts
                .get(2)
                .map_or(("", ""), |it| close_bracket(it.as_str()));
            if after.contains(char::is_alphanumeric) {
                return None;
            }
            nets.push(parts.get(3).map_or(inside, |it| it.as_str()).trim());
        }
        stated.dedup();
        nets.retain(|net| !net.is_empty());
        let net = (!nets.is_empty()).then(|| nets.join("; "));
        (stated.len() < 2).then(|| (stated.pop(), net))
    }
}

/// `Accept/Modify/Reject`, or `resume vs refresh vs merge`.
fn options(text: &str) -> Option<usize> {
    let separators = match CHOICES.find(text) {
        Some(list) => list.as_str().matches('/').count(),
        None => text.matches(" vs ").count(),
    };
    (separators > 0).then_some(separators + 1)
}
