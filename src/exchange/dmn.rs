//! DMN XML, read into a decision draft and written from one. `docs/dmn.md` is the manual.

mod definitions;
mod export;
mod grid;
mod import;
mod item;
mod logic;
mod text;
mod xml;

pub use export::export;
pub use import::import;

/// The namespace of the extension element that holds an exported draft's own files.
const OWN_NAMESPACE: &str = "urn:countersign:dmn:1";

/// Whether a file starts as XML does.
pub fn recognises(bytes: &[u8]) -> bool {
    let (start, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(1_024)]);
    start.trim_start().starts_with('<')
}

/// Something about one place in a DMN file, as whole sentences.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Remark {
    line: usize,
    message: String,
}

/// A part of the file, or why it cannot be carried over.
type Read<T> = Result<T, Remark>;

/// What an import has left out or changed so far.
#[derive(Debug, Default)]
struct Notes {
    /// These can change an answer.
    warnings: indexmap::IndexSet<Remark>,
    infos: indexmap::IndexSet<Remark>,
}

impl Notes {
    fn warn(&mut self, remark: Remark) {
        self.warnings.insert(remark);
    }

    fn inform(&mut self, remark: Remark) {
        self.infos.insert(remark);
    }
}
