//! What the words and punctuation of legal English say about a passage's place and purpose.

pattern!(
    OBLIGATION,
    r"(?i)\b(?:must|shall|may|will|should|cannot|can|need|needs|ought)\b|n['’]t\b"
);
// Lower case only: a title in capitals, such as "Who Is Covered", is no sentence.
pattern!(
    STATEMENT,
    r"\b(?:is|are|was|were|has|have|had|do|does|did|means|includes?|appl(?:y|ies)|gets?|receives?",
    r"|earns?|accrues?|pays|requires?|qualif(?:y|ies)|expires?|lapses?|ceases?|becomes?|takes?",
    r"|applicable if|if|unless|allowed|permitted|prohibited|forbidden|banned|payable|entitled)\b",
    r"|^(?:No|Not|Never|Only|Always|Do|All|Any|Each|Every|If|Unless|You|We|Please|Submit|Keep)\b"
);
// What a rule says when it is written as a notice, with no "is" or "must".
pattern!(
    TERSE_RULE,
    r"(?i)\b(?:not|no|never|only|required|mandatory|compulsory|allowed|permitted|prohibited",
    r"|forbidden|banned|refused|excluded|forfeited|waived|capped|limited to|up to|at least|at most",
    r"|(?:paid|charged|reimbursed|refunded|deducted|approved|due) (?:at|by|in|on|within|after|from)",
    r"|(?:one|two|three|four|five|six|seven|eight|nine|ten|\d+) (?:\w+ )?(?:per|a|each|dollars|euros|pounds))\b"
);
pattern!(
    ACTOR,
    r"^(?:The |An? )?(?:\S+ )?(?i:staff|people|everyone|employees|employers|managers|workers|contractors",
    r"|applicants|claimants|members|visitors|guests|students|tenants|customers|passengers|offenders) ([a-z]+) "
);
pattern!(
    COMMAND,
    r"^([A-Z][a-z]+) (?:an?|the|your|all|any|every|each) "
);
pattern!(
    JOINING_WORD,
    r"(?i)^(?:an?|the|your|our|their|of|to|in|on|at|by|for|from|with|without|under|over|about|after",
    r"|before|during|between|within|outside|and|or|as|who|when|where|how|what|why|&)$"
);
pattern!(
    AMOUNT,
    r"(?i)[$€£¥%=]|\b\d+ ?(?:hours?|days?|weeks?|months?|years?|per ?cent|km|miles|\w* ?per|penalty units?)\b"
);
pattern!(
    CONNECTIVE_END,
    r"(?:^| )(?:the|a|an|of|to|in|on|at|by|for|from|with|under|and|or|nor|but|if|unless|that|who",
    r"|which|whose|where|when|than|as|is|are|be|has|have|must|shall|may|not|because|either|both",
    r"|any|its|their|includes?|means|namely)$"
);
// The end of a sentence, but not of "U.S." or "No."
pattern!(INNER_STOP, r"(?:\b[a-z]+|[A-Za-z]{5}|\d)\. ");
pattern!(
    LEGISLATION,
    r"\b(?:[Tt]his (?:Act|[Ii]nstrument|[Rr]egulation|[Dd]etermination|Division|[Ss]ubsection)\b",
    r"|[Tt]hese Regulations|[Ss]ubsections? \d*[A-Z]*\(\d|penalty units)"
);
pattern!(
    DEFINITION,
    r#"^(?:(?:The (?:term|expression|word) |An? )?["“‘']([^"“”]{1,80}?)["”’']"#,
    r"|([^\s,.;:()—“”]+(?: [^\s,.;:()—“”]+){0,7}?))(?:—see\b|",
    r"(?: \([^)]{1,60}\))?(?:,[^.;:]{1,120},| (?:in relation to|of|for) [^.;:]{1,80}?)?:? ",
    r"(?:shall )?(?:means?|includes|ha(?:s|ve) the (?:same )?meanings?|is defined|refers to)\b)"
);
pattern!(
    NOT_A_TERM,
    r"(?i)^(?:this|that|these|it|which|and|but|or|also|in|for|if|an?|such)\b|\b(?:by|any|other)$"
);
pattern!(
    REPEALED,
    r"(?i)^(?:[\[(](?:repealed|revoked|reserved|omitted|deleted|spent)",
    r"(?:(?:[,.:]| by | before )[^\]]{0,200})?[\])][.;]?",
    r"|(?:repealed|revoked|reserved|intentionally (?:omitted|deleted|left blank))\.?",
    r"|repealed(?:\. pub\. l\.| by (?:laws|acts|stats)\b|, \d{4}).{0,200}",
    r"|(?:\. ?){3,})$"
);
pattern!(
    HISTORY,
    r"^(?:Compare: \d{4}",
    r"|\[?(?:Section|Regulation|Schedule|Part|Subpart|Clause|Rule) \d[^:]{0,80}: ",
    r"(?:amended|substituted|added|inserted|repealed|replaced|revoked)(?: \(.*\))?, on ",
    r"|\[(?:Section|Regulation) \S+ (?:amended|inserted)\b",
    r"|(?:R\.S\.(?:[A-Z]\.)?,? )?\d{4}(?:-\d\d){0,3},? c\. ?[A-Z\d][^ ]*(?: \([^)]+\))?, (?:ss?\.|Sch)",
    r"|(?:SOR|SI)/\d+-\d+, ss?\. \d|O\. Reg\. \d+/\d+, s\.",
    r"|\[\d+ FR \d+|\((?:Added |As added )?Pub\. ?L\. \d",
    r"|\((?:[A-Z][a-z]+\.? \d+, \d{4}, ch\. |(?:Added|Amended) by Stats\. )",
    r"|(?:Source|SOURCE|Authority|AUTHORITY|History|HISTORY): ?(?:\d+ (?:FR|U\.S\.C)|Laws |\d{4} c))"
);
pattern!(
    NOTE,
    r"^(?:Notes?|NOTES?|Editorial [Nn]ote|Marginal note)(?: \d+)?(?: to [^:]{1,40})? ?(?:[:.—–]| - |$| [A-Z][a-z]* )"
);
pattern!(
    BINDING,
    r"(?i)\b(?:must|shall|should|cannot|not|no|only|needs?|required?|requires|you|unless|except)\b",
    r"|\b(?:outside|exempt|excluded|eligible|ineligible|entitled|payable|allowed|prohibited|never)\b",
    r"|n['’]t\b"
);
pattern!(
    DUTY,
    r"(?i)\b(?:must|shall|should|cannot|may not|never|required|prohibited)\b"
);
pattern!(READER, r"\b[Yy]our?\b");
pattern!(
    EXAMPLE,
    r"^(?:Examples?|EXAMPLES?)(?: \(?\d+\)?)?",
    r"(?: (?:for|of) (?:sub)?(?:section|paragraph|regulation|clause)s? [^:]{1,40})? ?(?:[:.—–]| - |$)"
);
pattern!(
    TABLE_CAPTION,
    r"^(?:TABLE|Table)(?: [\dA-Z][\d.A-Z]{0,5})?(?:$| ?[:—–-])"
);

