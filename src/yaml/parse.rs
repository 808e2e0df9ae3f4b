//! Builds the tree from the parser's events, within limits.

use std::collections::HashMap;
use std::rc::Rc;

use serde_saphyr::granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, Span};

use super::{Document, Entry, Kind, MAX_DEPTH, MAX_FAULTS, MAX_VALUES, Node, Style, unquoted};
use crate::finding::Finding;

/// Aliases may repeat this many times the file's own size, and a little more in a tiny file.
const ALIAS_GROWTH: usize = 16;
const ALIAS_ALLOWANCE: usize = 16_384;

/// Reads the one document in a file.
pub fn parse(file: &str, text: &str) -> Document {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut builder = Builder {
        file,
        text,
        open: Vec::new(),
        anchors: HashMap::new(),
        values: 0,
        alias_budget: ALIAS_ALLOWANCE + ALIAS_GROWTH * text.len(),
        root: None,
        faults: Vec::new(),
    };
    if let Err(mut fatal) = builder.run() {
        builder.faults.append(&mut fatal);
    }
    builder.faults.truncate(MAX_FAULTS);
    Document {
        root: builder.root,
        faults: builder.faults,
    }
}

struct Builder<'a> {
    file: &'a str,
    text: &'a str,
    open: Vec<Collection>,
    anchors: HashMap<usize, Measured>,
    values: usize,
    alias_budget: usize,
    root: Option<Node>,
    faults: Vec<Finding>,
}

/// A list or mapping whose end has not been reached. A mapping's children alternate key and value.
struct Collection {
    line: usize,
    anchor: usize,
    children: Vec<Node>,
    size: usize,
    height: usize,
}

/// A node with the size and height that it has once its aliases are written out.
#[derive(Clone)]
struct Measured {
    node: Node,
    size: usize,
    height: usize,
}

/// The faults that stopped the reading.
type Fatal = Vec<Finding>;

