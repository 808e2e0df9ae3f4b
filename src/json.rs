//! Reads JSON from callers, strictly enough that nothing they sent is silently lost.

use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

/// Numbers keep their digits. A repeated key is refused, since either value might be the one meant.
pub fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    serde_json::from_slice::<DistinctKeys>(bytes).map_err(name_the_limit)?;
    serde_json::from_slice(bytes)
}

/// The library's own words do not say what its limit is.
fn name_the_limit(error: serde_json::Error) -> serde_json::Error {
    match error.to_string().starts_with("recursion limit") {
        true => Error::custom("it nests to the recursion limit of 128 levels"),
        false => error,
    }
}

/// Puts a value at a path, and makes the objects on the way to it.
pub fn insert(inputs: &mut Value, path: &[String], value: Value) {
    let place = path.iter().try_fold(inputs, |parent, key| {
        Some(
            parent
                .as_object_mut()?
                .entry(key)
                .or_insert_with(|| serde_json::Map::new().into()),
        )
    });
    if let Some(place) = place {
        *place = value;
    }
}

struct DistinctKeys;

impl<'de> Deserialize<'de> for DistinctKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($method:ident($($type:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for DistinctKeys {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    accept!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        let mut seen = HashSet::new();
        while let Some((key, Self)) = entries.next_entry::<String, Self>()? {
            if let Some(repeated) = seen.replace(key) {
                return Err(A::Error::custom(format_args!(
                    "the key “{repeated}” is given twice"
                )));
            }
        }
        Ok(self)
    }
}