/// The start of a text. A clause is asked about once for each piece under it, so to keep
/// splitting linear such questions read only so far.
pub fn opening(text: &str) -> &str {
    &text[..text.floor_char_boundary(1000)]
}

/// The last character, looking past closing quotation marks and brackets.
pub fn last_mark(text: &str) -> Option<char> {
    let closers = ['"', '”', '’', '\'', ')', ']', '*', '_'];
    text.chars().rev().take(16).find(|c| !closers.contains(c))
}

pub fn starts_lower(text: &str) -> bool {
    text.starts_with(char::is_lowercase)
}

pub fn ends_sentence(text: &str) -> bool {
    matches!(last_mark(text), Some('.' | '?' | '!'))
}

/// Whether the text ends a sentence, and not with an abbreviation such as "U.S."
pub fn surely_ends_sentence(text: &str) -> bool {
    let last_word = text.rsplit(' ').next().unwrap_or(text);
    ends_sentence(text) && last_word.len() > 3 && last_word.matches('.').count() == 1
}

/// Whether the text ends with a colon or dash, which promises more.
pub fn ends_with_colon(text: &str) -> bool {
    matches!(last_mark(text), Some(':' | '—' | '–' | '-' | '―'))
}

/// Whether the text ends as an item of a list does: `;`, `; and` or `, or`.
pub fn ends_item(text: &str) -> bool {
    let text = text.trim_end_matches(',');
    let before = [" and", " or", " but"]
        .iter()
        .find_map(|word| text.strip_suffix(word));
    before.is_some_and(|before| before.ends_with([';', ','])) || text.ends_with(';')
}

pub fn is_punctuated(text: &str) -> bool {
    ends_sentence(text) || ends_with_colon(text) || ends_item(text) || text.ends_with(',')
}

/// Whether the last word is one that no sentence or title ends with.
pub fn ends_with_connective(text: &str) -> bool {
    CONNECTIVE_END.is_match(text.rsplit(' ').next().unwrap_or(text))
}

/// Whether the text ends `,—`, as the last limb does in New Zealand when closing words follow.
pub fn ends_with_comma_dash(text: &str) -> bool {
    let stem = text.trim_end_matches(['—', '–', '-', ' ']);
    stem.len() < text.len() && stem.ends_with([',', ';'])
}

/// Whether the text breaks off for a list to complete it.
pub fn leads_in(text: &str) -> bool {
    ends_with_colon(text) || (ends_with_connective(text) && !ends_item(text))
}

