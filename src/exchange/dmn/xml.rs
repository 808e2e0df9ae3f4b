//! Reads a DMN file as a tree of elements that know their lines.

use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use quick_xml::events::Event;
use roxmltree::{Document, Node, ParsingOptions};

use super::{Read, Remark};
use crate::exchange::MAX_BYTES;
use crate::wording::{excerpt, grouped, single_spaced};

/// The dates in the namespaces of DMN 1.1 to 1.5.
const VERSIONS: [&str; 5] = ["20151101", "20180521", "20191111", "20211108", "20230324"];
const MAX_DEPTH: usize = 64;
const MAX_ATTRIBUTES: usize = 100;
const MAX_NODES: u32 = 4_000_000;

fn remark(line: usize, message: impl Into<String>) -> Remark {
    let message = message.into();
    Remark { line, message }
}

/// The file's text, in the encoding that its byte-order mark or its declaration gives.
pub fn decode(bytes: &[u8]) -> Read<String> {
    static DECLARED: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
        let pattern = r#"^<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)"#;
        regex::bytes::Regex::new(pattern).expect("the pattern is valid")
    });
    if bytes.len() > MAX_BYTES {
        let limit = MAX_BYTES >> 20;
        return Err(remark(1, format!("The file is larger than {limit} MiB.")));
    }
    let label = DECLARED.captures(bytes);
    let declared = label.and_then(|found| Encoding::for_label(&found[1]));
    let (text, used, malformed) = declared
        .map_or(UTF_8, Encoding::output_encoding)
        .decode(bytes);
    match text.find(char::REPLACEMENT_CHARACTER).filter(|_| malformed) {
        None => Ok(text.into_owned()),
        Some(at) => Err(remark(
            1 + text[..at].matches('\n').count(),
            format!(
                "This line is not valid {}. Save the file as UTF-8.",
                used.name()
            ),
        )),
    }
}

pub struct Xml<'t> {
    document: Document<'t>,
    line_ends: Vec<usize>,
}

impl<'t> Xml<'t> {
    pub fn parse(text: &'t str) -> Read<Self> {
        let breaks = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes());
        let line_ends = Vec::from_iter(breaks.filter(|at| !text[*at..].starts_with("\r\n")));
        check_shape(text, &line_ends)?;
        let options = ParsingOptions {
            nodes_limit: MAX_NODES,
            ..ParsingOptions::default()
        };
        let document = Document::parse_with_options(text, options).map_err(|error| {
            let message = match error {
                roxmltree::Error::DtdDetected => {
                    "The file has a DOCTYPE, which DMN does not use. Remove it.".to_owned()
                }
                roxmltree::Error::NodesLimitReached => format!(
                    "The file has more than {} elements and texts.",
                    grouped(MAX_NODES as usize)
                ),
                _ => format!(
                    "The file is not well-formed XML: {}.",
                    excerpt(&error.to_string())
                ),
            };
            remark(error.pos().row as usize, message)
        })?;
        let xml = Self {
            document,
            line_ends,
        };
        let root = xml.root();
        let namespace = root.namespace();
        let version = namespace.split_once("omg.org/spec/DMN/");
        let is_known = |(_, rest): (&str, &str)| VERSIONS.iter().any(|it| rest.starts_with(it));
        if root.tag() != "definitions" || !version.is_some_and(is_known) {
            return Err(root.remark(format!(
                "This is not a model in DMN 1.1 to 1.5: it starts with <{}> in the namespace “{}”.",
                excerpt(root.tag()),
                excerpt(namespace)
            )));
        }
        Ok(xml)
    }

    pub fn root(&self) -> Element<'_> {
        Element {
            node: self.document.root_element(),
            line_ends: &self.line_ends,
        }
    }
}

fn line_at(line_ends: &[usize], offset: usize) -> usize {
    1 + line_ends.partition_point(|end| *end < offset)
}

