//! Static types, and the names that an expression may use.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Bound;
use std::sync::Arc;

use crate::wording::single_spaced;

/// What is known of a value before it is computed. Every type admits null.
/// It displays as a phrase for messages: "a number", "text".
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Type {
    /// Not known until the facts arrive.
    Any,
    Null,
    Boolean,
    Number,
    String,
    Date,
    DaysDuration,
    MonthsDuration,
    List(Box<Type>),
    /// Its fields; an open scope allows others besides.
    Context(Arc<Scope>),
}

impl Type {
    /// A list of `item`.
    pub fn list(item: Type) -> Self {
        Self::List(Box::new(item))
    }

    /// A context with exactly these fields.
    pub fn context<Name: AsRef<str>>(fields: impl IntoIterator<Item = (Name, Type)>) -> Self {
        Self::Context(Arc::new(fields.into_iter().collect()))
    }

    /// A context whose fields are not known.
    pub fn open_context() -> Self {
        Self::Context(Arc::new(Scope::open()))
    }

    /// Whether a value of this type could be of the `other` type too.
    pub fn fits(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Any | Self::Null, _) | (_, Self::Any | Self::Null) => true,
            (Self::List(a), Self::List(b)) => a.fits(b),
            (Self::Context(_), Self::Context(_)) => true,
            _ => self == other,
        }
    }

    /// The type of a value that is either of this type or of the `other`.
    pub(super) fn either(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Null, known) | (known, Self::Null) => known.clone(),
            (Self::List(a), Self::List(b)) => Self::list(a.either(b)),
            (Self::Context(a), Self::Context(b)) if !Arc::ptr_eq(a, b) => Self::open_context(),
            (Self::Context(_), Self::Context(_)) => self.clone(),
            _ if self == other => self.clone(),
            _ => Self::Any,
        }
    }

    /// The type of a list's items; any other type is its own.
    pub(super) fn item(&self) -> &Self {
        match self {
            Self::List(item) => item,
            other => other,
        }
    }

    /// Whether a value of this type could have fields that the type does not list.
    pub(super) fn may_have_other_fields(&self) -> bool {
        match self {
            Self::Context(fields) => fields.open,
            _ => matches!(self, Self::Any | Self::Null),
        }
    }

    pub(super) fn is_temporal(&self) -> bool {
        matches!(self, Self::Date | Self::DaysDuration | Self::MonthsDuration)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Any => "any value",
            Self::Null => "null",
            Self::Boolean => "true or false",
            Self::Number => "a number",
            Self::String => "text",
            Self::Date => "a date",
            Self::DaysDuration => "a duration in days",
            Self::MonthsDuration => "a duration in years and months",
            Self::List(_) => "a list",
            Self::Context(_) => "a record",
        })
    }
}

/// The names known before evaluation, with their types. Collecting `(name, type)` pairs gives a
/// closed scope.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Scope {
    /// Keyed by the plain spelling, so that a no-break space or a curly apostrophe still matches.
    names: BTreeMap<String, (Arc<str>, Type)>,
    open: bool,
}

/// A known name found in some text.
pub(super) struct NameMatch<'a> {
    /// The bytes of the text that spell it.
    pub length: usize,
    pub name: &'a Arc<str>,
    pub ty: &'a Type,
}

impl Scope {
    /// A scope in which an unknown name is a fact of unknown type.
    pub fn open() -> Self {
        Self {
            open: true,
            ..Self::default()
        }
    }

    /// A scope that refuses unknown names.
    pub fn closed() -> Self {
        Self::default()
    }

    /// Adds a name, or replaces its type.
    pub fn insert(&mut self, name: impl AsRef<str>, ty: Type) {
        let name = name.as_ref();
        self.names.insert(plain_spelling(name), (name.into(), ty));
    }

    /// [`Scope::insert`], for chaining.
    #[must_use]
    pub fn with(mut self, name: impl AsRef<str>, ty: Type) -> Self {
        self.insert(name, ty);
        self
    }

    /// Whether unknown names are allowed.
    pub fn is_open(&self) -> bool {
        self.open
    }

    /// The type of a known name.
    pub fn get(&self, name: &str) -> Option<&Type> {
        self.names.get(&plain_spelling(name)).map(|(_, ty)| ty)
    }

    /// The known names and their types, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Type)> {
        self.names.values().map(|(name, ty)| (&**name, ty))
    }

    /// The longest known name that `text` starts with and that does not end inside a word.
    pub(super) fn longest_match(&self, text: &str) -> Option<NameMatch<'_>> {
        let mut spelling = String::new();
        let mut longest = None;
        for (offset, character) in text.char_indices() {
            if character.is_whitespace() && spelling.ends_with(' ') {
                continue;
            }
            spelling.push(plain_character(character));
            let length = offset + character.len_utf8();
            if is_word_character(character) && text[length..].starts_with(is_word_character) {
                continue;
            }
            let from_here = (Bound::Included(spelling.as_str()), Bound::Unbounded);
            match self.names.range::<str, _>(from_here).next() {
                Some((key, (name, ty))) if *key == spelling => {
                    longest = Some(NameMatch { length, name, ty })
                }
                Some((key, _)) if key.starts_with(&spelling) => {}
                _ => break,
            }
        }
        longest
    }
}

impl<Name: AsRef<str>> FromIterator<(Name, Type)> for Scope {
    fn from_iter<I: IntoIterator<Item = (Name, Type)>>(names: I) -> Self {
        names
            .into_iter()
            .fold(Self::closed(), |scope, (name, ty)| scope.with(name, ty))
    }
}

/// Letters, digits, the underscore and combining accents.
pub(super) fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '\u{300}'..='\u{36f}')
}

fn plain_character(character: char) -> char {
    match character {
        '’' => '\'',
        _ if character.is_whitespace() => ' ',
        _ => character,
    }
}

fn plain_spelling(name: &str) -> String {
    single_spaced(name).chars().map(plain_character).collect()
}