impl Builder<'_> {
    fn run(&mut self) -> Result<(), Fatal> {
        for event in Parser::new_from_str(self.text) {
            let (event, span) = event.map_err(|error| self.explain(&error))?;
            self.take(&event, span)?;
        }
        if self.root.take_if(|root| root.is_null()).is_some() || self.root.is_none() {
            return Err(vec![self.fault(1, "The file is empty.")]);
        }
        Ok(())
    }

    fn take(&mut self, event: &Event<'_>, span: Span) -> Result<(), Fatal> {
        let line = span.start.line();
        match event {
            Event::DocumentStart { .. } if self.root.is_some() => {
                let fault = self.fault(line, "A second YAML document starts here.");
                Err(vec![fault.with_remedy("Put it in a file of its own.")])
            }
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let node = self.scalar(value, *style, tag.is_some(), span);
                let size = 1 + value.len();
                let height = 0;
                self.add(Measured { node, size, height }, *anchor_id)
            }
            Event::SequenceStart { anchor_id, tag, .. }
            | Event::MappingStart { anchor_id, tag, .. } => {
                if tag.is_some() {
                    self.refuse_tag(line);
                }
                self.check_depth(1, line)?;
                self.open.push(Collection {
                    line,
                    anchor: *anchor_id,
                    children: Vec::new(),
                    size: 1,
                    height: 1,
                });
                Ok(())
            }
            Event::SequenceEnd { .. } => self.close(|_, items| Kind::List(items.into())),
            Event::MappingEnd { .. } => self.close(Self::mapping),
            Event::Alias { anchor_id, .. } => self.alias(*anchor_id, line),
            _ => Ok(()),
        }
    }

    fn scalar(&mut self, value: &str, style: ScalarStyle, tagged: bool, span: Span) -> Node {
        let mut line = span.start.line();
        let typed = if tagged {
            unquoted::not_equal(self.text, span)
        } else if style.is_folded() && value.trim().is_empty() {
            unquoted::greater_than(self.text, span)
        } else {
            None
        };
        if tagged && typed.is_none() {
            self.refuse_tag(line);
        }
        let kind = if let Some((text, typed_on)) = typed {
            line = typed_on;
            Kind::Scalar(text.into(), Style::Plain)
        } else if style.is_omitted() {
            Kind::Scalar("".into(), Style::Plain)
        } else if style.is_plain() {
            Kind::Scalar(value.into(), Style::Plain)
        } else if style.is_double_quoted() {
            Kind::Scalar(value.into(), Style::DoubleQuoted)
        } else {
            Kind::Scalar(value.into(), Style::Text)
        };
        Node { line, kind }
    }

    fn alias(&mut self, anchor: usize, line: usize) -> Result<(), Fatal> {
        let Some(mut target) = self.anchors.get(&anchor).cloned() else {
            let message = "This alias stands inside the value that it repeats.";
            return Err(vec![self.fault(line, message)]);
        };
        self.check_depth(target.height, line)?;
        let Some(left) = self.alias_budget.checked_sub(target.size) else {
            let message = format!("Aliases repeat more than {ALIAS_GROWTH} times the file's size.");
            return Err(self.over_limit(line, message));
        };
        self.alias_budget = left;
        target.node.line = line;
        self.add(target, 0)
    }

    fn close(&mut self, kind: impl FnOnce(&mut Self, Vec<Node>) -> Kind) -> Result<(), Fatal> {
        let Some(open) = self.open.pop() else {
            return Ok(());
        };
        let node = Node {
            line: open.line,
            kind: kind(self, open.children),
        };
        let (size, height) = (open.size, open.height);
        self.add(Measured { node, size, height }, open.anchor)
    }

    fn mapping(&mut self, children: Vec<Node>) -> Kind {
        let mut first_use: HashMap<Rc<str>, usize> = HashMap::new();
        let mut entries = Vec::with_capacity(children.len() / 2);
        let mut children = children.into_iter();
        while let (Some(Node { line, kind }), Some(value)) = (children.next(), children.next()) {
            let Kind::Scalar(key, key_style) = kind else {
                self.report(self.fault(line, "A key must be a name, not a list or a mapping."));
                continue;
            };
            if let Some(first) = first_use.get(&key) {
                let message = format!("The key “{key}” is already used on line {first}.");
                self.report(self.fault(line, message).with_remedy("Keep one of them."));
                continue;
            }
            if key_style == Style::Plain && (key.starts_with('\u{a0}') || key.contains(":\u{a0}")) {
                self.report(unquoted::no_break_space(self.file, line));
            }
            first_use.insert(key.clone(), line);
            entries.push(Entry {
                key,
                key_style,
                line,
                value,
            });
        }
        Kind::Map(entries.into())
    }

    fn add(&mut self, child: Measured, anchor: usize) -> Result<(), Fatal> {
        self.values += 1;
        if self.values > MAX_VALUES {
            let message = format!("The file holds more than {MAX_VALUES} keys and values.");
            return Err(self.over_limit(child.node.line, message));
        }
        if anchor != 0 {
            self.anchors.insert(anchor, child.clone());
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.size += child.size;
                parent.height = parent.height.max(child.height + 1);
                parent.children.push(child.node);
            }
            None => self.root = Some(child.node),
        }
        Ok(())
    }

    fn check_depth(&self, added: usize, line: usize) -> Result<(), Fatal> {
        if self.open.len() + added <= MAX_DEPTH {
            return Ok(());
        }
        Err(self.too_deep(line))
    }

    fn too_deep(&self, line: usize) -> Fatal {
        let message = format!("Lists and mappings nest more than {MAX_DEPTH} deep.");
        self.over_limit(line, message)
    }

    fn explain(&self, error: &ScanError) -> Fatal {
        let line = error.marker().line();
        if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
            return self.too_deep(line);
        }
        let mut faults = unquoted::faults(self.file, self.text);
        if faults.first().is_none_or(|first| first.line > Some(line)) {
            let message = format!("This is not valid YAML or JSON: {}.", error.info());
            let mut fault = self.fault(line, message);
            let written = self.text.lines().nth(line.saturating_sub(1));
            fault.remedy = written.and_then(layout_remedy).map(str::to_owned);
            faults.insert(0, fault);
        }
        faults
    }

    fn refuse_tag(&mut self, line: usize) {
        let fault = self.fault(line, "YAML tags, which start with “!”, are not accepted.");
        self.report(fault.with_remedy("Remove the tag, or put the whole value in quotes."));
    }

    fn report(&mut self, fault: Finding) {
        if self.faults.len() < MAX_FAULTS {
            self.faults.push(fault);
        }
    }

    fn fault(&self, line: usize, message: impl Into<String>) -> Finding {
        Finding::error("invalid_yaml", message).at(self.file, line)
    }

    fn over_limit(&self, line: usize, message: String) -> Fatal {
        vec![Finding::error("limit_exceeded", message).at(self.file, line)]
    }
}

/// What to do about a line that YAML cannot read, where its start shows the cause.
fn layout_remedy(line: &str) -> Option<&'static str> {
    let line = line.trim_start_matches(' ');
    if line.starts_with("```") {
        Some("Remove the Markdown code fence (```) around the file's text.")
    } else {
        line.starts_with('\t')
            .then_some("Indent with spaces, not tabs.")
    }
}
