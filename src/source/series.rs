//! The series that a number can belong to: `(i)` is the ninth letter or the first numeral.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Series {
    Number,
    Letter {
        upper: bool,
    },
    Roman {
        upper: bool,
    },
    /// `(aa)`, `(bb)`: the items of United States drafting.
    Doubled {
        upper: bool,
    },
}

/// One way to read a number.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Reading {
    pub series: Series,
    pub ordinal: u32,
    /// Put in by amendment after its ordinal, as `(1A)`, `(c.1)` and `(aa)` are.
    pub inserted: bool,
}

impl Reading {
    pub fn is_first(self) -> bool {
        self.ordinal == 0 || (self.ordinal == 1 && !self.inserted)
    }

    /// How many numbers are skipped between `earlier` and this, if this comes later in its series.
    pub fn gap_after(self, earlier: Self) -> Option<u32> {
        if self.series != earlier.series {
            return None;
        }
        let expected = earlier.ordinal + u32::from(!self.inserted);
        self.ordinal.checked_sub(expected)
    }

    pub fn follows(self, earlier: Self) -> bool {
        self.gap_after(earlier) == Some(0)
    }
}

/// Every reading of a number printed without its brackets. A word such as "the" has none.
pub fn readings(number: &str) -> Vec<Reading> {
    let reading = |series, ordinal, inserted| Reading {
        series,
        ordinal,
        inserted,
    };
    let digits = number.bytes().take_while(u8::is_ascii_digit).count();
    if let Ok(ordinal) = number[..digits].parse::<u16>() {
        return vec![reading(
            Series::Number,
            ordinal.into(),
            digits < number.len(),
        )];
    }
    let letters = number.bytes().take_while(u8::is_ascii_alphabetic).count();
    let upper = number.starts_with(char::is_uppercase);
    let stem = number[..letters].to_ascii_lowercase();
    let suffixed = letters < number.len();
    if number[letters..].starts_with(|c: char| c.is_ascii_digit()) {
        // `(A1)` is put in before `(1)`.
        return vec![reading(Series::Number, 0, true)];
    }
    let place = |letter: u8| u32::from(letter - b'a') + 1;
    let letter = Series::Letter { upper };
    let mut found = Vec::new();
    if let Some(ordinal) = roman(&stem) {
        found.push(reading(Series::Roman { upper }, ordinal, suffixed));
    } else if let Some(ordinal) = stem.strip_suffix(['a', 'b', 'c', 'd']).and_then(roman) {
        found.push(reading(Series::Roman { upper }, ordinal, true));
    }
    match *stem.as_bytes() {
        [only] => found.push(reading(letter, place(only), suffixed)),
        [first, second] => {
            found.push(reading(letter, place(first), true));
            if first == second {
                found.push(reading(letter, 26 + place(first), suffixed));
                found.push(reading(Series::Doubled { upper }, place(first), suffixed));
            } else if first == b'z' {
                found.push(reading(letter, 0, true));
            }
        }
        [first, b'a' | b'z', b'a'..=b'f'] => found.push(reading(letter, place(first), true)),
        _ => {}
    }
    found
}

/// The value of a lower-case Roman numeral below 90; no list runs to `(c)` the numeral.
fn roman(numeral: &str) -> Option<u32> {
    const TENS: [&str; 9] = ["", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx"];
    const UNITS: [&str; 10] = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
    let value = TENS.iter().zip(0..).find_map(|(prefix, tens)| {
        let rest = numeral.strip_prefix(prefix)?;
        let (_, units) = UNITS.iter().zip(0..).find(|(unit, _)| **unit == rest)?;
        Some(tens * 10 + units)
    });
    value.filter(|&value| value > 0)
}

/// Whether some reading of one number comes straight after some reading of another.
pub fn follows(number: &str, earlier: &str) -> bool {
    any_pair(number, earlier, Reading::follows)
}

/// Whether two numbers could stand in one list.
pub fn share_series(one: &str, other: &str) -> bool {
    any_pair(one, other, |one, other| one.series == other.series)
}

fn any_pair(one: &str, other: &str, test: impl Fn(Reading, Reading) -> bool) -> bool {
    let others = readings(other);
    readings(one)
        .into_iter()
        .any(|one| others.iter().any(|&other| test(one, other)))
}

/// Whether one section number comes straight after another: `4.1` after `4`, `5` after `4.2.1`.
pub fn section_follows(number: &str, earlier: &str) -> bool {
    let mut before = earlier.split('.');
    let mut parts = number.split('.');
    while let Some(part) = parts.next() {
        let previous = before.next().unwrap_or("0");
        if part != previous {
            let next = readings(part).into_iter().zip(readings(previous)).next();
            return next.is_some_and(|(part, previous)| part.follows(previous))
                && parts.all(|part| part == "1");
        }
    }
    false
}
