//! Takes Markdown's inline markup off a run of text. Block markup is left to `lines`.

use pulldown_cmark::{BrokenLink, CowStr, Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::wording::single_spaced;

// Anything else in angle brackets, such as `<name of employee>`, is part of the text.
pattern!(
    HTML_TAG,
    r"(?i)^<(?:!--|/?(?:a|b|i|u|p|em|strong|span|div|br|img|ins|small|mark|details|summary",
    r"|center|font|table|thead|tbody|tr|td|th|ul|ol|li|h[1-6])(?:\s*/?>|\s+[a-z-]+=))"
);
pattern!(BREAKING_TAG, r"(?i)^</?(?:br|p|div|tr|td|th|li)\b");

/// Characters that take no room, and that word processors leave in copied text.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{feff}' | '\u{200b}' | '\u{2060}' | '\u{ad}')
}

/// Trims the text and makes each run of white space one space.
pub fn squeeze(text: &str) -> String {
    single_spaced(&text.replace(is_invisible, ""))
}

/// The text as a reader of the rendered page would see it, squeezed.
pub fn plain(text: &str) -> String {
    let text = squeeze(text);
    if !text.contains(['*', '_', '`', '[', '<', '&', '\\']) {
        return text;
    }
    // The leading mark stops the parser from reading `1.` or `#` as the start of a block.
    let paragraph = format!("¶ {text}");
    let parser =
        Parser::new_with_broken_link_callback(&paragraph, Options::empty(), Some(reference_link));
    let mut shown = String::new();
    for (event, range) in parser.into_offset_iter() {
        match event {
            Event::Text(text) | Event::Code(text) => shown.push_str(&text),
            Event::InlineHtml(tag) if !HTML_TAG.is_match(&tag) => shown.push_str(&tag),
            Event::InlineHtml(tag) if BREAKING_TAG.is_match(&tag) => shown.push(' '),
            // In `2*3*4` the stars multiply.
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis)
                if paragraph[..range.start].ends_with(char::is_alphanumeric) =>
            {
                shown.push('*');
            }
            _ => {}
        }
    }
    squeeze(shown.strip_prefix('¶').unwrap_or(&shown))
}

/// `[text][name]` is a link defined elsewhere, but `[Repealed]` is text.
fn reference_link(link: BrokenLink<'_>) -> Option<(CowStr<'_>, CowStr<'_>)> {
    matches!(link.link_type, LinkType::Reference | LinkType::Collapsed)
        .then(|| ("".into(), "".into()))
}

/// Whether all of the text is in bold.
pub fn is_bold(text: &str) -> bool {
    ["**", "__"].iter().any(|mark| {
        let inner = text.strip_prefix(mark).and_then(|t| t.strip_suffix(mark));
        inner.is_some_and(|inner| !inner.contains(mark))
    })
}
