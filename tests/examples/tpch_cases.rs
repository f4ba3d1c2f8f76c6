//! Prints the sample data's rows, and Lagline's answers to the 22 TPC-H queries on them, a line of
//! JSON each, for `oracle/tpch.py`.

use lagline_tests::{Simulator, on_large_stack};
use serde_json::json;

const SCHEMA: &str = "snowflake_sample_data.tpch_sf1";

/// For each query, its `:1`, `:2` and so on. They are the standard's validation values, except
/// where those find nothing at this scale: in queries 8, 11 and 17.
const PARAMETERS: [&str; 22] = [
    "90",
    "15,BRASS,EUROPE",
    "BUILDING,1995-03-15",
    "1993-07-01",
    "ASIA,1994-01-01",
    "1994-01-01,0.06,24",
    "FRANCE,GERMANY",
    "UNITED STATES,AMERICA,ECONOMY ANODIZED STEEL",
    "green",
    "1993-10-01",
    "GERMANY,0.005",
    "MAIL,SHIP,1994-01-01",
    "special,requests",
    "1995-09-01",
    "1996-01-01",
    "Brand#45,MEDIUM POLISHED,49,14,23,45,19,3,36,9",
    "Brand#23,MED BAG",
    "300",
    "Brand#12,Brand#23,Brand#34,1,10,20",
    "forest,1994-01-01,CANADA",
    "SAUDI ARABIA",
    "13,31,23,29,30,18,17",
];

fn main() {
    on_large_stack(|| {
        let mut lagline = Simulator::default();
        for listed in lagline.run(&format!("SHOW TERSE TABLES IN SCHEMA {SCHEMA}")) {
            let table = listed[1].as_deref().expect("a table has a name");
            let described = lagline.run(&format!("DESCRIBE TABLE {SCHEMA}.{table}"));
            let columns: Vec<_> = described.iter().map(|column| &column[..2]).collect();
            let rows = lagline.run(&format!("SELECT * FROM {SCHEMA}.{table}"));
            println!("{}", json!({ "table": table, "columns": columns, "rows": rows }));
            // Query 15 creates a view, so the queries run in a schema that can be written.
            lagline.run(&format!("CREATE VIEW {table} AS SELECT * FROM {SCHEMA}.{table}"));
        }
        for (number, parameters) in (1..).zip(PARAMETERS) {
            let script = query(number, parameters);
            let statements = script.split(';').map(str::trim).filter(|sql| !sql.is_empty());
            let step = |sql: &str| match lagline.try_run(sql) {
                Ok(rows) if sql.starts_with("select") => json!({ "sql": sql, "rows": rows }),
                Ok(_) => json!({ "sql": sql }),
                Err(error) => json!({ "sql": sql, "error": error.message }),
            };
            println!(
                "{}",
                json!({ "query": number, "steps": Vec::from_iter(statements.map(step)) })
            );
        }
    });
}

fn query(number: i32, parameters: &str) -> String {
    let template = tpchgen::q_and_a::queries::query(number).expect("there are 22 queries");
    // `:s` numbers the stream of a benchmark run. DuckDB takes no precision on an interval, and
    // Snowflake no FROM and FOR in SUBSTRING.
    let template =
        template.replace(":s", "0").replace("day (3)", "day").replace(" from 1 for 2", ", 1, 2");
    let parameters: Vec<_> = parameters.split(',').collect();
    // Last first, so that `:10` is not taken for `:1`.
    let numbered = parameters.iter().enumerate().rev();
    numbered.fold(template, |sql, (index, value)| sql.replace(&format!(":{}", index + 1), value))
}
