//! Decimal arithmetic that rounds once, half to even, to 28 significant digits, and says when it did.
//!
//! `rust_decimal` stores the numbers, but its own operations round and underflow silently, so
//! anything that might not fit is worked out in wide integers first.

use std::cmp::Ordering;

use num_bigint::{BigInt, Sign};
use rust_decimal::Decimal;

use super::{EvalError, Fault};

/// Significant digits in a result, and also the most decimal places.
const DIGITS: i128 = 28;
/// Digits carried through divisions, roots and powers before the one rounding.
const WORKING_DIGITS: i128 = 100;

/// A result, and whether it is the true one or the nearest that can be held.
#[derive(Debug, Clone, Copy)]
pub struct Computed {
    pub value: Decimal,
    pub exact: bool,
}

type Outcome = Result<Computed, EvalError>;

/// Which way a number between two steps goes.
#[derive(Debug, Clone, Copy)]
pub enum Rounding {
    Floor,
    Ceiling,
    AwayFromZero,
    TowardZero,
    HalfUp,
    HalfDown,
    HalfEven,
}

/// Reads `-12.50`, `.5` or `1e3`. `None` if the text is not a number or cannot be held exactly.
pub fn parse_number(text: &str) -> Option<Decimal> {
    parse_short(text).or_else(|| parse_any(text))
}

/// Nearly every number is a few plain digits, which need no wide arithmetic.
fn parse_short(text: &str) -> Option<Decimal> {
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    if digits.len() > 18 || !digits.last()?.is_ascii_digit() {
        return None;
    }
    let (mut mantissa, mut scale) = (0_i64, 0);
    for (at, byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => mantissa = mantissa * 10 + i64::from(byte - b'0'),
            b'.' if scale == 0 => scale = digits.len() - 1 - at,
            _ => return None,
        }
    }
    let sign = if digits.len() < text.len() { -1 } else { 1 };
    Some(Decimal::new(sign * mantissa, scale as u32))
}

fn parse_any(text: &str) -> Option<Decimal> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (digits, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((digits, exponent)) => (digits, exponent.parse::<i64>().ok()?),
        None => (unsigned, 0),
    };
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if digits.is_empty() || digits.ends_with('.') {
        return None;
    }

    // Trailing zeros are counted apart, since any number of them can be held.
    let mut mantissa = 0_i128;
    let mut zeros = 0_u32;
    for character in whole.chars().chain(fraction.chars()) {
        match character.to_digit(10)? {
            0 if mantissa == 0 => {}
            0 => zeros = zeros.checked_add(1)?,
            digit => {
                let shift = 10_i128.checked_pow(std::mem::take(&mut zeros).checked_add(1)?)?;
                mantissa = mantissa.checked_mul(shift)?.checked_add(digit.into())?;
            }
        }
    }
    if unsigned.len() < text.len() {
        mantissa = -mantissa;
    }

    let written_scale = fraction.len() as i128 - i128::from(exponent);
    let widest_scale = written_scale.clamp(0, DIGITS);
    if mantissa == 0 {
        return Some(Decimal::new(0, widest_scale as u32));
    }
    let least_scale = written_scale - i128::from(zeros);
    (0..=widest_scale).rev().find_map(|scale| {
        let padding = 10_i128.checked_pow(u32::try_from(scale - least_scale).ok()?)?;
        Decimal::try_from_i128_with_scale(mantissa.checked_mul(padding)?, scale as u32).ok()
    })
}

/// The message for digits that [`parse_number`] refuses.
pub fn cannot_be_held(digits: &str) -> String {
    format!("{digits} cannot be held exactly: numbers have up to 28 digits and 28 decimal places")
}

pub fn add(a: Decimal, b: Decimal) -> Outcome {
    untouched(a.checked_add(b), a.scale().max(b.scale())).unwrap_or_else(|| {
        let (a, b, exponent) = aligned(a, b);
        Wide {
            digits: a + b,
            exponent,
        }
        .narrow()
    })
}

pub fn multiply(a: Decimal, b: Decimal) -> Outcome {
    untouched(a.checked_mul(b), a.scale() + b.scale())
        .unwrap_or_else(|| Wide::from(a).times(&b.into()).narrow())
}

/// The library's result, if it kept every decimal place and so cannot have been rounded.
fn untouched(result: Option<Decimal>, full_scale: u32) -> Option<Outcome> {
    let value = result?;
    let fits = value.scale() == full_scale && value.mantissa().abs() < 10_i128.pow(DIGITS as u32);
    fits.then_some(Ok(Computed { value, exact: true }))
}

/// The divisor must not be zero.
pub fn divide(a: Decimal, b: Decimal) -> Outcome {
    Wide::from(a).over(&b.into()).narrow().map(normalised)
}

