//! Hashes, and the encodings that turn bytes into text.

use std::borrow::Cow;

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use lagline_diagnostic::{Cause, Diagnostic, Result};
use lagline_value::{Fingerprint, Type, Value};
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use crate::{
    binding::{
        BINARY, Binding, INT64,
        Param::{Any, Bytes, Int, Text},
        Returns::{self, Always, By},
        TEXT,
    },
    call::Args,
    cast::decode_hex,
    error::{excerpt, invalid_parameter, null_if_rejected},
    function::{Function, scalar},
    output::{int, reserve, text},
};

const UINT64: Returns = Always(Type::number(20, 0));

#[rustfmt::skip]
pub(crate) static FUNCTIONS: &[Function] = &[
    scalar("HASH(value [, ...])", &[Any], INT64, hash).sees_nulls().pace(2)
        .doc("A signed 64-bit hash that is never NULL; the numbers differ from Snowflake's.", "HASH('a', 1)"),
    scalar("MD5(text)", &[Bytes], Always(Type::text(32)), |a| hex(digest::<Md5>(a)?)).alias(&["MD5_HEX"])
        .doc("The MD5 digest in lower-case hex.", "MD5('lag')"),
    scalar("MD5_BINARY(text)", &[Bytes], BINARY, |a| digest::<Md5>(a).map(Value::Bytea))
        .doc("The MD5 digest as BINARY.", "MD5_BINARY('lag')"),
    scalar("MD5_NUMBER_UPPER64(text)", &[Bytes], UINT64, |a| int((md5_number(a)? >> 64) as u64))
        .doc("The first half of the MD5 digest, as an unsigned integer.", "MD5_NUMBER_UPPER64('lag')"),
    scalar("MD5_NUMBER_LOWER64(text)", &[Bytes], UINT64, |a| int(md5_number(a)? as u64))
        .doc("The second half of the MD5 digest, as an unsigned integer.", "MD5_NUMBER_LOWER64('lag')"),
    scalar("SHA1(text)", &[Bytes], Always(Type::text(40)), |a| hex(digest::<Sha1>(a)?)).alias(&["SHA1_HEX"]).pace(12)
        .doc("The SHA-1 digest in lower-case hex.", "SHA1('lag')"),
    scalar("SHA1_BINARY(text)", &[Bytes], BINARY, |a| digest::<Sha1>(a).map(Value::Bytea)).pace(12)
        .doc("The SHA-1 digest as BINARY.", "SHA1_BINARY('lag')"),
    scalar("SHA2(text [, bits])", &[Bytes, Int], Always(Type::text(128)), |a| hex(sha2(a)?)).alias(&["SHA2_HEX"]).pace(12)
        .doc("The SHA-2 digest of 224, 256 (the default), 384 or 512 bits in lower-case hex.", "SHA2('lag')"),
    scalar("SHA2_BINARY(text [, bits])", &[Bytes, Int], BINARY, |a| sha2(a).map(Value::Bytea)).pace(12)
        .doc("The SHA-2 digest as BINARY.", "SHA2_BINARY('lag')"),
    scalar("BASE64_ENCODE(text [, line_length] [, alphabet])", &[Bytes, Any, Text], By(base64_type), base64_encode)
        .doc("Encodes as Base64, in lines of a length if one is given. The alphabet replaces `+`, `/` and `=`.", "BASE64_ENCODE('lag')"),
    scalar("BASE64_DECODE_STRING(text [, alphabet])", &[Text], TEXT, |a| decode_text(a, Encoding::Base64))
        .doc("Decodes Base64 to text.", "BASE64_DECODE_STRING('bGFn')"),
    scalar("BASE64_DECODE_BINARY(text [, alphabet])", &[Text], BINARY, |a| decode(a, Encoding::Base64))
        .doc("Decodes Base64 to BINARY.", "BASE64_DECODE_BINARY('bGFn')"),
    scalar("TRY_BASE64_DECODE_STRING(text [, alphabet])", &[Text], TEXT, |a| null_if_rejected(decode_text(a, Encoding::Base64)))
        .doc("Decodes Base64 to text, or gives NULL.", "TRY_BASE64_DECODE_STRING('?')"),
    scalar("TRY_BASE64_DECODE_BINARY(text [, alphabet])", &[Text], BINARY, |a| null_if_rejected(decode(a, Encoding::Base64)))
        .doc("Decodes Base64 to BINARY, or gives NULL.", "TRY_BASE64_DECODE_BINARY('?')"),
    scalar("HEX_ENCODE(text [, upper_case])", &[Bytes, Int], TEXT, hex_encode).pace(12)
        .doc("Encodes as hex, in upper case unless the second argument is 0.", "HEX_ENCODE('lag')"),
    scalar("HEX_DECODE_STRING(text)", &[Text], TEXT, |a| decode_text(a, Encoding::Hex)).pace(12)
        .doc("Decodes hex to text.", "HEX_DECODE_STRING('6C6167')"),
    scalar("HEX_DECODE_BINARY(text)", &[Text], BINARY, |a| decode(a, Encoding::Hex)).pace(12)
        .doc("Decodes hex to BINARY.", "HEX_DECODE_BINARY('6C6167')"),
    scalar("TRY_HEX_DECODE_STRING(text)", &[Text], TEXT, |a| null_if_rejected(decode_text(a, Encoding::Hex))).pace(12)
        .doc("Decodes hex to text, or gives NULL.", "TRY_HEX_DECODE_STRING('?')"),
    scalar("TRY_HEX_DECODE_BINARY(text)", &[Text], BINARY, |a| null_if_rejected(decode(a, Encoding::Hex))).pace(12)
        .doc("Decodes hex to BINARY, or gives NULL.", "TRY_HEX_DECODE_BINARY('?')"),
];

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Debug, Clone, Copy)]
pub(crate) enum Encoding {
    Hex,
    Base64,
    Utf8,
}

