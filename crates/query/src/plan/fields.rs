//! The part of a document that a plan reads.

use std::collections::BTreeMap;

use lagline_value::{Fingerprint, Value, value_bytes};

/// A smaller object is cheap to copy, and the step-through shows it as it is.
const SMALL_BYTES: u64 = 1024;
/// The field that stands for those left out.
const REST: &str = "…";

#[derive(Debug, Clone)]
pub enum Fields {
    All,
    Only(Vec<(String, Fields)>),
}

impl Fields {
    /// So much of one field, and nothing else.
    pub fn within(name: &str, read: Self) -> Self {
        if name == REST { Self::All } else { Self::Only(vec![(name.to_owned(), read)]) }
    }

    pub fn add(&mut self, other: Self) {
        let (Self::Only(fields), Self::Only(others)) = (&mut *self, other) else {
            return *self = Self::All;
        };
        for (name, read) in others {
            match fields.iter_mut().find(|(known, _)| *known == name) {
                Some((_, known)) => known.add(read),
                None => fields.push((name, read)),
            }
        }
    }

    /// A copy of `value` with these fields. A digest takes the place of the others, so that two
    /// copies differ if their documents do: the cost model counts that as a change.
    pub fn copy(&self, value: &Value) -> Value {
        let (Self::Only(read), Value::Map(fields)) = (self, value) else { return value.clone() };
        if value_bytes(value) <= SMALL_BYTES {
            return value.clone();
        }
        let (mut copy, mut rest) = (BTreeMap::new(), Fingerprint(0));
        for (name, value) in fields {
            match read.iter().find(|(wanted, _)| wanted == name) {
                Some((_, read)) => _ = copy.insert(name.clone(), read.copy(value)),
                None => rest = rest.bytes(name.as_bytes()).word(Fingerprint::of([value]).0),
            }
        }
        copy.insert(REST.to_owned(), Value::Str(format!("not read, {:016x}", rest.0)));
        Value::Map(copy)
    }
}