/// The remainder with the sign of the divisor, which must not be zero.
pub fn modulo(a: Decimal, b: Decimal) -> Outcome {
    let (a, b, exponent) = aligned(a, b);
    Wide {
        digits: (a % &b + &b) % &b,
        exponent,
    }
    .narrow()
}

pub fn square_root(number: Decimal) -> Outcome {
    if number < Decimal::ZERO {
        return Err(EvalError::new(
            Fault::InvalidArgument,
            format!("{number} has no square root"),
        ));
    }
    let digits = (fixed(number) * ten_to(WORKING_DIGITS)).sqrt();
    Wide {
        digits,
        exponent: -WORKING_DIGITS,
    }
    .narrow()
    .map(normalised)
}

/// Zero must not be raised to a negative power.
pub fn power(base: Decimal, exponent: Decimal) -> Outcome {
    let result = if exponent.is_integer() {
        whole_power(base, exponent.normalize().mantissa())
    } else if base.is_zero() {
        base.into()
    } else if base.is_sign_negative() {
        let problem = format!("{base} cannot be raised to the fractional power {exponent}");
        return Err(EvalError::new(Fault::InvalidArgument, problem));
    } else {
        fractional_power(base, exponent)?
    };
    result.narrow().map(normalised)
}

/// Rounds to `places` decimal places, from -28 to 28; -2 rounds to hundreds.
pub fn round(number: Decimal, places: i64, rounding: Rounding) -> Outcome {
    let Wide { digits, exponent } = number.into();
    let wanted = -i128::from(places);
    let digits = if wanted > exponent {
        shed(&digits, wanted - exponent, rounding).0
    } else {
        digits * ten_to(exponent - wanted)
    };
    Wide {
        digits,
        exponent: wanted,
    }
    .narrow()
}

fn normalised(result: Computed) -> Computed {
    Computed {
        value: result.value.normalize(),
        ..result
    }
}

/// `digits` times ten to the `exponent`, of any size.
struct Wide {
    digits: BigInt,
    exponent: i128,
}

impl From<Decimal> for Wide {
    fn from(number: Decimal) -> Self {
        Self {
            digits: number.mantissa().into(),
            exponent: -i128::from(number.scale()),
        }
    }
}

impl Wide {
    fn length(&self) -> i128 {
        self.digits.magnitude().to_string().len() as i128
    }

    /// Exact for any two decimals; longer products are cut to the working digits.
    fn times(&self, other: &Self) -> Self {
        let product = Self {
            digits: &self.digits * &other.digits,
            exponent: self.exponent + other.exponent,
        };
        let excess = (product.length() - WORKING_DIGITS).max(0);
        Self {
            digits: product.digits / ten_to(excess),
            exponent: product.exponent + excess,
        }
    }

    fn over(&self, divisor: &Self) -> Self {
        let shift = divisor.length() + DIGITS + 2;
        let dividend = &self.digits * ten_to(shift);
        let quotient = &dividend / &divisor.digits;
        // A last digit of 1 stands for any remainder, so that a near tie is not taken for a tie.
        let remainder = u8::from(&quotient * &divisor.digits != dividend);
        let digits =
            BigInt::from_biguint(quotient.sign(), quotient.magnitude() * 10_u8 + remainder);
        Self {
            digits,
            exponent: self.exponent - divisor.exponent - shift - 1,
        }
    }

    fn narrow(self) -> Outcome {
        if self.digits.sign() == Sign::NoSign {
            let value = Decimal::new(0, (-self.exponent).clamp(0, DIGITS) as u32);
            return Ok(Computed { value, exact: true });
        }
        let length = self.length();
        let magnitude = length + self.exponent;
        if magnitude.abs() > DIGITS + 1 {
            return Err(out_of_range(magnitude > 0));
        }
        let excess = (length - DIGITS).max(-self.exponent - DIGITS).max(0);
        let (digits, exact) = shed(&self.digits, excess, Rounding::HalfEven);
        if digits.sign() == Sign::NoSign {
            return Err(out_of_range(false));
        }
        let exponent = self.exponent + excess;
        i128::try_from(digits * ten_to(exponent.max(0)))
            .ok()
            .and_then(|mantissa| {
                Decimal::try_from_i128_with_scale(mantissa, (-exponent).max(0) as u32).ok()
            })
            .map(|value| Computed { value, exact })
            .ok_or_else(|| out_of_range(true))
    }
}

fn out_of_range(too_large: bool) -> EvalError {
    let size = if too_large { "large" } else { "close to zero" };
    EvalError::new(
        Fault::Inexact,
        format!("the result is too {size} to hold in 28 digits"),
    )
}

