//! Incremental refresh equals recomputation, on random pipelines under random changes.
//!
//! `LAGLINE_CASES` sets how many cases run, and `LAGLINE_SEED` the seed of the first.

use lagline_tests::{
    Rows, Simulator, ask,
    generator::{Case, Dialect, DynamicTable},
    on_large_stack, setting,
};
use lagline_views::{Error, ErrorKind, RefreshAction, Request, StepThrough};

#[test]
fn incremental_equals_recomputed_with_operator_state_kept_or_dropped() {
    let (first, cases) = (setting("LAGLINE_SEED", 0), setting("LAGLINE_CASES", 200));
    let (mut wrote, mut too_large) = (0, Vec::new());
    on_large_stack(|| {
        for seed in first..first + cases {
            match check(seed) {
                Ok(refreshes) => wrote += refreshes,
                Err(TooLarge) => too_large.push(seed),
            }
        }
    });
    println!("{wrote} incremental refreshes wrote rows; too large to finish: {too_large:?}");
    assert!(too_large.len() as u64 <= cases / 2000, "too large to finish: {too_large:?}");
    assert!(cases < 100 || wrote > cases, "only {wrote} incremental refreshes wrote any rows");
}

/// State outlives a new binding that has the same plan. These changes make one, or seem to.
#[test]
fn state_never_outlives_the_plan_that_it_was_built_for() {
    const QUERIES: [&str; 4] = [
        "SELECT k, SUM(n) AS n FROM t GROUP BY k",
        "SELECT v.k, u.n FROM v JOIN u ON u.k = v.k",
        "SELECT k, twice(n) AS n, RANK() OVER (PARTITION BY k ORDER BY n) AS place FROM t",
        "SELECT k, MAX(n) AS n FROM t WHERE CURRENT_ROLE() = 'ACCOUNTADMIN' GROUP BY k",
    ];
    const CHANGES: [&str; 12] = [
        "COMMENT ON TABLE t IS 'sales'",
        "ALTER TABLE t ADD COLUMN m INT DEFAULT 7",
        "ALTER TABLE t DROP COLUMN spare",
        "ALTER TABLE t ADD PRIMARY KEY (k) RELY",
        "ALTER TABLE t SWAP WITH u",
        "ALTER TABLE t RENAME COLUMN n TO was; ALTER TABLE t RENAME COLUMN spare TO n",
        "DROP TABLE t; UNDROP TABLE t",
        "CREATE OR REPLACE VIEW v AS SELECT k + 1 AS k FROM t",
        "CREATE OR ALTER VIEW v AS SELECT k + 1 AS k FROM t",
        "CREATE OR REPLACE FUNCTION twice(n INT) RETURNS INT IMMUTABLE AS 'n * 3'",
        "ALTER DYNAMIC TABLE d SET FROZEN WHERE (k < 2)",
        "CREATE ROLE heir; GRANT ROLE heir TO ROLE ACCOUNTADMIN; GRANT SELECT ON TABLE t TO ROLE heir;
         GRANT USAGE ON WAREHOUSE compute_wh TO ROLE heir;
         GRANT USAGE ON DATABASE playground TO ROLE heir; GRANT USAGE ON SCHEMA public TO ROLE heir;
         GRANT OWNERSHIP ON DYNAMIC TABLE d TO ROLE heir COPY CURRENT GRANTS",
    ];
    for (query, change) in QUERIES.iter().flat_map(|query| CHANGES.map(|change| (query, change))) {
        let script = format!(
            "CREATE TABLE t (spare INT, k INT, n INT) CHANGE_TRACKING = TRUE;
             INSERT INTO t VALUES (9, 1, 10), (8, 2, 20);
             CREATE TABLE u CLONE t; UPDATE u SET n = -n;
             CREATE VIEW v AS SELECT k FROM t;
             CREATE FUNCTION twice(n INT) RETURNS INT IMMUTABLE AS 'n * 2';
             CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh AS {query};
             UPDATE t SET n = n + 1; ALTER DYNAMIC TABLE d REFRESH;
             {change};
             INSERT INTO t (k, n) VALUES (1, 5), (3, 30); ALTER DYNAMIC TABLE d REFRESH;
             SELECT * FROM d"
        );
        let mut twins = Twins::default();
        for statement in script.split(';') {
            let Ok(result) = twins.try_run(statement) else { panic!("{statement} is too large") };
            assert!(result.is_ok() || statement.contains("REFRESH"), "{statement}: {result:?}");
        }
        twins.latest_refreshes();
    }
}

/// Joins of joins multiply rows, and a rare case outgrows the engine's limits. It ends there.
struct TooLarge;

/// The same account twice over. One of them forgets its operators' state before each statement.
#[derive(Default)]
struct Twins {
    kept: Simulator,
    dropped: Simulator,
    seed: u64,
}

