//! Constraints. Only CHECK and NOT NULL are enforced; a RELY primary key becomes row identity.

use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::Check;
use lagline_syntax::{
    Parsed,
    ast::{self, ConstraintKind, ConstraintRef, ObjectKind, Word},
    parse_query,
};
use lagline_value::Value;
use sqlparser::ast::Expr;

use crate::{
    account::Account,
    catalog::{ObjectId, already_exists},
    objects::table::{Table, check_distinct_words, invalid_identifier, null_in_column},
};

#[derive(Debug, Clone)]
pub struct Constraint {
    pub name: Option<String>,
    pub rule: Rule,
    /// Empty for a CHECK.
    pub columns: Vec<String>,
    pub rely: bool,
    pub comment: Option<String>,
}

#[derive(Debug, Clone)]
pub enum Rule {
    PrimaryKey,
    Unique,
    ForeignKey { table: ObjectId, columns: Vec<String> },
    Check(Parsed<Expr>),
}

impl Table {
    pub fn primary_key(&self) -> Option<&Constraint> {
        self.constraints.iter().find(|constraint| matches!(constraint.rule, Rule::PrimaryKey))
    }

    pub fn rely_key(&self) -> Option<Vec<usize>> {
        let key = self.primary_key().filter(|key| key.rely)?;
        key.columns.iter().map(|name| self.position(name)).collect()
    }

    pub fn checks(&self) -> impl Iterator<Item = Check> {
        self.constraints.iter().filter_map(|constraint| match &constraint.rule {
            Rule::Check(condition) => {
                Some(Check { name: constraint.name.clone(), condition: condition.clone() })
            }
            _ => None,
        })
    }

    pub fn find_constraint(&self, wanted: &ConstraintRef) -> Result<usize> {
        let covers =
            |c: &Constraint, words: &[Word]| c.columns.iter().eq(words.iter().map(|w| &w.text));
        let is_it = |constraint: &Constraint| match (wanted, &constraint.rule) {
            (ConstraintRef::Named(name), _) => constraint.name.as_ref() == Some(&name.text),
            (ConstraintRef::PrimaryKey, Rule::PrimaryKey) => true,
            (ConstraintRef::Unique(columns), Rule::Unique)
            | (ConstraintRef::ForeignKey(columns), Rule::ForeignKey { .. }) => {
                covers(constraint, columns)
            }
            _ => false,
        };
        self.constraints
            .iter()
            .position(is_it)
            .ok_or_else(|| Diagnostic::compilation("The constraint does not exist."))
    }

    fn column_names(&self, words: &[Word]) -> Result<Vec<String>> {
        check_distinct_words(words.iter())?;
        let name = |w: &Word| {
            self.position(&w.text).map(|_| w.text.clone()).ok_or_else(|| invalid_identifier(w))
        };
        words.iter().map(name).collect()
    }
}

impl Account {
    pub fn add_constraint(&mut self, id: ObjectId, written: &ast::Constraint) -> Result<()> {
        let table = self.catalog.table(id)?;
        let refuse = |message| Err(Diagnostic::compilation(message).at(written.span));
        let (rule, columns) = match &written.kind {
            ConstraintKind::PrimaryKey(_) if table.primary_key().is_some() => {
                return refuse("A primary key already exists for this table.");
            }
            ConstraintKind::PrimaryKey(columns) => (Rule::PrimaryKey, table.column_names(columns)?),
            ConstraintKind::Unique(columns) => (Rule::Unique, table.column_names(columns)?),
            ConstraintKind::Check(_) if self.catalog.dynamic_table(id).is_some() => {
                return refuse("A dynamic table cannot have a CHECK constraint.");
            }
            ConstraintKind::Check(condition) => (Rule::Check(condition.clone()), vec![]),
            ConstraintKind::ForeignKey { columns, table: parent, referenced } => {
                // A table that is being created may refer to itself before it has its name.
                let is_own = *self.name(parent)?.last() == *self.catalog.object(id)?.name;
                let parent = match self.require_named(ObjectKind::Table, parent) {
                    Err(_) if is_own => id,
                    found => found?.id,
                };
                let other = self.catalog.table(parent)?;
                let referenced = match other.primary_key() {
                    Some(key) if referenced.is_empty() => key.columns.clone(),
                    _ => other.column_names(referenced)?,
                };
                if referenced.len() != columns.len() {
                    return refuse(
                        "A foreign key must refer to a key with as many columns as it has.",
                    );
                }
                (
                    Rule::ForeignKey { table: parent, columns: referenced },
                    table.column_names(columns)?,
                )
            }
        };
        let name = written.name.as_ref().map(|name| name.text.clone());
        if let Some(name) =
            name.as_ref().filter(|_| table.constraints.iter().any(|c| c.name == name))
        {
            return Err(already_exists(name).at(written.span));
        }
        let table = self.catalog.table_mut(id)?;
        for column in table.columns.iter_mut().filter(|column| columns.contains(&column.name)) {
            column.not_null |= matches!(rule, Rule::PrimaryKey);
        }
        table.constraints.push(Constraint {
            name,
            rule,
            columns,
            rely: written.rely,
            comment: written.comment.clone(),
        });
        Ok(())
    }

    /// Checks the stored rows against NOT NULL and CHECK.
    pub fn check_rows(&self, id: ObjectId) -> Result<()> {
        let (table, stored) = (self.catalog.table(id)?, self.stored(id)?.snapshot());
        for (i, column) in table.columns.iter().enumerate().filter(|(_, column)| column.not_null) {
            if stored.rows().any(|(_, row)| matches!(row[i], Value::Null)) {
                return Err(null_in_column(&column.name));
            }
        }
        let path = self.catalog.path(self.catalog.object(id)?);
        for Check { condition, .. } in table.checks() {
            let text = condition.text();
            let violations =
                parse_query(&format!("SELECT 1 FROM {path} WHERE NOT ({text}\n) LIMIT 1"));
            let found = violations.and_then(|query| self.query(&query));
            if !found.map_err(|error| error.relocated(condition.span))?.rows.is_empty() {
                return Err(Diagnostic::rejected(format!("CHECK constraint {text} was violated")));
            }
        }
        Ok(())
    }

    /// Whether a foreign key of a table outside `id` refers to it or to a table within it.
    pub fn is_referenced_from_outside(&self, id: ObjectId) -> bool {
        let inside = self.catalog.ids_within(Some(id));
        let outside = self.catalog.within(None).into_iter().filter(|o| !inside.contains(&o.id));
        let mut constraints =
            outside.filter_map(|object| object.table()).flat_map(|t| &t.constraints);
        constraints
            .any(|c| matches!(&c.rule, Rule::ForeignKey { table, .. } if inside.contains(table)))
    }
}
