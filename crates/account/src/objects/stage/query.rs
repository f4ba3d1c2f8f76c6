//! A stage in FROM: read in place by a query, or fed to the SELECT and the insert of a COPY.

use std::{cell::RefCell, rc::Rc};

use lagline_diagnostic::{Diagnostic, Limits, Result, Span};
use lagline_files::{METADATA_COLUMNS, Scan};
use lagline_functions::Context;
use lagline_query::{
    Argument, Catalog, Column, Datum, Namespace, Relation, Rows, Runtime, Source, Staged, Table,
    UserFunction, Visibility, Work,
};
use lagline_storage::Snapshot;
use lagline_syntax::{Name, parse_name};
use lagline_value::{Row, Value};

use super::Located;
use crate::{access::Actor, account::Account, objects::file_format::FormatChoice, scope::Scope};

/// No object has this id.
const FED: u64 = u64::MAX;

impl Account {
    pub fn read_stage(
        &self,
        actor: &Actor,
        staged: &Staged,
        namespace: &Namespace,
        cx: &Context,
    ) -> Result<Rows> {
        let located = self.locate_with_arguments(actor, staged, namespace)?;
        let format = self.format_for(actor, None, &located.format, staged.location.span)?;
        let scan = Scan { format: &format, width: staged.width, now: self.now };
        let (files, _) = self.staged.files(&located.place).select(&located.selection, cx)?;
        let rows = scan.rows(&files, self.run_limits().memory_bytes)?;
        let (rows_read, partitions_read) = (rows.len() as u64, files.len() as u64);
        self.count_work(Work { rows_read, partitions_read, ..Work::default() });
        Ok(Rows { columns: columns_of(&scan), rows })
    }

    /// Applies `(FILE_FORMAT => 'name', PATTERN => 'regex')`.
    pub(super) fn locate_with_arguments(
        &self,
        actor: &Actor,
        staged: &Staged,
        home: &Namespace,
    ) -> Result<Located> {
        let mut located = self.open_stage(actor, &staged.location, home, "READ")?;
        for Argument { name, datum, span } in &staged.arguments {
            match (name.as_deref(), &datum.value) {
                (Some("FILE_FORMAT"), Value::Str(format)) => {
                    let name = parse_name(format, *span)?;
                    located.format =
                        FormatChoice::Named { name, home: home.clone(), changes: vec![] };
                }
                (Some("PATTERN"), Value::Str(pattern)) => {
                    located.selection.pattern = Some(pattern.clone());
                }
                _ => {
                    let message = "A stage takes FILE_FORMAT => 'name' and PATTERN => 'regex'.";
                    return Err(Diagnostic::compilation(message).at(*span));
                }
            }
        }
        Ok(located)
    }
}

/// A file has no columns of its own, so `*` finds none.
pub(super) fn columns_of(scan: &Scan) -> Vec<Column> {
    let fields = (1..=scan.width).map(|n| Column::new(format!("${n}"), scan.field_type()));
    let metadata = METADATA_COLUMNS.into_iter().map(|(name, ty)| Column::new(name, ty));
    fields.chain(metadata).map(|column| column.with_visibility(Visibility::Unlisted)).collect()
}

/// The session's scope, but with a stage that holds whichever rows it was last fed. A COPY binds
/// its SQL once, and runs it as often as it takes to find the rows that fail.
pub(super) struct Feeder<'a> {
    scope: &'a Scope<'a>,
    columns: &'a dyn Fn(&Staged) -> Result<Vec<Column>>,
    rows: RefCell<Vec<Row>>,
}

impl<'a> Feeder<'a> {
    pub fn new(scope: &'a Scope<'a>, columns: &'a dyn Fn(&Staged) -> Result<Vec<Column>>) -> Self {
        Self { scope, columns, rows: RefCell::default() }
    }

    pub fn fed(&self, rows: &[Row]) -> &Self {
        self.rows.replace(rows.to_vec());
        self
    }
}

impl Runtime for Feeder<'_> {
    fn context(&self) -> &Context {
        self.scope.context()
    }

    fn limits(&self) -> Limits {
        self.scope.limits()
    }

    fn next_value(&self, sequence: u64) -> Result<Value> {
        self.scope.next_value(sequence)
    }
}

impl Catalog for Feeder<'_> {
    fn stage(&self, staged: &Staged, _: &Namespace) -> Result<Relation> {
        let columns = (self.columns)(staged)?;
        Ok(Relation::Table(Rc::new(Table { id: FED, columns, ..Table::default() })))
    }

    fn snapshot(&self, source: &Source) -> Result<Snapshot> {
        match source.table.id {
            FED => Ok(Snapshot::of_rows(self.rows.borrow().clone())),
            _ => self.scope.snapshot(source),
        }
    }

    fn relation(&self, name: &Name, namespace: &Namespace) -> Result<Relation> {
        self.scope.relation(name, namespace)
    }

    fn table_function(&self, name: &Name, arguments: &[Argument]) -> Result<Option<Rc<Rows>>> {
        self.scope.table_function(name, arguments)
    }

    fn context_function(&self, name: &str, arguments: &[Datum]) -> Result<Option<Datum>> {
        self.scope.context_function(name, arguments)
    }

    fn user_functions(&self, name: &Name, namespace: &Namespace) -> Vec<Rc<UserFunction>> {
        self.scope.user_functions(name, namespace)
    }

    fn enter(&self, id: u64, mention: Span) -> Result<()> {
        self.scope.enter(id, mention)
    }

    fn leave(&self) {
        self.scope.leave();
    }

    fn is_external(&self, function: &UserFunction) -> Result<bool> {
        self.scope.is_external(function)
    }

    fn bound_variable(&self, name: &str) -> Option<Datum> {
        self.scope.bound_variable(name)
    }

    fn sequence(&self, name: &Name, namespace: &Namespace) -> Option<u64> {
        self.scope.sequence(name, namespace)
    }

    fn variable(&self, name: &str) -> Option<Datum> {
        self.scope.variable(name)
    }

    fn piped(&self, steps: usize) -> Option<Rc<Rows>> {
        self.scope.piped(steps)
    }
}
