//! The least that can stand behind a query: tables by name, a sequence and a clock.

use std::{cell::Cell, collections::BTreeMap, rc::Rc};

use chrono::{NaiveDate, NaiveDateTime, TimeDelta};
use lagline_diagnostic::{Diagnostic, Limits, Result};
use lagline_functions::{Context, Zone};
use lagline_query::{
    Argument, Catalog, Column, Datum, Dml, DmlOptions, FrozenRegion, Maintainer, Namespace,
    Previous, Query, RefreshInputs, Refreshed, Relation, Rows, Runtime, Source, Table,
    UserFunction,
};
use lagline_storage::{Snapshot, Stamp, Storage, TableId, Writes};
use lagline_syntax::{Name, parse_dml, parse_expr, parse_query};
use lagline_value::{Row, Value};

pub struct Database {
    storage: Storage,
    tables: BTreeMap<String, (TableId, Rc<Table>)>,
    context: Context,
    pub limits: Limits,
    /// The last value of the one sequence, `ids`.
    pub ids_drawn: Cell<i64>,
}

impl Database {
    /// Makes each table from a query. One whose name ends in `_keyed` relies on its first column.
    pub fn new(tables: &[(&str, &str)]) -> Self {
        let start = NaiveDate::from_ymd_opt(2026, 1, 5).unwrap().into();
        let context = Context::new(Zone::default(), start, 0);
        let (storage, limits, ids_drawn) = Default::default();
        let mut database = Self { storage, tables: BTreeMap::new(), context, limits, ids_drawn };
        for (name, sql) in tables {
            let (Rows { columns, rows }, _) = database.bind(sql).run(&database).unwrap();
            let id = database.create(&columns);
            database.write(id, Writes { insert: rows, ..Writes::default() });
            let (name, key) = (name.to_uppercase(), name.ends_with("_keyed").then(|| vec![0]));
            let table = Table { name: name.clone(), columns, key, ..Table::default() };
            database.tables.insert(name, (id, Rc::new(table)));
        }
        database
    }

    pub fn bind(&self, sql: &str) -> Query {
        self.try_bind(sql).unwrap()
    }

    pub fn try_bind(&self, sql: &str) -> Result<Query> {
        Query::bind(&parse_query(sql)?, self, &Namespace::default())
    }

    pub fn region(&self, predicate: &str, query: &Query) -> Result<FrozenRegion> {
        FrozenRegion::bind(&parse_expr(predicate)?, query, self, &Namespace::default())
    }

    pub fn execute(&mut self, sql: &str) {
        let dml = Dml::bind(&parse_dml(sql).unwrap(), self, &Namespace::default()).unwrap();
        let writes = dml.run(self, DmlOptions::default()).unwrap().writes.swap_remove(0);
        self.write(self.tables[&dml.target().table.name].0, writes);
    }

    pub fn wait(&mut self, seconds: i64) {
        self.context = self.context.at(self.context.now + TimeDelta::seconds(seconds));
    }

    fn create(&mut self, columns: &[Column]) -> TableId {
        self.storage.create_table(columns.iter().map(|c| (c.name.clone(), c.ty)), Stamp::default())
    }

    fn write(&mut self, table: TableId, writes: Writes) {
        let mut transaction = self.storage.begin();
        transaction.apply(table, writes).unwrap();
        self.storage.commit(transaction, Stamp::default());
    }

    fn stored(&self, table: TableId) -> Snapshot {
        self.storage.table(table).unwrap().snapshot().clone()
    }
}

/// A dynamic table, refreshed by hand.
pub struct Maintained {
    query: Rc<Query>,
    maintainer: Maintainer,
    table: TableId,
    last: Option<(NaiveDateTime, Vec<Snapshot>)>,
}

impl Maintained {
    pub fn new(database: &mut Database, sql: &str, frozen: Option<&str>) -> Self {
        let query = Rc::new(database.bind(sql));
        assert_eq!(query.verdict().incremental, None, "{sql}");
        let region =
            frozen.map(|predicate| Rc::new(database.region(predicate, &query).unwrap().unplaced()));
        let maintainer = Maintainer::new(Rc::clone(&query), region, true);
        let mut maintained =
            Self { table: database.create(query.columns()), query, maintainer, last: None };
        maintained
            .refresh(database, |maintainer, job, _| maintainer.initialize(job))
            .writes
            .unwrap();
        maintained
    }

