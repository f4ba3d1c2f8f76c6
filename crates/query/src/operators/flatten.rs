//! FLATTEN, and the table functions that split text.
//!
//! d(flatten R) = flatten dR. An element's identity is its row's and its path, so an update that
//! leaves an element as it was cancels there.

use lagline_diagnostic::Result;
use lagline_value::{Value, as_array, integer};

use super::{Buffer, Change, Flow, Node, Sink, blame, finished};
use crate::{
    eval::eval_all,
    plan::{Expansion, Fields, Flatten, FlattenColumn, Plan},
    run::Env,
};

pub(super) fn rows(mut node: Node, flatten: &Flatten, env: &Env, sink: Sink) -> Flow {
    let (plan, mut seq) = (node.plan, 0);
    node.input(0).rows(env, &mut |change| {
        seq += 1;
        Expander::new(flatten, &change, seq, sink).expand(plan, env)
    })
}

pub fn step(
    plan: &Plan,
    flatten: &Flatten,
    changes: &[Change],
    env: &Env,
    out: &mut Buffer,
) -> Result<()> {
    let sink: Sink = &mut |change| Ok(out.push(change)?);
    // SEQ counts input rows, which no delta can know, so the verdict keeps it out of here.
    finished(
        changes
            .iter()
            .try_for_each(|change| Expander::new(flatten, change, 0, sink).expand(plan, env)),
    )
}

/// Expands one input row.
struct Expander<'a> {
    flatten: &'a Flatten,
    change: &'a Change,
    /// What each element gets of the row.
    carried: Vec<Value>,
    seq: i64,
    sink: Sink<'a>,
    found: bool,
}

#[derive(Default)]
struct Element<'a> {
    key: Option<&'a str>,
    path: &'a str,
    index: Option<usize>,
    value: Option<&'a Value>,
    this: Option<&'a Value>,
}

impl<'a> Expander<'a> {
    fn new(flatten: &'a Flatten, change: &'a Change, seq: i64, sink: Sink<'a>) -> Self {
        let carried = flatten.carried.iter().enumerate().map(|(index, &column)| {
            flatten.read.get(index).unwrap_or(&Fields::All).copy(&change.row[column])
        });
        Self { flatten, change, carried: carried.collect(), seq, sink, found: false }
    }

    fn expand(&mut self, plan: &Plan, env: &Env) -> Flow {
        let (flatten, row) = (self.flatten, &self.change.row);
        let args = blame(eval_all(&flatten.args, row, env), &plan.inputs[0], row, env)?;
        match (&flatten.expansion, &*args[0], args.get(1).map(|arg| &**arg)) {
            (Expansion::Json { path, outer, .. }, input, _) => {
                self.container(input, path)?;
                if *outer && !self.found {
                    self.emit(&Element { path, this: Some(input), ..Element::default() })?;
                }
                Ok(())
            }
            (expansion, Value::Str(text), Some(Value::Str(separator))) => {
                let parts: Vec<&str> = match (expansion, separator.as_str()) {
                    (Expansion::Tokens, any) => {
                        text.split(|c| any.contains(c)).filter(|part| !part.is_empty()).collect()
                    }
                    (_, "") => vec![text],
                    (_, separator) => text.split(separator).collect(),
                };
                (1..).zip(parts).try_for_each(|(index, part)| {
                    let value = Some(&Value::Str(part.to_owned()));
                    self.emit(&Element { index: Some(index), value, ..Element::default() })
                })
            }
            _ => Ok(()),
        }
    }

    fn container(&mut self, this: &Value, path: &str) -> Flow {
        let Expansion::Json { recursive, objects, arrays, .. } = self.flatten.expansion else {
            return Ok(());
        };
        let mut visit = |key, index, value: &Value, path: String| {
            self.emit(&Element { key, path: &path, index, value: Some(value), this: Some(this) })?;
            if recursive { self.container(value, &path) } else { Ok(()) }
        };
        match this {
            Value::Map(fields) if objects => fields
                .iter()
                .try_for_each(|(key, v)| visit(Some(key), None, v, field_path(path, key))),
            // An `undefined` element is a gap in the array, and gives no row.
            _ if arrays && let Some(items) = as_array(this) => (items.iter().enumerate())
                .filter(|(_, item)| !item.is_null())
                .try_for_each(|(i, item)| visit(None, Some(i), item, format!("{path}[{i}]"))),
            _ => Ok(()),
        }
    }

    fn emit(&mut self, element: &Element) -> Flow {
        self.found = true;
        let own = self.flatten.columns.iter().map(|column| {
            match column {
                FlattenColumn::Seq => Some(Value::I64(self.seq)),
                FlattenColumn::Key => element.key.map(|key| Value::Str(key.to_owned())),
                FlattenColumn::Path => Some(Value::Str(element.path.to_owned())),
                FlattenColumn::Index => element.index.map(|index| integer(index as u64)),
                FlattenColumn::Value => element.value.cloned(),
                FlattenColumn::This => element.this.cloned(),
            }
            .unwrap_or(Value::Null)
        });
        let carried = self.carried.iter().cloned();
        let id =
            self.change.id.bytes(element.path.as_bytes()).word(element.index.unwrap_or(0) as u64);
        (self.sink)(Change { id, row: carried.chain(own).collect(), weight: self.change.weight })
    }
}

fn field_path(path: &str, key: &str) -> String {
    let plain = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    match (plain, path) {
        (true, "") => key.to_owned(),
        (true, _) => format!("{path}.{key}"),
        (false, _) => format!("{path}['{}']", key.replace('\'', "''")),
    }
}
