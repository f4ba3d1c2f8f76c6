//! What `ref()` and `source()` find, and a relation as a template sees it.

use std::{collections::BTreeMap, fmt, sync::Arc};

use lagline_diagnostic::nearest;
use minijinja::{
    Error, ErrorKind, State, Value,
    value::{Object, ObjectRepr},
};

use super::refusal;
use crate::name::{Name, stored};

/// Every account has its tables, so that a name is among them says nothing.
const SAMPLE_DATA: &str = "SNOWFLAKE_SAMPLE_DATA";

#[derive(Debug)]
pub struct Names {
    pub models: BTreeMap<String, Referent>,
    pub sources: BTreeMap<(String, String), Name>,
    /// For models without a project: the relations that the account holds.
    pub account: Option<Vec<[String; 3]>>,
    pub target: Name,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Referent {
    Relation(Name),
    Ephemeral,
    Disabled,
}

pub fn cte_name(model: &str) -> String {
    format!("__dbt__cte__{model}")
}

impl Names {
    pub fn model(&self, name: &str) -> Result<Value, Error> {
        match (self.models.get(name), &self.account) {
            (Some(Referent::Relation(name)), _) => Ok(Value::from_object(name.clone())),
            (Some(Referent::Ephemeral), _) => Ok(cte_name(name).into()),
            (Some(Referent::Disabled), _) => Err(refusal(format!("The model {name} is disabled."))),
            (None, Some(held)) => self.held(held, None, name).map(Value::from_object),
            (None, None) => {
                let hint = hint(name, self.models.keys());
                Err(refusal(format!("ref('{name}') names no model or seed of this project.{hint}")))
            }
        }
    }

    pub fn source(&self, source: &str, table: &str) -> Result<Name, Error> {
        match (self.sources.get(&(source.into(), table.into())), &self.account) {
            (Some(name), _) => Ok(name.clone()),
            (None, Some(held)) => self.held(held, Some(source), table),
            (None, None) => {
                let tables = self.sources.keys().filter(|(it, _)| it == source).map(|(_, it)| it);
                let hint = hint(table, tables);
                Err(refusal(format!(
                    "source('{source}', '{table}') is declared in no properties file.{hint}"
                )))
            }
        }
    }

    /// The account's relation of this name: in the schema that a source is named after, or else the
    /// target's, or else the only one. If there is none, the engine will offer to draft it.
    fn held(&self, held: &[[String; 3]], source: Option<&str>, table: &str) -> Result<Name, Error> {
        let ([database, schema, _], wanted) = (self.target.stored(), stored(table));
        let is_near = |path: &&[String; 3]| path[0] == database && path[1] == schema;
        let named: Vec<_> =
            held.iter().filter(|[.., name]| *name == wanted || name == table).collect();
        let in_source =
            named.iter().copied().filter(|path| source.is_some_and(|it| stored(it) == path[1]));
        let in_source = in_source.min_by_key(|path| path[0] != database);
        let own: Vec<_> = named.into_iter().filter(|path| path[0] != SAMPLE_DATA).collect();
        match (in_source.or(own.iter().copied().find(is_near)), &own[..]) {
            (Some(path), _) | (None, &[path]) => Ok(Name::of_stored(path)),
            (None, []) => {
                let mut name = self.target.clone();
                name.parts[2] = table.into();
                Ok(name)
            }
            (None, [first, second, ..]) => Err(refusal(format!(
                "{table} could be {} or {}. Run USE SCHEMA to choose.",
                Name::of_stored(first),
                Name::of_stored(second)
            ))),
        }
    }
}

fn hint<'a>(name: &str, known: impl Iterator<Item = &'a String>) -> String {
    nearest(name, known.map(String::as_str))
        .map(|it| format!(" Did you mean {it}?"))
        .unwrap_or_default()
}

impl Object for Name {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let index = match key.as_str()? {
            "database" => 0,
            "schema" => 1,
            "identifier" | "name" | "table" => 2,
            _ => return None,
        };
        Some(self.parts[index].as_str().into())
    }

    fn call_method(
        self: &Arc<Self>,
        _: &mut State,
        method: &str,
        _: &[Value],
    ) -> Result<Value, Error> {
        if method == "render" {
            Ok(self.to_string().into())
        } else {
            Err(ErrorKind::UnknownMethod.into())
        }
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
