//! Prints generated cases with Lagline's answers, a line of JSON each, for `oracle/compare.py`.
//!
//! In DuckDB each dynamic table is a view, so what Lagline maintained is checked against what an
//! independent engine recomputes.

use lagline_tests::{
    Simulator,
    generator::{Case, Dialect, Statement},
    on_large_stack,
};
use serde_json::{Value, json};

fn main() {
    let number = |position, default| {
        std::env::args().nth(position).map_or(default, |n| n.parse().expect("a number"))
    };
    let (cases, first): (u64, u64) = (number(1, 5_000), number(2, 0));
    on_large_stack(|| {
        (first..first + cases)
            .for_each(|seed| println!("{}", json!({ "seed": seed, "steps": steps(seed) })))
    });
}

fn steps(seed: u64) -> Vec<Value> {
    let case = Case::generate(seed, Dialect::Portable);
    let mut lagline = Simulator::default();
    let mut steps: Vec<_> =
        case.setup.iter().map(|statement| execute(&mut lagline, statement)).collect();
    for table in &case.dynamic_tables {
        let duckdb = Some(format!("CREATE VIEW {} AS {}", table.name, table.query));
        steps.push(execute(&mut lagline, &Statement { sql: table.create(false), duckdb }));
    }
    for round in &case.rounds {
        steps.extend(round.changes.iter().map(|change| execute(&mut lagline, change)));
        for table in &case.dynamic_tables {
            lagline.run(&format!("ALTER DYNAMIC TABLE {} REFRESH", table.name));
            steps.push(answer(&mut lagline, &format!("SELECT * FROM {}", table.name)));
        }
    }
    steps.extend(case.queries.iter().map(|query| answer(&mut lagline, query)));
    steps
}

fn execute(lagline: &mut Simulator, Statement { sql, duckdb }: &Statement) -> Value {
    lagline.run(sql);
    json!({ "sql": duckdb.as_ref().unwrap_or(sql) })
}

fn answer(lagline: &mut Simulator, sql: &str) -> Value {
    json!({ "sql": sql, "rows": lagline.run(sql) })
}