/// Bounds what makes building or walking the tree costly. Faults of syntax are left to the parser.
fn check_shape(text: &str, line_ends: &[usize]) -> Read<()> {
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(text), 0_usize);
    loop {
        let line = line_at(line_ends, reader.buffer_position() as usize);
        let tag = match reader.read_event() {
            Ok(Event::Start(tag)) => {
                depth += 1;
                tag
            }
            Ok(Event::Empty(tag)) => tag,
            Ok(Event::End(_)) => {
                depth = depth.saturating_sub(1);
                continue;
            }
            Ok(Event::Eof) => return Ok(()),
            Ok(_) => continue,
            Err(error) => {
                let problem = excerpt(&error.to_string());
                return Err(remark(
                    line,
                    format!("The file is not well-formed XML: {problem}."),
                ));
            }
        };
        if depth > MAX_DEPTH {
            return Err(remark(
                line,
                format!("Elements nest more than {MAX_DEPTH} deep."),
            ));
        }
        if tag
            .attributes()
            .with_checks(false)
            .nth(MAX_ATTRIBUTES)
            .is_some()
        {
            let message = format!("An element has more than {MAX_ATTRIBUTES} attributes.");
            return Err(remark(line, message));
        }
    }
}

#[derive(Clone, Copy)]
pub struct Element<'a> {
    node: Node<'a, 'a>,
    line_ends: &'a [usize],
}

impl<'a> Element<'a> {
    pub fn tag(self) -> &'a str {
        self.node.tag_name().name()
    }

    pub fn namespace(self) -> &'a str {
        self.node.tag_name().namespace().unwrap_or_default()
    }

    pub fn root(self) -> Self {
        let node = self.node.document().root_element();
        Self { node, ..self }
    }

    pub fn is_dmn(self) -> bool {
        self.namespace() == self.root().namespace()
    }

    /// Tells this element from every other in its file.
    pub fn key(self) -> usize {
        self.node.id().get_usize()
    }

    pub fn line(self) -> usize {
        line_at(self.line_ends, self.node.range().start)
    }

    pub fn remark(self, message: impl Into<String>) -> Remark {
        remark(self.line(), message)
    }

    /// One of DMN's own attributes, unless it is blank.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        let mut own = self.node.attributes().filter(|it| it.namespace().is_none());
        let value = own.find(|it| it.name() == name)?.value().trim();
        (!value.is_empty()).then_some(value)
    }

    /// The attributes that tools have added, by their names without a prefix, unless they are blank.
    pub fn added_attributes(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let added = self.node.attributes().filter(|it| it.namespace().is_some());
        let named = added.map(|it| (it.name(), it.value().trim()));
        named.filter(|(_, value)| !value.is_empty())
    }

    /// Its name, on one line, as FEEL compares names.
    pub fn name(self) -> Option<String> {
        self.attribute("name").map(single_spaced)
    }

    /// Every child, in any namespace.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let elements = self.node.children().filter(Node::is_element);
        elements.map(move |node| Self { node, ..self })
    }

    pub fn all(self, tag: &'static str) -> impl Iterator<Item = Self> {
        self.children()
            .filter(move |it| it.tag() == tag && it.is_dmn())
    }

    pub fn child(self, tag: &'static str) -> Option<Self> {
        self.all(tag).next()
    }

    /// The text directly inside it, trimmed.
    pub fn text(self) -> String {
        let pieces = self.node.children().filter(Node::is_text);
        String::from_iter(pieces.filter_map(|it| it.text()))
            .trim()
            .to_owned()
    }

    pub fn text_of(self, tag: &'static str) -> Option<String> {
        self.child(tag).map(Self::text).filter(|it| !it.is_empty())
    }

    pub fn is_blank(self) -> bool {
        self.node.attributes().len() == 0
            && self.children().next().is_none()
            && self.text().is_empty()
    }

    /// Whether two elements say the same in DMN, whatever their layout and extensions.
    pub fn says_the_same(self, other: Element<'_>) -> bool {
        // A modeler signs each file that it saves.
        const SIGNATURE: [&str; 2] = ["exporter", "exporterVersion"];
        let mut names = self.attribute_names().chain(other.attribute_names());
        let (ours, theirs) = (self.dmn_children(), other.dmn_children());
        self.tag() == other.tag()
            && self.text() == other.text()
            && names.all(|it| SIGNATURE.contains(&it) || self.attribute(it) == other.attribute(it))
            && self.added_attributes().eq(other.added_attributes())
            && ours.len() == theirs.len()
            && ours.iter().zip(theirs).all(|(a, b)| a.says_the_same(b))
    }

    fn attribute_names(self) -> impl Iterator<Item = &'a str> {
        self.node.attributes().map(|it| it.name())
    }

    fn dmn_children(self) -> Vec<Self> {
        let is_model = |it: &Self| it.is_dmn() && it.tag() != "extensionElements";
        self.children().filter(is_model).collect()
    }
}
