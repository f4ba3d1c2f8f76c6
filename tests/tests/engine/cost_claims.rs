//! What is commonly said about the cost of dynamic tables holds in the model, for the reason given.

use lagline_tests::{Simulator, on_large_stack};

/// Two thousand sales, one a minute, that stand for two billion. `setup_wh` pays for loading them.
const SALES: &str = "
    ALTER ACCOUNT SET LAGLINE_DATA_SCALE = 1000000;
    CREATE WAREHOUSE small_wh WAREHOUSE_SIZE = XSMALL AUTO_SUSPEND = 60 INITIALLY_SUSPENDED = TRUE;
    CREATE WAREHOUSE large_wh WAREHOUSE_SIZE = XLARGE AUTO_SUSPEND = 60 INITIALLY_SUSPENDED = TRUE;
    CREATE WAREHOUSE setup_wh WAREHOUSE_SIZE = X4LARGE;
    CREATE TABLE sales AS SELECT SEQ4() AS minute, 100 AS cents FROM TABLE(GENERATOR(ROWCOUNT => 2000));";

fn number(simulator: &mut Simulator, sql: &str) -> f64 {
    simulator.run(sql)[0][0].as_ref().unwrap().parse().unwrap()
}

/// A dynamic table with `settings`, through four hours in which a sale arrives every minute.
fn fed(settings: &str) -> Simulator {
    let mut simulator = Simulator::default();
    simulator.run(SALES);
    simulator.run(&format!(
        "CREATE DYNAMIC TABLE dollars {settings} REFRESH_MODE = INCREMENTAL
           AS SELECT minute, cents / 100 AS dollars FROM sales"
    ));
    for minute in 2000..2240 {
        simulator.run(&format!("INSERT INTO sales VALUES ({minute}, 250); SELECT SYSTEM$WAIT(60)"));
    }
    simulator
}

fn credits(simulator: &mut Simulator, column: &str) -> f64 {
    let sql = format!(
        "SELECT SUM({column}) FROM snowflake.account_usage.warehouse_metering_history
         WHERE warehouse_name IN ('SMALL_WH', 'LARGE_WH')"
    );
    number(simulator, &sql)
}

fn first_refresh(simulator: &mut Simulator, table: &str, column: &str) -> f64 {
    let sql = format!(
        "SELECT q.{column} FROM snowflake.account_usage.query_history q
         JOIN snowflake.account_usage.dynamic_table_refresh_history r USING (query_id)
         WHERE r.name = '{table}' AND r.refresh_trigger = 'CREATION'"
    );
    number(simulator, &sql)
}

#[test]
fn a_large_warehouse_for_initialization_alone_costs_less_than_for_every_refresh() {
    on_large_stack(|| {
        let [split, large, small] = [
            "WAREHOUSE = small_wh INITIALIZATION_WAREHOUSE = large_wh",
            "WAREHOUSE = large_wh",
            "WAREHOUSE = small_wh",
        ]
        .map(|warehouses| {
            let mut simulator = fed(&format!("TARGET_LAG = '10 minutes' {warehouses}"));
            let build = first_refresh(&mut simulator, "DOLLARS", "total_elapsed_time");
            (credits(&mut simulator, "credits_used"), build)
        });
        assert!(split.0 * 4.0 < large.0, "credits: {split:?} against {large:?}");
        // It keeps what the large one is for: a quick first build.
        assert!(split.1 == large.1 && split.1 * 10.0 < small.1, "{split:?} against {small:?}");
    });
}

#[test]
fn a_backfill_reads_less_than_a_rebuild() {
    on_large_stack(|| {
        let mut simulator = Simulator::default();
        simulator.run(SALES);
        let totals = "SELECT minute, SUM(cents) AS cents FROM sales GROUP BY 1";
        let settings = "TARGET_LAG = '1 hour' WAREHOUSE = small_wh FROZEN WHERE (minute < 3600)";
        simulator.run(&format!(
            "INSERT INTO sales SELECT 2000 + SEQ4(), 100 FROM TABLE(GENERATOR(ROWCOUNT => 2000));
             CREATE TABLE old_totals AS {totals};
             CREATE DYNAMIC TABLE rebuilt {settings} AS {totals};
             CREATE DYNAMIC TABLE backfilled {settings} BACKFILL FROM old_totals AS {totals}"
        ));
        let rows =
            ["rebuilt", "backfilled"].map(|t| simulator.sorted(&format!("SELECT * FROM {t}")));
        assert_eq!(rows[0], rows[1]);
        for column in ["rows_read", "partitions_scanned", "execution_time"] {
            let [rebuilt, backfilled] =
                ["REBUILT", "BACKFILLED"].map(|t| first_refresh(&mut simulator, t, column));
            assert!(backfilled < rebuilt, "{column}: {backfilled} against {rebuilt}");
        }
    });
}

#[test]
fn a_longer_lag_under_a_steady_feed_costs_less_because_the_warehouse_sleeps() {
    on_large_stack(|| {
        let [short, middling, long] = ["1 minute", "10 minutes", "1 hour"].map(|lag| {
            let mut simulator = fed(&format!("TARGET_LAG = '{lag}' WAREHOUSE = small_wh"));
            let idle = "credits_used_compute - credits_attributed_compute_queries";
            (credits(&mut simulator, "credits_used"), credits(&mut simulator, idle))
        });
        assert!(long.0 < middling.0 && middling.0 < short.0, "{long:?} {middling:?} {short:?}");
        assert!(short.1 - long.1 > 0.7 * (short.0 - long.0), "{short:?} against {long:?}");
    });
}