impl Twins {
    fn try_run(&mut self, sql: &str) -> Result<Result<Rows, Box<Error>>, TooLarge> {
        self.dropped.0.drop_caches();
        let result = self.kept.try_run(sql);
        if result.as_ref().is_err_and(|error| error.kind == ErrorKind::Limit) {
            return Err(TooLarge);
        }
        assert_eq!(result, self.dropped.try_run(sql), "seed {}: state shows in {sql}", self.seed);
        let work = [&self.kept, &self.dropped].map(|twin| twin.0.work_done());
        assert_eq!(work[0], work[1], "seed {}: state shows in the work of {sql}", self.seed);
        Ok(result)
    }

    fn sorted(&mut self, sql: &str) -> Result<Rows, TooLarge> {
        let mut rows = self
            .try_run(sql)?
            .unwrap_or_else(|error| panic!("seed {}: {}\nin: {sql}", self.seed, error.message));
        rows.sort();
        Ok(rows)
    }

    /// The step-through of each table's latest refresh.
    fn latest_refreshes(&mut self) -> Vec<StepThrough> {
        let [kept, dropped] = [&mut self.kept, &mut self.dropped].map(|simulator| {
            let overview = simulator.overview();
            let latest = overview
                .nodes
                .iter()
                .filter_map(|node| Some((node.id, node.dynamic.as_ref()?.data_timestamp?)));
            let steps = |(table_id, data_timestamp)| ask!(simulator, Request::Steps { table_id, data_timestamp } => Steps);
            latest.map(steps).collect::<Vec<_>>()
        });
        assert_eq!(kept, dropped, "seed {}: state shows in a trace", self.seed);
        kept
    }
}

/// Counts the incremental refreshes that wrote rows.
fn check(seed: u64) -> Result<u64, TooLarge> {
    let case = Case::generate(seed, Dialect::Snowflake);
    let mut twins = Twins { seed, ..Twins::default() };
    for statement in &case.setup {
        twins.sorted(&statement.sql)?;
    }
    let regions = case.dynamic_tables.iter().map(|table| create(&mut twins, table));
    let regions: Vec<_> = regions.collect::<Result<_, _>>()?;
    let names: Vec<_> = case.dynamic_tables.iter().map(|table| table.name.as_str()).collect();

    let mut wrote = 0;
    for round in &case.rounds {
        // A frozen region's clock is that of the refresh before, and it is still that day.
        let today = twins.sorted("SELECT CURRENT_DATE()")?[0][0].clone().unwrap();
        let at_last_refresh =
            |region: &str| region.replace("CURRENT_DATE()", &format!("'{today}'::DATE"));
        let regions: Vec<_> = regions.iter().map(|region| at_last_refresh(region)).collect();
        let frozen = |(name, region)| twins.sorted(&format!("SELECT * FROM {name} WHERE {region}"));
        let frozen: Vec<_> = names.iter().zip(&regions).map(frozen).collect::<Result<_, _>>()?;

        for change in &round.changes {
            twins.sorted(&change.sql)?;
        }
        twins.sorted(&format!("SELECT SYSTEM$WAIT({}, 'DAYS')", round.wait_days))?;
        twins.sorted(&format!("ALTER DYNAMIC TABLE {} REFRESH", names.join(", ")))?;

        for ((table, region), mut expected) in case.dynamic_tables.iter().zip(&regions).zip(frozen)
        {
            let DynamicTable { name, query, .. } = table;
            // LIMIT keeps the optimizer from pushing the region down, as a refresh does.
            let whole = format!("SELECT * FROM ({query}) LIMIT 1000000");
            expected.extend(
                twins.sorted(&format!(
                    "SELECT * FROM ({whole}) WHERE NOT COALESCE({region}, FALSE)"
                ))?,
            );
            expected.sort();
            let stored = twins.sorted(&format!("SELECT * FROM {name}"))?;
            assert_eq!(stored, expected, "seed {seed}: {name} AS {query}, frozen where {region}");
        }
        for (table, StepThrough { refresh, .. }) in
            case.dynamic_tables.iter().zip(twins.latest_refreshes())
        {
            let recomputed =
                !matches!(refresh.action, RefreshAction::Incremental | RefreshAction::NoData);
            assert!(!recomputed || table.refresh_mode == "ADAPTIVE", "seed {seed}: {refresh:?}");
            wrote += u64::from(!recomputed && refresh.inserted + refresh.deleted > 0);
        }
    }
    Ok(wrote)
}

/// Creates the table, and gives the predicate of the region that it was allowed to have.
fn create<'a>(twins: &mut Twins, table: &'a DynamicTable) -> Result<&'a str, TooLarge> {
    match twins.try_run(&table.create(true))? {
        Ok(_) => Ok(table.frozen_where.as_deref().unwrap_or("FALSE")),
        Err(error) => {
            let error = error.message;
            assert!(
                error.contains("FROZEN WHERE predicate cannot"),
                "seed {}: {error}\nin: {}",
                twins.seed,
                table.query
            );
            twins.sorted(&table.create(false))?;
            Ok("FALSE")
        }
    }
}
