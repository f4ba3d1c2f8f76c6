//! URLs and IP addresses, taken apart into objects.
//!
//! A URL is only cut, never normalised or decoded, which is why no URL library does it.

use std::net::IpAddr;

use lagline_diagnostic::{Diagnostic, Result};
use lagline_value::{JSON_NULL, Value, integer};

use crate::{
    binding::{
        OBJECT,
        Param::{Int, Text},
    },
    call::Args,
    error::invalid_parameter,
    function::{Function, scalar},
    output::{ITEM_BYTES, object, reserve},
};

#[rustfmt::skip]
pub(crate) static FUNCTIONS: &[Function] = &[
    scalar("PARSE_URL(text [, permissive])", &[Text, Int], OBJECT, parse_url).pace(12)
        .doc("The scheme, host, port, path, query, parameters and fragment. With `permissive` 1, a mistake gives an `error` field.", "GET(PARSE_URL('https://example.org/a?page=2'), 'parameters')"),
    scalar("PARSE_IP(text, type [, permissive])", &[Text, Text, Int], OBJECT, parse_ip).pace(12)
        .doc("An `'INET'` or `'CIDR'` address as numbers, with the ends of its range if it has a mask.", "GET(PARSE_IP('10.0.0.9/24', 'INET'), 'ipv4_range_end')"),
];

/// The fields of the result, or what is wrong with the text.
type Parsed = std::result::Result<Vec<(&'static str, Value)>, &'static str>;

fn string(text: impl Into<String>) -> Value {
    Value::Str(text.into())
}

fn finish(parsed: Parsed, what: &str, permissive: i64) -> Result<Value> {
    let fields = match (parsed, permissive) {
        (Ok(fields), 0 | 1) => fields,
        (Err(problem), 1) => vec![("error", string(problem))],
        (Err(problem), 0) => {
            return Err(Diagnostic::rejected(format!("Error parsing {what}: {problem}")).help(
                "With 1 as a last argument, a mistake gives an object with an `error` field.",
            ));
        }
        _ => return Err(invalid_parameter(permissive, "the flag is 0 or 1")),
    };
    object(fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

/// What comes before the first `separator`, and what follows it if there is one.
fn cut(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(before, after)| (before, Some(after)))
}

fn parse_url(a: &Args) -> Result<Value> {
    let url = a.text(0)?;
    reserve(url.matches('&').count() as u64 * ITEM_BYTES)?;
    finish(url_fields(url), "URL", a.int_or(1, 0)?)
}

fn url_fields(url: &str) -> Parsed {
    let is_scheme = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let (scheme, rest) =
        url.split_once(':').filter(|(name, _)| is_scheme(name)).ok_or("scheme not specified")?;
    let (rest, fragment) = cut(rest, '#');
    let (rest, query) = cut(rest, '?');
    let (authority, path) = match rest.strip_prefix("//").map(|rest| cut(rest, '/')) {
        Some((authority, path)) => (Some(authority), path),
        None => (None, Some(rest)),
    };
    // The host keeps any user name and password, and the colons of an IPv6 address.
    let (host, port) = match authority.and_then(|authority| authority.rsplit_once(':')) {
        Some((host, port)) if !port.contains(['@', ']']) => (Some(host), Some(port)),
        _ => (authority, None),
    };
    let or_null = |part: Option<&str>| part.map_or(JSON_NULL, string);
    let parameters = query.map_or(JSON_NULL, |query| {
        let pairs = query.split('&').filter(|pair| !pair.is_empty()).map(|pair| cut(pair, '='));
        Value::Map(pairs.map(|(key, value)| (key.to_owned(), or_null(value))).collect())
    });
    Ok(vec![
        ("scheme", string(scheme)),
        ("host", or_null(host)),
        ("port", or_null(port)),
        ("path", or_null(path)),
        ("query", or_null(query)),
        ("parameters", parameters),
        ("fragment", or_null(fragment)),
    ])
}

fn parse_ip(a: &Args) -> Result<Value> {
    let kind = a.text(1)?.to_ascii_lowercase();
    if kind != "inet" && kind != "cidr" {
        return Err(invalid_parameter(a.text(1)?, "the type is 'INET' or 'CIDR'"));
    }
    finish(ip_fields(a.text(0)?, &kind), "IP", a.int_or(2, 0)?)
}

fn ip_fields(text: &str, kind: &str) -> Parsed {
    let (host, mask) = cut(text, '/');
    let address: IpAddr = host.parse().map_err(|_| "not an IPv4 or IPv6 address")?;
    let (family, bits, width, names) = match address {
        IpAddr::V4(v4) => {
            (4, v4.to_bits().into(), 32, ["ipv4", "ipv4_range_start", "ipv4_range_end"])
        }
        IpAddr::V6(v6) => {
            (6, v6.to_bits(), 128, ["hex_ipv6", "hex_ipv6_range_start", "hex_ipv6_range_end"])
        }
    };
    let shown = |bits: u128| {
        if address.is_ipv4() { integer(bits as u32) } else { string(format!("{bits:032X}")) }
    };
    let words = [96, 64, 32, 0].map(|shift| integer((bits << (128 - width) >> shift) as u32));
    let mut fields = vec![
        ("family", integer(family)),
        ("host", string(host)),
        ("ip_fields", Value::List(words.into())),
        ("ip_type", string(kind)),
        ("snowflake$type", string("ip_address")),
        (names[0], shown(bits)),
    ];
    if let Some(mask) = mask {
        let prefix: u32 =
            mask.parse().ok().filter(|&prefix| prefix <= width).ok_or("invalid mask")?;
        let free = u128::MAX.checked_shr(128 - width + prefix).unwrap_or(0);
        fields.extend([
            ("netmask_prefix_length", integer(prefix)),
            (names[1], shown(bits & !free)),
            (names[2], shown(bits | free)),
        ]);
    }
    Ok(fields)
}
