//! YAML as a tree in which every value knows its line.

use std::collections::BTreeMap;

use minijinja::Value;
use yaml_rust2::{
    Event, Yaml,
    parser::Parser,
    scanner::{ScanError, TScalarStyle},
};

use crate::finding::{Place, Result};

const DEEPEST: usize = 64;
/// Aliases of aliases multiply, so what they add is counted.
const MOST_REPEATED: usize = 100_000;

#[derive(Debug, Clone, Default)]
pub struct Node {
    /// In a mapping, that of its key.
    pub line: u32,
    kind: Kind,
}

#[derive(Debug, Clone, Default)]
enum Kind {
    #[default]
    Null,
    /// Without quotes, so it may be a number or a boolean.
    Plain(String),
    Quoted(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

pub fn parse(file: &str, text: &str) -> Result<Node> {
    let mut reader =
        Reader { parser: Parser::new_from_str(text), anchors: BTreeMap::new(), repeated: 0 };
    let node = reader.node(0).map_err(|error| {
        let place = Place::new(file, error.marker().line() as u32);
        place.error(format!("This is not valid YAML: {}.", error.info()))
    });
    Ok(node?.unwrap_or_default())
}

struct Reader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    anchors: BTreeMap<usize, Node>,
    repeated: usize,
}

impl Reader<'_> {
    /// `None` at the end of whatever holds it.
    fn node(&mut self, depth: usize) -> std::result::Result<Option<Node>, ScanError> {
        let (event, mark) = self.parser.next_token()?;
        if depth > DEEPEST {
            return Err(ScanError::new(mark, "it nests too deeply"));
        }
        let (kind, anchor) = match event {
            Event::StreamStart | Event::DocumentStart | Event::Nothing => return self.node(depth),
            Event::StreamEnd | Event::DocumentEnd | Event::SequenceEnd | Event::MappingEnd => {
                return Ok(None);
            }
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).cloned().unwrap_or_default();
                self.repeated += node.size();
                if self.repeated > MOST_REPEATED {
                    return Err(ScanError::new(mark, "its aliases repeat too much"));
                }
                (node.kind, 0)
            }
            Event::Scalar(text, TScalarStyle::Plain, anchor, _) => match &*text {
                "" | "~" | "null" | "Null" | "NULL" => (Kind::Null, anchor),
                _ => (Kind::Plain(text), anchor),
            },
            Event::Scalar(text, _, anchor, _) => (Kind::Quoted(text), anchor),
            Event::SequenceStart(anchor, _) => {
                let items = std::iter::from_fn(|| self.node(depth + 1).transpose());
                (Kind::List(items.collect::<std::result::Result<_, _>>()?), anchor)
            }
            Event::MappingStart(anchor, _) => {
                let mut entries = vec![];
                while let Some(key) = self.node(depth + 1)? {
                    let value =
                        Node { line: key.line, ..self.node(depth + 1)?.unwrap_or_default() };
                    match key.text() {
                        Some("<<") => {
                            let merged =
                                value.items().iter().chain([&value]).flat_map(Node::entries);
                            entries.splice(..0, merged.cloned());
                        }
                        Some(key) => entries.push((key.to_owned(), value)),
                        None => return Err(ScanError::new(mark, "put {{ .. }} in quotes")),
                    }
                }
                (Kind::Map(entries), anchor)
            }
        };
        let node = Node { line: mark.line() as u32, kind };
        if anchor > 0 {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(Some(node))
    }
}

impl Node {
    pub fn get(&self, key: &str) -> Option<&Self> {
        let entry = self.entries().iter().rev().find(|(name, _)| name == key);
        entry.map(|(_, value)| value).filter(|value| !value.is_null())
    }

    pub fn entries(&self) -> &[(String, Self)] {
        if let Kind::Map(entries) = &self.kind { entries } else { &[] }
    }

    pub fn items(&self) -> &[Self] {
        if let Kind::List(items) = &self.kind { items } else { &[] }
    }

    /// The items of the list under `key`.
    pub fn list(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    pub fn text(&self) -> Option<&str> {
        if let Kind::Plain(text) | Kind::Quoted(text) = &self.kind { Some(text) } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, Kind::Map(_))
    }

    /// With its strings as they were written.
    pub fn value(&self) -> Value {
        self.value_with(&|text, _| Ok(text.into())).unwrap_or_default()
    }

    /// With each string passed through `string`, which is also given its line.
    pub fn value_with(&self, string: &impl Fn(&str, u32) -> Result<Value>) -> Result<Value> {
        Ok(match &self.kind {
            Kind::Null => Value::from(()),
            Kind::Quoted(text) => string(text, self.line)?,
            // dbt reads YAML 1.1, which has more words for booleans.
            Kind::Plain(text) => match (&*text.to_lowercase(), Yaml::from_str(text)) {
                ("true" | "yes" | "on", _) => true.into(),
                ("false" | "no" | "off", _) => false.into(),
                (_, Yaml::Integer(integer)) => integer.into(),
                (_, other) => {
                    other.as_f64().map_or_else(|| string(text, self.line), |x| Ok(x.into()))?
                }
            },
            Kind::List(items) => {
                items.iter().map(|it| it.value_with(string)).collect::<Result<Vec<_>>>()?.into()
            }
            Kind::Map(entries) => {
                let pairs = entries.iter().map(|(key, it)| Ok((&**key, it.value_with(string)?)));
                Value::from_pairs(pairs.collect::<Result<Vec<_>>>()?)
            }
        })
    }

    fn size(&self) -> usize {
        let values = self.entries().iter().map(|(_, value)| value);
        1 + self.text().map_or(0, |text| text.len() / 16)
            + values.chain(self.items()).map(Self::size).sum::<usize>()
    }
}
