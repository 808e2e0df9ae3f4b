//! All that a server remembers between requests, and the bound on each part of it.

use std::sync::Arc;

use quick_cache::sync::Cache;
use quick_cache::{OptionsBuilder, Weighter};

use super::amendments::SourceUpdate;
use super::content::Compiled;
use super::fresh::Fresh;
use super::gate::Signed;
use crate::amendment::Amendment;
use crate::source::Source;
use crate::store::access::Token;
use crate::store::drafts::Draft;

/// What any entry costs, however small its text.
const ENTRY_BYTES: u64 = 4 << 10;

#[derive(Default)]
pub(super) struct Caches {
    /// By hash.
    pub sources: Shelf<Arc<Source>, 12>,
    /// By digest. A compiled table takes some eight times the room of its text.
    pub compiled: Shelf<Compiled, 8>,
    /// By draft and revision. Only the gate fills it. It has the most room, since a miss delays a run.
    pub signed: Shelf<Arc<Signed>, 24>,
    /// By the two hashes.
    pub amendments: Shelf<Arc<Amendment>, 6>,
    /// By draft, revision and upload.
    pub source_updates: Shelf<Arc<SourceUpdate>, 6>,
    /// By the secret's hash.
    pub tokens: Fresh<Option<Token>>,
    /// By name.
    pub drafts: Fresh<Arc<Draft>>,
}

/// Values that never change, by key, up to so many MiB of the text behind them.
pub(super) struct Shelf<T, const MIB: u64>(Cache<String, (T, u64), ByWeight>);

#[derive(Clone)]
struct ByWeight;

impl<T> Weighter<String, (T, u64)> for ByWeight {
    fn weight(&self, _: &String, (_, weight): &(T, u64)) -> u64 {
        *weight
    }
}

impl<T: Clone, const MIB: u64> Default for Shelf<T, MIB> {
    fn default() -> Self {
        // Half is kept for newcomers, so that both sides of a diff stay. An entry must fit within its shard.
        let options = OptionsBuilder::new()
            .shards(1)
            .estimated_items_capacity(16)
            .weight_capacity(MIB << 20)
            .hot_allocation(0.5)
            .build()
            .expect("the options are valid constants");
        let (hasher, lifecycle) = Default::default();
        Self(Cache::with_options(options, ByWeight, hasher, lifecycle))
    }
}

impl<T: Clone, const MIB: u64> Shelf<T, MIB> {
    /// A larger value is the one that costs most to make again, so there is always room for two.
    const HEAVIEST: u64 = (MIB << 20) / 5 * 2;

    pub fn get(&self, key: &str) -> Option<T> {
        self.0.get(key).map(|(value, _)| value)
    }

    pub fn insert(&self, key: &str, value: T, text_bytes: usize) {
        let weight = Self::HEAVIEST.min(ENTRY_BYTES + text_bytes as u64);
        self.0.insert(key.to_owned(), (value, weight));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shelf_keeps_the_newest_and_no_more_than_it_has_room_for() {
        for (text_bytes, most) in [(0, 256), (100 << 10, 9), (16 << 20, 2)] {
            let shelf = Shelf::<usize, 1>::default();
            for number in 0..1_000 {
                shelf.insert(&number.to_string(), number, text_bytes);
            }
            assert_eq!(shelf.get("999"), Some(999));
            let kept = (0..1_000).filter_map(|it| shelf.get(&it.to_string()));
            assert!(kept.count() <= most, "{text_bytes} bytes each");
        }
    }
}
