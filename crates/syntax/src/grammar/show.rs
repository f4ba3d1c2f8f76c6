//! SHOW.

use lagline_diagnostic::Result;

use crate::{
    ast::{ObjectKind, ObjectName, Scope, Show, Shown, Statement},
    cursor::Cursor,
};

const SHOWN: &[(&str, Shown)] = &[
    ("DATABASES", Shown::Kind(ObjectKind::Database)),
    ("SCHEMAS", Shown::Kind(ObjectKind::Schema)),
    ("TABLES", Shown::Kind(ObjectKind::Table)),
    ("VIEWS", Shown::Kind(ObjectKind::View)),
    ("DYNAMIC TABLES", Shown::Kind(ObjectKind::DynamicTable)),
    ("WAREHOUSES", Shown::Kind(ObjectKind::Warehouse)),
    ("SEQUENCES", Shown::Kind(ObjectKind::Sequence)),
    ("USER FUNCTIONS", Shown::Kind(ObjectKind::Function)),
    ("FUNCTIONS", Shown::AllFunctions),
    ("OBJECTS", Shown::Objects),
    ("COLUMNS", Shown::Columns),
    ("PRIMARY KEYS", Shown::PrimaryKeys),
    ("UNIQUE KEYS", Shown::UniqueKeys),
    ("IMPORTED KEYS", Shown::ImportedKeys),
    ("VARIABLES", Shown::Variables),
    ("PARAMETERS", Shown::Parameters),
];

impl Cursor<'_> {
    pub(super) fn show(&mut self) -> Result<Statement> {
        use ObjectKind::{Database, Schema, Table};
        let terse = self.eat("TERSE");
        let Some(what) = self.choose(SHOWN) else {
            return Err(self.other_kind("SHOW", SHOWN.iter().map(|(phrase, _)| *phrase)));
        };
        let history = matches!(what, Shown::Kind(Database | Schema | Table)) && self.eat("HISTORY");
        let like = self.optional("LIKE", Self::string)?;
        let scoped = self.eat("IN") || (what == Shown::Parameters && self.eat("FOR"));
        let scope = scoped.then(|| self.scope(what)).transpose()?;
        if self.sees("LIKE") {
            return Err(self.unexpected().help("LIKE comes before IN."));
        }
        let starts_with = self.optional("STARTS WITH", Self::string)?;
        let limit = self.optional("LIMIT", Self::integer)?;
        let from = if limit.is_some() { self.optional("FROM", Self::string)? } else { None };
        Ok(Statement::Show(Show { what, terse, history, like, scope, starts_with, limit, from }))
    }

    fn scope(&mut self, what: Shown) -> Result<Scope> {
        use Shown::{Columns, ImportedKeys, Parameters, PrimaryKeys, UniqueKeys};
        let of_table = matches!(what, Columns | PrimaryKeys | UniqueKeys | ImportedKeys);
        let is_keyword = self.text_at(1) != ".";
        Ok(if is_keyword && self.eat("ACCOUNT") {
            Scope::Account
        } else if is_keyword && self.eat("DATABASE") {
            Scope::Database(self.scope_name()?)
        } else if is_keyword && self.eat("SCHEMA") {
            Scope::Schema(self.scope_name()?)
        } else if what == Parameters && self.eat("SESSION") {
            Scope::Session
        } else if what == Parameters && self.eat("WAREHOUSE") {
            Scope::Warehouse(self.object_name()?)
        } else if of_table || what == Parameters {
            if self.eat_any(&["TABLE", "VIEW", "DYNAMIC TABLE"]).is_none() && !of_table {
                return Err(self.expected(["SESSION", "ACCOUNT", "WAREHOUSE", "TABLE"]));
            }
            Scope::Table(self.object_name()?)
        } else if what == Shown::Kind(ObjectKind::Schema) {
            Scope::Database(Some(self.object_name()?))
        } else {
            Scope::Schema(Some(self.object_name()?))
        })
    }

    fn scope_name(&mut self) -> Result<Option<ObjectName>> {
        let is_absent =
            self.is_done() || self.sees_any(&["STARTS WITH", "LIMIT", "LIKE"]).is_some();
        (!is_absent).then(|| self.object_name()).transpose()
    }
}