/// Whether the text begins a sentence whose main verb can come only after its list.
pub fn awaits_main_clause(text: &str) -> bool {
    let text = opening(text);
    let opens = ["If", "Where", "When", "Unless"]
        .iter()
        .any(|word| text.split(|c: char| !c.is_alphabetic()).next() == Some(word));
    let stem = text.trim_end_matches([':', '—', '–', '-', ' ']);
    (opens || stem.ends_with(" who")) && !OBLIGATION.is_match(text)
}

/// Whether a sentence ends before the text does.
pub fn has_inner_stop(text: &str) -> bool {
    INNER_STOP.is_match(text)
}

/// Whether the text tells its reader what to do.
pub fn addresses_reader(text: &str) -> bool {
    READER.is_match(text) && DUTY.is_match(text)
}

pub fn has_obligation(text: &str) -> bool {
    OBLIGATION.is_match(text)
}

pub fn has_amount(text: &str) -> bool {
    AMOUNT.is_match(text)
}

/// Whether the text may state a rule, rather than name a subject.
pub fn states_something(text: &str) -> bool {
    has_obligation(text) || STATEMENT.is_match(text)
}

/// Whether one of the words is enough to make the text a rule.
pub fn has_rule_word(text: &str) -> bool {
    states_something(text) || TERSE_RULE.is_match(text)
}

pub fn is_joining_word(word: &str) -> bool {
    JOINING_WORD.is_match(word)
}

/// Whether the text may state a rule, even as tersely as a notice does: "Receipts required".
pub fn reads_as_rule(text: &str) -> bool {
    let has_verb = |pattern: &regex::Regex| {
        let found = pattern.captures(text);
        found.is_some_and(|found| !JOINING_WORD.is_match(&found[1]) && !found[1].ends_with("ing"))
    };
    has_rule_word(text) || has_verb(&ACTOR) || has_verb(&COMMAND)
}

/// Whether three words in a row could be a subject, its verb and more. In the present tense
/// either the subject or the verb ends in "s": "drivers carry", "driver carries".
pub fn could_be_sentence(text: &str) -> bool {
    let words: Vec<&str> = text.split(' ').collect();
    let ends_in_s = |word: &str| word.ends_with('s') && !word.ends_with("ss");
    let is_clause = |run: &[&str]| {
        let bare = |word: &&str| !JOINING_WORD.is_match(word) && !word.ends_with(',');
        run.iter().all(bare) && starts_lower(run[1]) && ends_in_s(run[0]) != ends_in_s(run[1])
    };
    words.windows(3).any(is_clause)
}

/// Whether the text is as short and as bare of punctuation as a title.
pub fn has_title_shape(text: &str) -> bool {
    text.len() <= 200
        && text.contains(char::is_alphabetic)
        && !starts_lower(text)
        && (!is_punctuated(text) || text.ends_with('?') || text.ends_with(" etc."))
        && !has_inner_stop(text)
        && !ends_with_connective(text)
}

/// The term that the text defines, and whether it is in quotation marks.
pub fn defined_term(text: &str) -> Option<(&str, bool)> {
    let found = DEFINITION.captures(&text[..text.floor_char_boundary(300)])?;
    if let Some(quoted) = found.get(1) {
        return Some((quoted.as_str(), true));
    }
    let term = found.get(2)?.as_str();
    (!NOT_A_TERM.is_match(term)).then_some((term, false))
}

pub fn is_repealed(text: &str) -> bool {
    REPEALED.is_match(text)
}

/// Whether the text records where a provision came from or when it was amended.
pub fn is_history(text: &str) -> bool {
    HISTORY.is_match(text) && !text.contains(" shall ") && !text.contains(" must ")
}

pub fn opens_note(text: &str) -> bool {
    NOTE.is_match(text)
}

/// Whether a "Note:" only explains. Handbooks put real rules after the same word.
pub fn is_explanatory_note(text: &str) -> bool {
    opens_note(text) && !BINDING.is_match(text) && !has_amount(text)
}

/// Whether the text speaks as legislation does, where a note is never part of the law.
pub fn is_legislative(text: &str) -> bool {
    LEGISLATION.is_match(text)
}

pub fn opens_example(text: &str) -> bool {
    EXAMPLE.is_match(text)
}

/// Whether an example only illustrates. Handbooks also lay down rules by example.
pub fn is_illustration(text: &str) -> bool {
    opens_example(text) && !DUTY.is_match(text)
}

/// Whether the text is only the caption of a note or example, whose words follow.
pub fn is_aside_caption(text: &str) -> bool {
    let caption = EXAMPLE.find(text).or_else(|| NOTE.find(text));
    caption.is_some_and(|caption| caption.len() == text.len())
}

pub fn is_table_caption(text: &str) -> bool {
    TABLE_CAPTION.is_match(text) && !states_something(text)
}
