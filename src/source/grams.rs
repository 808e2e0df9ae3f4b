//! An index that finds a quote in a long text without reading all of it.
//!
//! The text is cut into runs of eight bytes. Wherever a quote of fifteen bytes or more occurs, it
//! holds one of those runs whole, so only the places of a few runs need comparing.

const GRAM: usize = 8;
/// Past this many places to compare, a scan is as quick, and can stop at the first few matches.
const MOST_CANDIDATES: usize = 512;

/// The runs of a text by their number, in order of their bytes.
#[derive(Debug, Clone)]
pub struct Grams(Vec<usize>);

impl Grams {
    pub fn new(text: &[u8]) -> Self {
        let (runs, _) = text.as_chunks::<GRAM>();
        let mut order: Vec<usize> = (0..runs.len()).collect();
        order.sort_by_cached_key(|&run| u64::from_be_bytes(runs[run]));
        Self(order)
    }

    /// Each place where a quote starts, in order; none if the quote is too short or too common.
    pub fn find(&self, text: &[u8], quote: &[u8]) -> Option<Vec<usize>> {
        let mut starts = Vec::new();
        for shift in 0..GRAM {
            let (grams, _) = quote.get(shift..)?.as_chunks::<GRAM>();
            let (nth, rarest) = grams
                .iter()
                .map(|gram| self.runs_equal_to(text, *gram))
                .enumerate()
                .min_by_key(|(_, runs)| runs.len())?;
            if starts.len() + rarest.len() > MOST_CANDIDATES {
                return None;
            }
            let lead = shift + nth * GRAM;
            starts.extend(
                rarest
                    .iter()
                    .filter_map(|run| (run * GRAM).checked_sub(lead)),
            );
        }
        starts.retain(|&start| text[start..].starts_with(quote));
        starts.sort_unstable();
        Some(starts)
    }

    fn runs_equal_to(&self, text: &[u8], gram: [u8; GRAM]) -> &[usize] {
        let (runs, _) = text.as_chunks::<GRAM>();
        let from = &self.0[self.0.partition_point(|&run| runs[run] < gram)..];
        &from[..from.partition_point(|&run| runs[run] == gram)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_finds_what_a_scan_finds() {
        let text: String = (0..300)
            .map(|n| format!("fee {} is due;", n * n % 47))
            .collect();
        let text = text.as_bytes();
        let grams = Grams::new(text);
        for length in [15, 16, 23, 40] {
            for quote in text
                .windows(length)
                .step_by(37)
                .chain(text.rchunks(length).take(1))
            {
                let scanned = (0..text.len()).filter(|&at| text[at..].starts_with(quote));
                assert_eq!(grams.find(text, quote), Some(scanned.collect()));
            }
        }
        assert_eq!(grams.find(text, b"fee 99 is never due"), Some(Vec::new()));
        assert_eq!(grams.find(text, b"fee 1 is due;f"), None);
    }
}