impl Encoding {
    pub fn named(name: &str) -> Result<Self> {
        match name.to_ascii_uppercase().as_str() {
            "HEX" => Ok(Self::Hex),
            "BASE64" => Ok(Self::Base64),
            "UTF-8" | "UTF8" => Ok(Self::Utf8),
            _ => Err(invalid_parameter(name, "a binary format is 'HEX', 'BASE64' or 'UTF-8'")),
        }
    }

    pub fn encode(self, bytes: &[u8]) -> Result<String> {
        let length = bytes.len() as u64;
        match self {
            Self::Hex => reserve(length * 2).map(|()| hex::encode_upper(bytes)),
            Self::Base64 => reserve(length.div_ceil(3) * 4).map(|()| BASE64.encode(bytes)),
            Self::Utf8 => String::from_utf8(bytes.to_vec())
                .map_err(|_| Diagnostic::rejected("Invalid UTF8 detected while decoding")),
        }
    }

    pub fn decode(self, text: &str) -> Result<Vec<u8>> {
        match self {
            Self::Hex => decode_hex(text),
            Self::Base64 => BASE64.decode(text.replace(['\r', '\n'], "")).map_err(|_| {
                let text = excerpt(text);
                Diagnostic::rejected(format!(
                    "The string '{text}' is not a legal base64-encoded value"
                ))
                .cause(Cause::InvalidBase64)
            }),
            Self::Utf8 => Ok(text.into()),
        }
    }
}

fn hash(a: &Args) -> Result<Value> {
    int(Fingerprint::of(a.values.iter().copied()).0.cast_signed())
}

fn digest<D: Digest>(a: &Args) -> Result<Vec<u8>> {
    Ok(D::digest(a.bytes(0)?).to_vec())
}

fn md5_number(a: &Args) -> Result<u128> {
    Ok(u128::from_be_bytes(Md5::digest(a.bytes(0)?).into()))
}

fn hex(bytes: Vec<u8>) -> Result<Value> {
    text(hex::encode(bytes))
}

fn sha2(a: &Args) -> Result<Vec<u8>> {
    match a.int_or(1, 256)? {
        224 => digest::<Sha224>(a),
        256 => digest::<Sha256>(a),
        384 => digest::<Sha384>(a),
        512 => digest::<Sha512>(a),
        bits => Err(invalid_parameter(bits, "the digest size is 224, 256, 384 or 512")),
    }
}

/// The characters of Base64 that an alphabet replaces.
const SYMBOLS: [char; 3] = ['+', '/', '='];

/// What stands for each of [`SYMBOLS`], by the call's last argument if that is an alphabet.
fn symbols(a: &Args) -> Result<[char; 3]> {
    let [_, .., Value::Str(alphabet)] = a.values else { return Ok(SYMBOLS) };
    let mut given = alphabet.chars();
    let symbols @ [x, y, z] = SYMBOLS.map(|standard| given.next().unwrap_or(standard));
    let usable = |c: &char| c.is_ascii() && !c.is_ascii_alphanumeric();
    if given.next().is_some() || !symbols.iter().all(usable) || x == y || y == z || x == z {
        let reason =
            "an alphabet is up to three different ASCII characters, none a letter or digit";
        return Err(invalid_parameter(alphabet, reason));
    }
    Ok(symbols)
}

/// Swaps one alphabet's symbols for another's. A symbol that only `to` has becomes an invalid one.
fn respell(text: &str, from: [char; 3], to: [char; 3]) -> Cow<'_, str> {
    let swap = |c| match from.iter().position(|&symbol| symbol == c) {
        Some(i) => to[i],
        None if to.contains(&c) => char::REPLACEMENT_CHARACTER,
        None => c,
    };
    if from == to { text.into() } else { text.chars().map(swap).collect() }
}

/// The second of two arguments is the alphabet if it is text.
fn base64_type(b: &mut Binding) -> Result<Type> {
    if !matches!(b.parameters[..], [_] | [_, Type::Text { .. }]) {
        b.take(1, Int)?;
    }
    Ok(Type::TEXT)
}

fn base64_encode(a: &Args) -> Result<Value> {
    let standard = Encoding::Base64.encode(a.bytes(0)?)?;
    let encoded = respell(&standard, SYMBOLS, symbols(a)?);
    let width = if a.ty(1).is_numeric() { a.size(1)? } else { 0 };
    if width == 0 {
        return text(encoded);
    }
    let breaks = |(i, c)| (i > 0 && i % width == 0).then_some('\n').into_iter().chain([c]);
    text(encoded.char_indices().flat_map(breaks).collect::<String>())
}

fn hex_encode(a: &Args) -> Result<Value> {
    let upper = Encoding::Hex.encode(a.bytes(0)?)?;
    text(if a.int_or(1, 1)? == 0 { upper.to_ascii_lowercase() } else { upper })
}

fn decoded(a: &Args, encoding: Encoding) -> Result<Vec<u8>> {
    encoding.decode(&respell(a.text(0)?, symbols(a)?, SYMBOLS))
}

fn decode(a: &Args, encoding: Encoding) -> Result<Value> {
    decoded(a, encoding).map(Value::Bytea)
}

fn decode_text(a: &Args, encoding: Encoding) -> Result<Value> {
    text(Encoding::Utf8.encode(&decoded(a, encoding)?)?)
}