/// Every caller passes a power from zero to a few hundred.
fn ten_to(power: i128) -> BigInt {
    BigInt::from(10).pow(power as u32)
}

/// The digits of both numbers over one exponent.
fn aligned(a: Decimal, b: Decimal) -> (BigInt, BigInt, i128) {
    let scale = a.scale().max(b.scale());
    let widen = |number: Decimal| ten_to((scale - number.scale()).into()) * number.mantissa();
    (widen(a), widen(b), -i128::from(scale))
}

/// Rounds away the last `count` digits, and says whether they were all zeros.
fn shed(digits: &BigInt, count: i128, rounding: Rounding) -> (BigInt, bool) {
    let unit = ten_to(count);
    let (kept, dropped) = (digits / &unit, digits % &unit);
    if dropped.sign() == Sign::NoSign {
        return (kept, true);
    }
    let negative = digits.sign() == Sign::Minus;
    let against_half = (dropped.magnitude() * 2_u8).cmp(unit.magnitude());
    let away = match rounding {
        Rounding::Floor => negative,
        Rounding::Ceiling => !negative,
        Rounding::AwayFromZero => true,
        Rounding::TowardZero => false,
        Rounding::HalfUp => against_half.is_ge(),
        Rounding::HalfEven if against_half == Ordering::Equal => kept.bit(0),
        Rounding::HalfEven | Rounding::HalfDown => against_half.is_gt(),
    };
    let step = if negative { -1 } else { 1 };
    (if away { kept + step } else { kept }, false)
}

fn whole_power(base: Decimal, exponent: i128) -> Wide {
    let base = Wide::from(base);
    let count = exponent.unsigned_abs();
    let mut result = Wide::from(Decimal::ONE);
    for bit in (0..u128::BITS - count.leading_zeros()).rev() {
        result = result.times(&result);
        if (count >> bit) & 1 == 1 {
            result = result.times(&base);
        }
    }
    if exponent < 0 {
        Wide::from(Decimal::ONE).over(&result)
    } else {
        result
    }
}

/// A number in fixed point, with the working digits as its decimal places.
fn fixed(number: Decimal) -> BigInt {
    ten_to(WORKING_DIGITS - i128::from(number.scale())) * number.mantissa()
}

/// `exp(exponent * ln(base))` in fixed point, for a positive base.
fn fractional_power(base: Decimal, exponent: Decimal) -> Result<Wide, EvalError> {
    // Both series converge quickly once their argument has been halved this many times.
    const HALVINGS: u32 = 10;
    let one = ten_to(WORKING_DIGITS);

    // ln(x) = 2 * (z + z^3/3 + z^5/5 + ...), where z = (x - 1) / (x + 1).
    let root = (0..HALVINGS).fold(fixed(base), |x, _| (x * &one).sqrt());
    let mut term = (&root - &one) * &one / (&root + &one);
    let z_squared = &term * &term / &one;
    let (mut half_log, mut odd) = (BigInt::ZERO, 1_u32);
    while term.sign() != Sign::NoSign {
        half_log += &term / odd;
        term = term * &z_squared / &one;
        odd += 2;
    }

    // The roots above have already halved this argument.
    let argument = half_log * 2_u8 * fixed(exponent) / &one;
    if *argument.magnitude() > one.magnitude() / 10_u8 {
        return Err(out_of_range(argument.sign() == Sign::Plus));
    }
    let (mut sum, mut term, mut index) = (BigInt::ZERO, one.clone(), 1_u32);
    while term.sign() != Sign::NoSign {
        sum += &term;
        term = term * &argument / &one / index;
        index += 1;
    }
    let digits = (0..HALVINGS).fold(sum, |x, _| &x * &x / &one);
    Ok(Wide {
        digits,
        exponent: -WORKING_DIGITS,
    })
}

/// The number as an integer that can be negated, if it is one.
pub fn whole(number: Decimal) -> Option<i64> {
    let integer = i64::try_from(number).ok()?;
    (number.is_integer() && integer != i64::MIN).then_some(integer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_number_is_read_to_the_same_digits_either_way() {
        let mut texts = vec![String::new(), "99999999999999".to_owned()];
        let mut read = 0;
        for _ in 0..6 {
            let longer = |text: &String| {
                "-.07e"
                    .chars()
                    .map(|it| format!("{text}{it}"))
                    .collect::<Vec<_>>()
            };
            texts = texts.iter().flat_map(longer).collect();
            for text in &texts {
                if let Some(short) = parse_short(text) {
                    assert_eq!(
                        Some(short.serialize()),
                        parse_any(text).map(|it| it.serialize()),
                        "{text}"
                    );
                    read += 1;
                }
            }
        }
        assert!(read > 500, "{read}");
    }
}
