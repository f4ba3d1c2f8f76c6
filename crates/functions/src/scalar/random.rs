//! Invented data. All of it follows from the account's seed, so a script replays the same.
//!
//! Only RANDOM and UUID_STRING are volatile. The rest shape a generator value that they are given.

use lagline_diagnostic::Result;
use lagline_value::{Fingerprint, Type, Value};
use sha1::{Digest, Sha1};

use crate::{
    binding::{
        Binding, FLOAT, INT64,
        Param::{Any, Float, Int, Numeric, Text},
        Returns::By,
        TEXT,
    },
    call::Args,
    error::invalid_parameter,
    function::{Function, scalar},
    number::{Exact, Shape},
    output::{float, int, reserve, text},
};

#[rustfmt::skip]
pub(crate) static FUNCTIONS: &[Function] = &[
    scalar("RANDOM([seed])", &[Int], INT64, random).volatile().takes_seed().pace(0)
        .doc("A signed 64-bit integer, new for each row; a seed repeats the sequence.", "RANDOM(42)"),
    scalar("UNIFORM(low, high, generator)", &[Numeric, Numeric, Any], By(uniform_type), uniform).pace(0)
        .doc("A number from `low` to `high` inclusive, an integer if both are.", "UNIFORM(1, 6, RANDOM())"),
    scalar("NORMAL(mean, deviation, generator)", &[Float, Float, Any], FLOAT, normal)
        .doc("A FLOAT from a normal distribution.", "NORMAL(50, 1, RANDOM())"),
    scalar("ZIPF(exponent, n, generator)", &[Float, Int, Any], INT64, zipf)
        .doc("An integer from 1 to `n`, where `k` comes up in proportion to `1 / k^exponent`.", "ZIPF(1, 10, RANDOM())"),
    scalar("RANDSTR(length, generator)", &[Int, Any], TEXT, randstr)
        .doc("A string of letters and digits.", "RANDSTR(8, RANDOM())"),
    scalar("UUID_STRING([namespace, name])", &[Text], By(uuid_type), uuid).volatile()
        .doc("A random UUID, or the version 5 UUID of a name in a namespace.", "UUID_STRING()"),
];

fn random(a: &Args) -> Result<Value> {
    int(if a.has(0) { bits(a, 0, a.nth) } else { a.cx.random() }.cast_signed())
}

/// The `n`th random word that argument `generator` stands for.
fn bits(a: &Args, generator: usize, n: u64) -> u64 {
    Fingerprint::of([a.value(generator)]).word(n).0
}

/// From 0 up to but excluding 1.
fn fraction(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1_u64 << 53) as f64
}

fn uniform_type(b: &mut Binding) -> Result<Type> {
    let bounds = Shape::of(b.parameters[0]).zip(Shape::of(b.parameters[1]));
    let ty = bounds.map_or(Type::Float, |(low, high)| low.union(high).ty());
    b.parameters[..2].fill(ty);
    Ok(ty)
}

fn uniform(a: &Args) -> Result<Value> {
    if let (&Value::F64(low), &Value::F64(high)) = (a.value(0), a.value(1)) {
        return float(low + (high - low) * fraction(bits(a, 2, 0)));
    }
    let (low, high) = (a.exact(0)?, a.exact(1)?);
    if low.units > high.units {
        return Err(invalid_parameter(low, "UNIFORM's low bound is above its high bound"));
    }
    let (choices, word) = (high.units.abs_diff(low.units) + 1, u128::from(bits(a, 2, 0)));
    // A narrow range is scaled rather than divided, as 128-bit division is slow.
    let chosen = match u32::try_from(choices) {
        Ok(_) => (word * choices) >> 64,
        Err(_) => (word << 64 | u128::from(bits(a, 2, 1))) % choices,
    };
    Exact { units: low.units.wrapping_add_unsigned(chosen), ..low }.value()
}

/// By the Box-Muller transform.
fn normal(a: &Args) -> Result<Value> {
    let radius = libm::sqrt(-2.0 * libm::log(1.0 - fraction(bits(a, 2, 0))));
    let angle = std::f64::consts::TAU * fraction(bits(a, 2, 1));
    float(a.float(0)? + a.float(1)? * radius * libm::cos(angle))
}

/// By rejection: draws from a continuous curve that lies just above the distribution's steps.
fn zipf(a: &Args) -> Result<Value> {
    let (s, n) = (a.float(0)?, a.int(1)?);
    if !(1..1 << 24).contains(&n) || !(0.0..f64::INFINITY).contains(&s) {
        return Err(invalid_parameter(
            n,
            "ZIPF takes an exponent from 0, and 1 to 16777215 elements",
        ));
    }
    let area = match s {
        1.0 => 1.0 + libm::log(n as f64),
        _ => (libm::pow(n as f64, 1.0 - s) - s) / (1.0 - s),
    };
    let attempt = |attempt: u64| {
        let point = match area * fraction(bits(a, 2, 2 * attempt)) {
            under @ ..=1.0 => under,
            under if s == 1.0 => libm::exp(under - 1.0),
            under => libm::pow(under * (1.0 - s) + s, 1.0 / (1.0 - s)),
        };
        let rank = (point + 1.0).floor();
        let odds = libm::pow(point.max(1.0) / rank, s);
        (fraction(bits(a, 2, 2 * attempt + 1)) < odds).then_some(rank as i64)
    };
    int((0..100).find_map(attempt).unwrap_or(1).clamp(1, n))
}

fn randstr(a: &Args) -> Result<Value> {
    const ALPHABET: &[u8; 62] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let length = a.size(0)? as u64;
    reserve(length)?;
    let seed = Fingerprint::of([a.value(1)]);
    let pick = |n| char::from(ALPHABET[(seed.word(n).0 % ALPHABET.len() as u64) as usize]);
    text((0..length).map(pick).collect::<String>())
}

fn uuid_type(b: &mut Binding) -> Result<Type> {
    if b.args.len() == 1 { Err(b.mismatch()) } else { Ok(Type::text(36)) }
}

fn uuid(a: &Args) -> Result<Value> {
    let (bits, version) = if a.has(0) {
        let mut namespace = [0; 16];
        hex::decode_to_slice(a.text(0)?.replace('-', ""), &mut namespace)
            .or(Err(invalid_parameter(a.text(0)?, "the namespace is not a UUID")))?;
        let digest = Sha1::new().chain_update(namespace).chain_update(a.text(1)?).finalize();
        (digest.iter().take(16).fold(0, |bits, &byte| bits << 8 | u128::from(byte)), 5)
    } else {
        (u128::from(a.cx.random()) << 64 | u128::from(a.cx.random()), 4)
    };
    let hex = format!("{:032x}", bits & !(0xf << 76 | 0b11 << 62) | version << 76 | 0b10 << 62);
    text([&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"))
}
