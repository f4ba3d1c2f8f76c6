//! Makes random pipelines from a seed: tables, chained dynamic tables, and rounds of changes.
//!
//! Values come from tiny domains, so that duplicates, NULLs, matches and groups that empty are the
//! rule. Every relation names its columns `c0`, `c1` and so on, which lets any one feed any other.

mod changes;
mod expressions;
mod queries;

use fastrand::Rng;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// All that Lagline maintains: FLATTEN, the clock, inexact floats, ties in windows.
    Snowflake,
    /// Only SQL that means the same in DuckDB.
    Portable,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Type {
    Int,
    Text,
    Decimal,
    Float,
    Date,
}

#[derive(Debug)]
pub struct Case {
    pub setup: Vec<Statement>,
    /// In order of creation. Each may read those before it.
    pub dynamic_tables: Vec<DynamicTable>,
    pub rounds: Vec<Round>,
    /// Queries with the constructs that only a full refresh can run.
    pub queries: Vec<String>,
}

#[derive(Debug)]
pub struct Statement {
    pub sql: String,
    /// The same for DuckDB, where it differs.
    pub duckdb: Option<String>,
}

#[derive(Debug)]
pub struct DynamicTable {
    pub name: String,
    pub query: String,
    pub refresh_mode: &'static str,
    /// Snowflake's restrictions may refuse it, and then the table is made without.
    pub frozen_where: Option<String>,
}

#[derive(Debug)]
pub struct Round {
    pub changes: Vec<Statement>,
    pub wait_days: u32,
}

/// SQL for a relation, and the types of its columns.
#[derive(Debug, Clone)]
struct Relation {
    sql: String,
    types: Vec<Type>,
}

struct Generator {
    rng: Rng,
    dialect: Dialect,
    /// Base tables first. Their `sql` is their name.
    tables: Vec<Relation>,
}

const BASE_TABLES: usize = 3;

impl Case {
    pub fn generate(seed: u64, dialect: Dialect) -> Self {
        let mut g = Generator { rng: Rng::with_seed(seed), dialect, tables: vec![] };
        let setup = (0..BASE_TABLES).flat_map(|index| g.base_table(index)).collect();
        let dynamic_tables = (0..g.rng.usize(1..=3)).map(|index| g.dynamic_table(index)).collect();
        let rounds = (0..4).map(|_| g.round()).collect();
        let queries = (0..2).map(|_| g.untrackable_query().sql).collect();
        Self { setup, dynamic_tables, rounds, queries }
    }
}

impl DynamicTable {
    pub fn create(&self, frozen: bool) -> String {
        let Self { name, query, refresh_mode, frozen_where } = self;
        let region = frozen_where.iter().filter(|_| frozen).map(|p| format!("FROZEN WHERE ({p})"));
        let region: String = region.collect();
        format!(
            "CREATE DYNAMIC TABLE {name} TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh \
             REFRESH_MODE = {refresh_mode} {region} AS {query}"
        )
    }
}

impl Generator {
    fn dynamic_table(&mut self, index: usize) -> DynamicTable {
        let depth = self.rng.usize(1..=3);
        let Relation { sql: query, types } = self.query(depth);
        let column = self.rng.usize(..types.len());
        let frozen_where = (!self.portable() && self.one_in(2)).then(|| match types[column] {
            Type::Date if self.rng.bool() => format!("c{column} < CURRENT_DATE() - 1"),
            ty => format!("c{column} <= {}", self.value(ty)),
        });
        let name = format!("d{index}");
        self.tables.push(Relation { sql: name.clone(), types });
        let refresh_mode = if self.one_in(5) { "ADAPTIVE" } else { "INCREMENTAL" };
        DynamicTable { name, query, refresh_mode, frozen_where }
    }

    fn portable(&self) -> bool {
        self.dialect == Dialect::Portable
    }

    fn one_in(&mut self, n: usize) -> bool {
        self.rng.usize(..n) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }
}

/// `a AS c0, b AS c1, ..`
fn aliased(exprs: impl IntoIterator<Item = String>) -> String {
    list(exprs.into_iter().enumerate().map(|(index, expr)| format!("{expr} AS c{index}")))
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}
