//! Sums that lose nothing, so that taking a row back restores the sum bit for bit.

use std::ops::{Mul, Sub};

use lagline_diagnostic::Result;
use lagline_value::Value;
use num_bigint::{BigInt, Sign};

use crate::{error::malformed, number::Exact};

/// The number `mantissa * 2^exponent`. Every finite float is one, and so is every sum and
/// product of them.
#[derive(Debug, Clone, Default)]
pub(super) struct Dyadic {
    mantissa: BigInt,
    exponent: i32,
}

/// One input, as a small [`Dyadic`]. For a NUMBER it is the units, without the scale.
#[derive(Debug, Clone, Copy)]
pub(super) struct Term {
    mantissa: i128,
    exponent: i32,
}

impl Term {
    pub const ONE: Self = Self { mantissa: 1, exponent: 0 };

    /// `None` for NaN and the infinities.
    pub fn of(value: &Value) -> Result<Option<Self>> {
        let &Value::F64(x) = value else {
            let mantissa = Exact::of(value).ok_or_else(|| malformed("a number"))?.units;
            return Ok(Some(Self { mantissa, exponent: 0 }));
        };
        let (fraction, exponent) = libm::frexp(x);
        let mantissa = libm::scalbn(fraction, 53) as i64;
        Ok(x.is_finite().then(|| match mantissa.trailing_zeros() {
            64 => Self { mantissa: 0, exponent: 0 },
            zeros => Self {
                mantissa: (mantissa >> zeros).into(),
                exponent: exponent - 53 + zeros.cast_signed(),
            },
        }))
    }
}

impl Dyadic {
    /// Adds `a * b * weight`.
    pub fn add(&mut self, a: Term, b: Term, weight: i64) {
        let exponent = a.exponent + b.exponent;
        self.refine(exponent);
        let shift = exponent.abs_diff(self.exponent);
        let narrow = || {
            let product = a.mantissa.checked_mul(b.mantissa)?.checked_mul(weight.into())?;
            (shift + 1 < product.unsigned_abs().leading_zeros()).then(|| product << shift)
        };
        match narrow() {
            Some(term) => self.mantissa += term,
            None => self.mantissa += (BigInt::from(a.mantissa) * b.mantissa * weight) << shift,
        }
    }

    /// Lowers the exponent to at most `exponent`, keeping the value.
    fn refine(&mut self, exponent: i32) {
        if exponent < self.exponent {
            self.mantissa <<= self.exponent.abs_diff(exponent);
            self.exponent = exponent;
        }
    }

    pub fn is_zero(&self) -> bool {
        self.mantissa.sign() == Sign::NoSign
    }

    /// The value, for a sum of NUMBERs, whose exponent stays 0.
    pub fn units(self) -> BigInt {
        self.mantissa
    }

    /// The float nearest to `self / divisor`, or NaN if the divisor is zero.
    pub fn over(&self, divisor: &Self) -> f64 {
        let (n, d) = (self.mantissa.magnitude(), divisor.mantissa.magnitude());
        if self.is_zero() || divisor.is_zero() {
            return if divisor.is_zero() { f64::NAN } else { 0.0 };
        }
        // A quotient of about 100 bits, with its last bit set if anything remains, rounds to 53
        // bits just as the true quotient does.
        let shift = 100 + d.bits() as i32 - n.bits() as i32;
        let (n, d) = (n << shift.max(0).unsigned_abs(), d << shift.min(0).unsigned_abs());
        let quotient = &n / &d;
        let inexact = &quotient * d != n;
        let quotient = u128::try_from(quotient).unwrap_or_default() | u128::from(inexact);
        let magnitude = libm::scalbn(quotient as f64, self.exponent - divisor.exponent - shift);
        if self.mantissa.sign() == divisor.mantissa.sign() { magnitude } else { -magnitude }
    }

    pub fn bytes(&self) -> u64 {
        self.mantissa.bits() / 8
    }
}

impl From<i128> for Dyadic {
    fn from(n: i128) -> Self {
        Self { mantissa: n.into(), exponent: 0 }
    }
}

impl Mul for &Dyadic {
    type Output = Dyadic;

    fn mul(self, other: Self) -> Dyadic {
        Dyadic {
            mantissa: &self.mantissa * &other.mantissa,
            exponent: self.exponent + other.exponent,
        }
    }
}

impl Sub for Dyadic {
    type Output = Self;

    fn sub(mut self, mut other: Self) -> Self {
        self.refine(other.exponent);
        other.refine(self.exponent);
        Self { mantissa: self.mantissa - other.mantissa, ..self }
    }
}

/// The state of SUM and AVG.
#[derive(Debug, Clone, Default)]
pub(super) struct Sum {
    /// The units of NUMBERs, for as long as they fit, which is nearly always.
    narrow: i128,
    rest: Option<Box<Rest>>,
}

#[derive(Debug, Clone, Default)]
struct Rest {
    finite: Dyadic,
    nans: i64,
    positive_infinities: i64,
    negative_infinities: i64,
}

impl Sum {
    #[inline]
    pub fn add(&mut self, value: &Value, weight: i64) -> Result<()> {
        let small = Exact::of(value).and_then(|number| i64::try_from(number.units).ok());
        match small.and_then(|n| self.narrow.checked_add(i128::from(n) * i128::from(weight))) {
            Some(sum) => self.narrow = sum,
            None => self.rest.get_or_insert_default().add(value, weight)?,
        }
        Ok(())
    }

    /// The sum of NUMBERs, in their units.
    pub fn units(&self) -> BigInt {
        self.rest.as_ref().map_or(BigInt::ZERO, |rest| rest.finite.clone().units()) + self.narrow
    }

    /// The same, where it is known without a big integer.
    pub fn narrow_units(&self) -> Option<i128> {
        self.rest.is_none().then_some(self.narrow)
    }

    /// The sum of FLOATs, divided by `n` before it is rounded.
    pub fn float_over(&self, n: i64) -> f64 {
        let Some(rest) = &self.rest else { return 0.0 };
        match (rest.nans > 0, rest.positive_infinities > 0, rest.negative_infinities > 0) {
            (false, false, false) => rest.finite.over(&i128::from(n).into()),
            (false, true, false) => f64::INFINITY,
            (false, false, true) => f64::NEG_INFINITY,
            _ => f64::NAN,
        }
    }

    pub fn bytes(&self) -> u64 {
        self.rest.as_ref().map_or(0, |rest| 64 + rest.finite.bytes())
    }
}

impl Rest {
    fn add(&mut self, value: &Value, weight: i64) -> Result<()> {
        match (Term::of(value)?, value) {
            (Some(term), _) => self.finite.add(term, Term::ONE, weight),
            (None, Value::F64(f64::INFINITY)) => self.positive_infinities += weight,
            (None, Value::F64(f64::NEG_INFINITY)) => self.negative_infinities += weight,
            (None, _) => self.nans += weight,
        }
        Ok(())
    }
}