    pub fn rows(&self, database: &Database) -> Vec<Row> {
        database.stored(self.table).rows().map(|(_, row)| row).collect()
    }

    /// Drops the operators' state of a table that has no frozen region.
    pub fn forget(&mut self) {
        self.maintainer = Maintainer::new(Rc::clone(&self.query), None, true);
    }

    pub fn increment(&mut self, database: &mut Database) -> Refreshed {
        self.refresh(database, |maintainer, job, previous| {
            maintainer.increment(job, previous.unwrap())
        })
    }

    pub fn rebuild(&mut self, database: &mut Database) -> Refreshed {
        self.refresh(database, |maintainer, job, previous| {
            maintainer.rebuild(job, previous.unwrap().data_timestamp)
        })
    }

    fn refresh(
        &mut self,
        database: &mut Database,
        run: impl FnOnce(&mut Maintainer, RefreshInputs, Option<Previous>) -> Refreshed,
    ) -> Refreshed {
        let inputs: Vec<_> =
            self.query.sources().iter().map(|s| database.snapshot(s).unwrap()).collect();
        let job = RefreshInputs {
            runtime: database,
            inputs: &inputs,
            target: &database.stored(self.table),
            is_traced: true,
        };
        let previous =
            self.last.as_ref().map(|(at, inputs)| Previous { data_timestamp: *at, inputs });
        let refreshed = run(&mut self.maintainer, job, previous);
        if let Ok(writes) = &refreshed.writes {
            database.write(self.table, writes.clone());
            self.last = Some((database.context.now, inputs));
        }
        refreshed
    }
}

impl Runtime for Database {
    fn context(&self) -> &Context {
        &self.context
    }

    fn limits(&self) -> Limits {
        self.limits
    }

    fn next_value(&self, _: u64) -> Result<Value> {
        self.ids_drawn.update(|drawn| drawn + 1);
        Ok(Value::I64(self.ids_drawn.get()))
    }
}

impl Catalog for Database {
    fn relation(&self, name: &Name, _: &Namespace) -> Result<Relation> {
        let (_, table) =
            self.tables.get(name.last()).ok_or_else(|| Diagnostic::rejected("no such table"))?;
        Ok(Relation::Table(Rc::clone(table)))
    }

    fn snapshot(&self, source: &Source) -> Result<Snapshot> {
        Ok(self.stored(self.tables[&source.table.name].0))
    }

    fn table_function(&self, _: &Name, _: &[Argument]) -> Result<Option<Rc<Rows>>> {
        Ok(None)
    }

    fn context_function(&self, _: &str, _: &[Datum]) -> Result<Option<Datum>> {
        Ok(None)
    }

    fn user_functions(&self, _: &Name, _: &Namespace) -> Vec<Rc<UserFunction>> {
        vec![]
    }

    fn sequence(&self, name: &Name, _: &Namespace) -> Option<u64> {
        (name.last() == "IDS").then_some(0)
    }

    fn variable(&self, _: &str) -> Option<Datum> {
        None
    }

    fn piped(&self, _: usize) -> Option<Rc<Rows>> {
        None
    }
}

/// `orders` has so many rows, ten for each customer and a hundred for each day, in order of day.
pub fn shop(orders: u64) -> Database {
    let customers = orders / 10;
    let series =
        |rows| format!("(SELECT SEQ4()::INT AS n FROM TABLE(GENERATOR(ROWCOUNT => {rows})))");
    let orders = format!(
        "SELECT n AS id, n % {customers} AS customer, n * 7 % 1000 AS amount, FLOOR(n / 100) AS day,
           DATEADD(second, -n, '2026-01-05'::TIMESTAMP_LTZ) AS placed, [n, 1] AS tags FROM {}",
        series(orders),
    );
    let customers = format!("SELECT n AS id, n % 8 AS segment FROM {}", series(customers));
    Database::new(&[
        ("orders", &orders),
        ("customers", &customers),
        ("customers_keyed", &customers),
    ])
}
