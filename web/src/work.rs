//! Saved work: the editor's text and the account's journal, as one short line of text.
//!
//! Links and the browser's storage share the format: `v1.`, then JSON, deflated, in URL-safe
//! base 64. Links outlive releases, so every version keeps a fixture in `web/fixtures`.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};
use serde::{Deserialize, Serialize};

const VERSION: &str = "v1";
/// A link of a few kilobytes could otherwise inflate to gigabytes.
const MAX_BYTES: usize = 32 << 20;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Work {
    pub text: String,
    /// The engine's answer to `Save`; `None` is a fresh account.
    pub journal: Option<String>,
    /// The example, as long as the account holds nothing of the visitor's own.
    pub example: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unreadable {
    Damaged,
    Newer,
    TooLarge,
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged => write!(f, "it is damaged or was cut short"),
            Self::Newer => write!(f, "it comes from a newer version of Lagline"),
            Self::TooLarge => write!(f, "it holds more than {} MB", MAX_BYTES >> 20),
        }
    }
}

impl Work {
    /// Refuses what [`Work::decode`] would.
    pub fn encode(&self) -> Result<String, Unreadable> {
        let json = serde_json::to_vec(self).map_err(|_| Unreadable::Damaged)?;
        if json.len() > MAX_BYTES {
            return Err(Unreadable::TooLarge);
        }
        Ok(format!("{VERSION}.{}", URL_SAFE_NO_PAD.encode(compress_to_vec(&json, 6))))
    }

    pub fn decode(encoded: &str) -> Result<Work, Unreadable> {
        let (version, payload) = split_version(encoded).ok_or(Unreadable::Damaged)?;
        if version != VERSION {
            return Err(Unreadable::Newer);
        }
        let deflated = URL_SAFE_NO_PAD.decode(payload).map_err(|_| Unreadable::Damaged)?;
        let json =
            decompress_to_vec_with_limit(&deflated, MAX_BYTES).map_err(|error| {
                match error.status {
                    TINFLStatus::HasMoreOutput => Unreadable::TooLarge,
                    _ => Unreadable::Damaged,
                }
            })?;
        serde_json::from_slice(&json).map_err(|_| Unreadable::Damaged)
    }
}

/// Tells a shared link from any other fragment of a URL.
pub fn is_link(fragment: &str) -> bool {
    split_version(fragment).is_some()
}

fn split_version(encoded: &str) -> Option<(&str, &str)> {
    let (version, payload) = encoded.split_once('.')?;
    version.strip_prefix('v')?.parse::<u32>().ok()?;
    Some((version, payload))
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::URL_SAFE_NO_PAD;
    use miniz_oxide::deflate::compress_to_vec;

    use super::{MAX_BYTES, Unreadable, Work, is_link};

    fn work() -> Work {
        Work { text: "SELECT '😀 <b>';".into(), journal: Some("{}".into()), example: None }
    }

    #[test]
    fn work_survives_a_round_trip_in_url_safe_text() {
        let encoded = work().encode().unwrap();
        assert!(encoded.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)));
        assert_eq!(Work::decode(&encoded), Ok(work()));
    }

    #[test]
    fn version_1_still_opens() {
        let work = Work::decode(include_str!("../fixtures/work-v1.txt").trim()).unwrap();
        assert!(work.text.contains("CREATE DYNAMIC TABLE"));
        assert!(work.journal.is_some());
    }

    #[test]
    fn a_link_cut_anywhere_is_damaged() {
        let encoded = work().encode().unwrap();
        for end in 0..encoded.len() - 2 {
            assert_eq!(Work::decode(&encoded[..end]), Err(Unreadable::Damaged), "{end}");
        }
    }

    #[test]
    fn a_later_version_is_named_as_such() {
        assert_eq!(Work::decode("v2.abcd"), Err(Unreadable::Newer));
        assert!(is_link("v2.abcd") && !is_link("very.nice") && !is_link(""));
    }

    #[test]
    fn inflation_is_capped() {
        let bomb = URL_SAFE_NO_PAD.encode(compress_to_vec(&vec![b' '; MAX_BYTES + 1], 1));
        assert_eq!(Work::decode(&format!("v1.{bomb}")), Err(Unreadable::TooLarge));
    }
}
