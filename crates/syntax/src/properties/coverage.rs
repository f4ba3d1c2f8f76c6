//! The table of properties, sorted for the manual.

use super::{Holder, Spec, Support, spellings};
use crate::grammar::KINDS;

/// The properties of one kind of object, or of the account. Parameters have a table of their own.
#[derive(Debug, Default)]
pub struct Properties {
    pub holder: String,
    pub running: Vec<String>,
    pub without_effect: Vec<String>,
    /// Each with the values, if there are any, that ask for what Lagline does anyway.
    pub not_simulated: Vec<String>,
}

pub fn properties() -> Vec<Properties> {
    let kinds = KINDS.iter().filter(|(keywords, kind)| *keywords == kind.to_string());
    let objects = kinds.map(|&(keywords, kind)| (keywords, Holder::Object(kind)));
    objects
        .chain([("ACCOUNT", Holder::Account)])
        .map(|(name, holder)| sorted(name, holder))
        .collect()
}

fn sorted(name: &str, holder: Holder) -> Properties {
    let mut all = Properties { holder: name.to_owned(), ..Properties::default() };
    let is_usual = |(name, spec): &(&str, &Spec)| *name == spec.names[0] && !spec.is_parameter;
    for (name, spec) in spellings(holder).filter(is_usual) {
        match spec.support {
            Support::NoEffect => all.without_effect.push(name.to_owned()),
            Support::NotSimulated { unless: [] } => all.not_simulated.push(name.to_owned()),
            Support::NotSimulated { unless } => {
                all.not_simulated.push(format!("{name} (unless {})", unless.join(" or ")));
            }
            _ => all.running.push(name.to_owned()),
        }
    }
    all
}
