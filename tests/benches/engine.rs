//! Times the engine natively, through SQL, and prints a Markdown table.
//!
//! Each step builds on the one before, as a user's would, and takes too long to repeat by the
//! hundred. So this is a plain stopwatch, with a median where a step can be repeated.

use std::time::{Duration, Instant};

use lagline_tests::{Simulator, on_large_stack};

const VIEWS: [(&str, &str); 2] = [
    (
        "join and aggregate",
        "SELECT c.segment, o.day, COUNT(*) AS orders, SUM(o.amount) AS total
         FROM orders o JOIN customers c ON c.id = o.customer WHERE o.status = 'paid' GROUP BY ALL",
    ),
    (
        "latest row for each key",
        "SELECT * FROM orders QUALIFY ROW_NUMBER() OVER (PARTITION BY customer ORDER BY day DESC, id DESC) = 1",
    ),
];

fn main() {
    println!("| step | 100,000 rows | 1,000,000 rows |\n| --- | --- | --- |");
    let [small, large] = [100_000, 1_000_000].map(|rows| on_large_stack(|| pipeline(rows)));
    for ((step, small), (_, large)) in small.into_iter().zip(large) {
        println!("| {step} | {small:.1?} | {large:.1?} |");
    }
    println!("\n100 tables at a one-minute lag, 30 idle days: {:.1?}", on_large_stack(idle_month));
}

fn pipeline(rows: u64) -> Vec<(String, Duration)> {
    let mut lagline = Simulator::default();
    let customers = rows / 10;
    let orders = |from: u64, count: u64| {
        format!(
            "SELECT SEQ8() + {from} AS id, id * 7919 % {customers} AS customer, id * 31 % 9973 * 0.01 AS amount,
               IFF(id % 7 = 0, 'cancelled', 'paid') AS status, id * 37 % 365 AS day
             FROM TABLE(GENERATOR(ROWCOUNT => {count}))"
        )
    };
    let load = format!(
        "CREATE TABLE customers AS SELECT SEQ8() AS id, 's' || id % 8 AS segment FROM TABLE(GENERATOR(ROWCOUNT => {customers}));
         CREATE TABLE orders AS {}",
        orders(0, rows),
    );
    let mut steps = vec![("load".to_owned(), time(&mut lagline, &load))];
    let mut round = 0;
    for (name, query) in VIEWS {
        let create = format!(
            "CREATE OR REPLACE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh REFRESH_MODE = INCREMENTAL AS {query}"
        );
        steps.push((format!("{name}: first refresh"), time(&mut lagline, &create)));
        let mut change = || {
            round += 1;
            let ids = |first: u64| {
                (0..10).map(|n| (n * rows / 10 + first).to_string()).collect::<Vec<_>>().join(", ")
            };
            let script = format!(
                "INSERT INTO orders {}; UPDATE orders SET amount = 1 WHERE id IN ({}); DELETE FROM orders WHERE id IN ({});
                 ALTER DYNAMIC TABLE d REFRESH",
                orders(rows + round * 80, 80),
                ids(2 * round),
                ids(2 * round + 1),
            );
            time(&mut lagline, &script)
        };
        let mut times: Vec<_> = (0..15).map(|_| change()).collect();
        times.sort();
        steps.push((format!("{name}: change 100 rows and refresh"), times[times.len() / 2]));
    }
    steps
}

fn idle_month() -> Duration {
    let mut lagline = Simulator::default();
    lagline.run("CREATE TABLE t0 AS SELECT 1 AS n");
    for table in 1..=100 {
        let input = table / 3;
        lagline.run(&format!("CREATE DYNAMIC TABLE t{table} TARGET_LAG = '1 minute' WAREHOUSE = compute_wh AS SELECT n FROM t{input}"));
    }
    time(&mut lagline, "SELECT SYSTEM$WAIT(30, 'DAYS')")
}

fn time(lagline: &mut Simulator, script: &str) -> Duration {
    let start = Instant::now();
    lagline.run(script);
    start.elapsed()
}
