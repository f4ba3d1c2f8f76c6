//! CREATE.

use lagline_diagnostic::{Diagnostic, Result, Span};

use crate::{
    ast::{
        Create, Definition, DynamicBody, Existing, ObjectKind, Persistence, Properties, Statement,
    },
    cursor::Cursor,
    grammar::columns::{Elements, typed},
    properties::Holder,
};

const PERSISTENCE: &[(&str, Persistence)] = &[
    ("TRANSIENT", Persistence::Transient),
    ("TEMPORARY", Persistence::Temporary),
    ("TEMP", Persistence::Temporary),
    ("VOLATILE", Persistence::Temporary),
];

impl Cursor<'_> {
    pub(super) fn create(&mut self) -> Result<Statement> {
        let mut existing = Existing::Fail;
        if self.eat("OR") {
            existing =
                self.expect_one(&[("REPLACE", Existing::Replace), ("ALTER", Existing::Alter)])?;
        }
        let (kind, persistence) = self.modified_kind()?;
        let start = self.span();
        if self.eat("IF NOT") {
            self.expect("EXISTS")?;
            if existing != Existing::Fail {
                let other = if existing == Existing::Replace { "OR REPLACE" } else { "OR ALTER" };
                let message = format!("options IF NOT EXISTS and {other} are incompatible.");
                return Err(Diagnostic::compilation(message).at(self.since(start)));
            }
            existing = Existing::Keep;
        }
        let name = self.object_name()?;
        let mut properties = Properties::default();
        let definition = self.definition(kind, &mut properties)?;
        let create = Create { kind, name, existing, persistence, properties, definition };
        Ok(Statement::Create(Box::new(create)))
    }

    /// `[SECURE] [TRANSIENT | TEMPORARY] kind`
    fn modified_kind(&mut self) -> Result<(ObjectKind, Persistence)> {
        use ObjectKind::{Database, DynamicTable, Function, Schema, Table, View};
        let mut secure = self.secure();
        self.eat_any(&["LOCAL", "GLOBAL"]);
        let start = self.span();
        let persistence = self.choose(PERSISTENCE).unwrap_or(Persistence::Permanent);
        secure = secure.or_else(|| self.secure());
        if self.eat("RECURSIVE VIEW") {
            return Err(self
                .not_simulated("CREATE RECURSIVE VIEW", start)
                .help("Put WITH RECURSIVE inside a plain view."));
        }
        let kind = self.object_kind("CREATE")?;
        if let Some(span) = secure.filter(|_| !matches!(kind, View | Function)) {
            return Err(self.unexpected_at(span));
        }
        match (persistence, kind) {
            (Persistence::Permanent, _)
            | (Persistence::Transient, Database | Schema | Table | DynamicTable)
            | (Persistence::Temporary, Table | View | Function) => Ok((kind, persistence)),
            _ => {
                let (kind, word) = (kind.to_string().to_lowercase(), self.slice(start));
                let help = format!("A {kind} cannot be {}.", word.to_lowercase());
                Err(self.unexpected_at(start).help(help))
            }
        }
    }

    fn secure(&mut self) -> Option<Span> {
        let start = self.span();
        self.eat("SECURE").then(|| {
            self.no_effect("SECURE", start);
            start
        })
    }

    fn definition(&mut self, kind: ObjectKind, properties: &mut Properties) -> Result<Definition> {
        let holder = Holder::Object(kind);
        let clones =
            !matches!(kind, ObjectKind::View | ObjectKind::Warehouse | ObjectKind::Function);
        if clones && self.eat("CLONE") {
            let source = self.versioned()?;
            let ignore_insufficient_retention =
                matches!(kind, ObjectKind::Database | ObjectKind::Schema)
                    && self.eat("IGNORE TABLES WITH INSUFFICIENT DATA RETENTION");
            self.properties(holder, properties)?;
            return Ok(Definition::Clone { source, ignore_insufficient_retention });
        }
        match kind {
            ObjectKind::Function => self.function(properties).map(Definition::Function),
            ObjectKind::Table => self.table(properties),
            ObjectKind::View => {
                let Elements { columns, .. } = self.header(kind, properties)?;
                self.expect("AS")?;
                Ok(Definition::View { columns, query: self.query()? })
            }
            ObjectKind::DynamicTable => {
                let Elements { columns, constraints } = self.header(kind, properties)?;
                let body = if self.eat("REFRESH USING") {
                    let statement = self.bracketed(Self::refresh_statement)?;
                    self.properties(holder, properties)?;
                    DynamicBody::RefreshUsing(statement)
                } else {
                    self.expect("AS")?;
                    DynamicBody::Query(self.query()?)
                };
                Ok(Definition::DynamicTable { columns, constraints, body })
            }
            _ => self.properties(holder, properties).map(|()| Definition::Plain),
        }
    }

    fn table(&mut self, properties: &mut Properties) -> Result<Definition> {
        let start = self.span();
        if self.eat("LIKE") {
            let source = self.object_name()?;
            self.properties(Holder::Object(ObjectKind::Table), properties)?;
            return Ok(Definition::TableLike(source));
        }
        if let Some(what) = self.eat_any(&["USING TEMPLATE", "FROM ARCHIVE", "FROM BACKUP"]) {
            return Err(self.not_simulated(format_args!("CREATE TABLE .. {what}"), start));
        }
        let Elements { columns, constraints } = self.header(ObjectKind::Table, properties)?;
        if self.eat("AS") {
            return Ok(Definition::TableAs { columns, constraints, query: self.query()? });
        }
        if columns.is_empty() {
            return Err(self
                .unexpected()
                .help("A table needs a list of columns, or AS and a query."));
        }
        let columns = columns.into_iter().map(typed).collect::<Result<_>>()?;
        Ok(Definition::Table { columns, constraints })
    }

    /// The list of columns, if there is one, and the properties on both sides of it.
    fn header(&mut self, kind: ObjectKind, properties: &mut Properties) -> Result<Elements> {
        self.properties(Holder::Object(kind), properties)?;
        let mut elements = Elements::default();
        if self.sees("(") && !self.sees_query() {
            self.bracketed(|c| c.list(|c| c.element(kind, &mut elements)))?;
            self.properties(Holder::Object(kind), properties)?;
        }
        Ok(elements)
    }
}
