//! Random pipelines under random DML, DDL, failures, suspensions and waits.
//!
//! The oracle is a model in plain Rust: the base rows and definitions at every moment. Evaluating a
//! table from the base rows of one moment, through all its inputs, also shows that its refresh read
//! them at one data timestamp. `LAGLINE_SIMULATIONS` sets how many seeds run.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use lagline_tests::{Simulator, setting};
use lagline_views::{ErrorKind, Millis, NodeState, Request, Response};

const BASES: usize = 3;
/// Relations are numbered: the base tables first, then the dynamic tables.
const RELATIONS: usize = 9;
const EVENTS: usize = 50;
/// A value of `v` on which [`Shape::Fragile`] divides by zero.
const POISON: i64 = -1;
/// The last dynamic table freezes the rows whose `k` is below this.
const FROZEN_BELOW: i64 = 2;
const MINUTE: Millis = 60_000;

/// Every relation has the columns `k` and `v`.
type Rows = Vec<(i64, i64)>;

#[derive(Debug, Clone, Copy)]
enum Shape {
    Filter(usize),
    Fragile(usize),
    Sum(usize),
    Join(usize, usize),
    Union(usize, usize),
    /// It needs a FULL refresh.
    Except(usize, usize),
}

impl Shape {
    fn random(rng: &mut Rng, own: usize) -> Self {
        let (a, b) = (rng.usize(own.saturating_sub(4)..own), rng.usize(..own));
        match rng.u8(..11) {
            0 | 1 => Self::Filter(a),
            2 | 3 => Self::Fragile(rng.usize(..BASES)),
            4 | 5 => Self::Sum(a),
            6 | 7 => Self::Join(a, b),
            8 | 9 => Self::Union(a, b),
            _ => Self::Except(a, b),
        }
    }

    fn sql(self) -> String {
        match self {
            Self::Filter(a) => format!("SELECT k, v FROM r{a} WHERE v % 3 <> 0"),
            Self::Fragile(a) => format!("SELECT k, v FROM r{a} WHERE 1 / (v + 1) > 0"),
            Self::Sum(a) => format!("SELECT k, SUM(v) AS v FROM r{a} GROUP BY k"),
            Self::Join(a, b) => {
                format!(
                    "SELECT DISTINCT a.k, (a.v + b.v) % 7 AS v FROM r{a} a JOIN r{b} b USING (k)"
                )
            }
            Self::Union(a, b) => format!("SELECT k, v FROM r{a} UNION ALL SELECT k, v FROM r{b}"),
            Self::Except(a, b) => format!("SELECT k, v FROM r{a} EXCEPT SELECT k, v FROM r{b}"),
        }
    }
}

/// What is true from one moment on.
#[derive(Debug, Clone, Default)]
struct World {
    bases: [Rows; BASES],
    shapes: BTreeMap<usize, Shape>,
}

impl World {
    fn rows(&self, relation: usize) -> Rows {
        self.bases.get(relation).cloned().unwrap_or_else(|| self.evaluate(self.shapes[&relation]))
    }

    fn evaluate(&self, shape: Shape) -> Rows {
        let mut rows: Rows = match shape {
            Shape::Filter(a) => self.rows(a).into_iter().filter(|(_, v)| v % 3 != 0).collect(),
            Shape::Fragile(a) => self.rows(a),
            Shape::Sum(a) => {
                let mut sums = BTreeMap::new();
                self.rows(a).into_iter().for_each(|(k, v)| *sums.entry(k).or_default() += v);
                sums.into_iter().collect()
            }
            Shape::Join(a, b) => {
                let right = self.rows(b);
                let matches = |(k, v): (i64, i64)| {
                    right.iter().filter(move |r| r.0 == k).map(move |r| (k, (v + r.1) % 7))
                };
                self.rows(a).into_iter().flat_map(matches).collect()
            }
            Shape::Union(a, b) => [self.rows(a), self.rows(b)].concat(),
            Shape::Except(a, b) => {
                let right = self.rows(b);
                self.rows(a).into_iter().filter(|row| !right.contains(row)).collect()
            }
        };
        rows.sort_unstable();
        if matches!(shape, Shape::Join(..) | Shape::Except(..)) {
            rows.dedup();
        }
        rows
    }
}

struct Simulation {
    rng: Rng,
    simulator: Simulator,
    /// Moves the clock in small slices and forgets operator state, neither of which may show.
    is_choppy: bool,
    world: World,
    past: Vec<(Millis, World)>,
    /// For each table, when it was last created and with what shape. Its first data timestamp is
    /// earlier than that, while the name still meant the table that it replaced.
    born: BTreeMap<usize, (Millis, Shape)>,
    frozen: Rows,
    /// When something last gave a table an excuse to be late.
    troubled: Millis,
    /// Refreshes are slow enough to miss their slots.
    is_slow: bool,
    log: Vec<String>,
}

impl Simulation {
    fn run(seed: u64, is_choppy: bool) -> Self {
        let mut this = Self {
            rng: Rng::with_seed(seed),
            simulator: Simulator::default(),
            is_choppy,
            world: World::default(),
            past: vec![],
            born: BTreeMap::new(),
            frozen: vec![],
            troubled: 0,
            is_slow: seed % 4 == 3,
            log: vec![format!("-- seed {seed}")],
        };
        if this.is_slow {
            this.execute("ALTER ACCOUNT SET LAGLINE_DATA_SCALE = 20000000".into());
        }
        (0..BASES).for_each(|base| this.replace_base(base));
        for table in BASES..RELATIONS {
            assert!(this.define(table, "OR REPLACE"), "{}", this.log.join(";\n"));
        }
        for _ in 0..EVENTS {
            this.event();
            this.check();
        }
        this
    }

    /// Whether it succeeded. Snowflake's refusals are part of the game; other errors are not.
    fn execute(&mut self, sql: String) -> bool {
        let error = self.simulator.try_run(&sql).err();
        self.log.push(sql);
        let is_fair = error.as_ref().is_none_or(|error| error.kind == ErrorKind::Rejected);
        assert!(is_fair, "{error:?}\n{}", self.log.join(";\n"));
        error.is_none()
    }

    fn select(&mut self, relation: usize) -> Rows {
        let rows = self.simulator.run(&format!("SELECT k, v FROM r{relation} ORDER BY k, v"));
        let number = |cell: &Option<String>| cell.as_ref().unwrap().parse().unwrap();
        rows.iter().map(|row| (number(&row[0]), number(&row[1]))).collect()
    }

    fn fresh_rows(&mut self) -> (Rows, String) {
        let rows: Rows =
            (0..self.rng.u8(1..5)).map(|_| (self.rng.i64(0..5), self.rng.i64(0..9))).collect();
        let values: Vec<_> = rows.iter().map(|(k, v)| format!("({k}, {v})")).collect();
        (rows, format!("VALUES {}", values.join(", ")))
    }

    fn replace_base(&mut self, base: usize) {
        let (rows, values) = self.fresh_rows();
        self.change(
            base,
            format!("CREATE OR REPLACE TABLE r{base} (k INT, v INT) AS SELECT * FROM {values}"),
            |old| *old = rows,
        );
    }

    fn change(&mut self, base: usize, sql: String, edit: impl FnOnce(&mut Rows)) {
        // It takes effect in its first millisecond, however long it then keeps its warehouse.
        let since = self.simulator.overview().now + 1;
        assert!(self.execute(sql), "{}", self.log.join(";\n"));
        edit(&mut self.world.bases[base]);
        self.past.push((since, self.world.clone()));
    }

    /// Lags grow with a table's number, so that none is shorter than an input's.
    fn lag(&mut self, table: usize) -> String {
        if self.rng.u8(..3) == 0 {
            "DOWNSTREAM".into()
        } else {
            format!("'{} minutes'", table - BASES + 1)
        }
    }

    fn define(&mut self, table: usize, how: &str) -> bool {
        let is_frozen = table == RELATIONS - 1;
        let shape = if is_frozen {
            Shape::Union(table - 1, 0)
        } else {
            Shape::random(&mut self.rng, table)
        };
        let (lag, frozen) = (self.lag(table), format!("FROZEN WHERE (k < {FROZEN_BELOW})"));
        let is_done = self.execute(format!(
            "CREATE {how} DYNAMIC TABLE r{table} (k INT, v INT) TARGET_LAG = {lag} WAREHOUSE = \
             compute_wh {} AS {}",
            if is_frozen { &frozen } else { "" },
            shape.sql()
        ));
        if is_done {
            self.world.shapes.insert(table, shape);
            self.troubled = self.simulator.overview().now;
            self.past.push((self.troubled, self.world.clone()));
            if how == "OR REPLACE" {
                self.born.insert(table, (self.troubled, shape));
                if is_frozen {
                    self.frozen =
                        self.select(table).into_iter().filter(|&(k, _)| k < FROZEN_BELOW).collect();
                }
            }
        }
        is_done
    }

    fn wait(&mut self, length: Millis) {
        let mut now = self.simulator.overview().now;
        let to = now + length;
        self.log.push(format!("-- the clock moves by {length} ms"));
        while now < to {
            let request = match self.is_choppy {
                true => Request::AdvanceTo { to: to.min(now + 31_007), max_events: Some(2) },
                false => Request::AdvanceTo { to, max_events: None },
            };
            let Response::Moved(progress) = self.simulator.0.handle(request) else {
                panic!("the clock is stuck")
            };
            now = progress.now;
        }
    }

    /// Stops just before a slot or just after one, so that the next statement meets its refreshes.
    fn wait_for_slot(&mut self) {
        let length = 48_000 - self.simulator.overview().now % 48_000 + self.rng.i64(-300..900);
        self.wait(length);
    }

    fn event(&mut self) {
        if self.is_choppy {
            self.simulator.0.drop_caches();
        }
        let (base, table, key) =
            (self.rng.usize(..BASES), self.rng.usize(BASES..RELATIONS), self.rng.i64(0..5));
        let (rows, values) = self.fresh_rows();
        match self.rng.u8(..32) {
            0..=3 => self.change(base, format!("INSERT INTO r{base} (k, v) {values}"), |old| {
                old.extend(rows)
            }),
            4 => {
                self.change(base, format!("INSERT OVERWRITE INTO r{base} (k, v) {values}"), |old| {
                    *old = rows
                })
            }
            5 | 6 => self.change(base, format!("DELETE FROM r{base} WHERE k = {key}"), |old| {
                old.retain(|row| row.0 != key)
            }),
            7 | 8 => {
                self.change(base, format!("UPDATE r{base} SET v = v + 1 WHERE k = {key}"), |old| {
                    old.iter_mut().filter(|row| row.0 == key).for_each(|row| row.1 += 1);
                })
            }
            9 => self.change(
                base,
                format!("INSERT INTO r{base} (k, v) VALUES ({key}, {POISON})"),
                |old| old.push((key, POISON)),
            ),
            10 | 11 => self.repair(),
            12 => self.replace_base(base),
            13 => _ = self.execute(format!("ALTER TABLE r{base} ADD COLUMN extra{key} INT")),
            14 => _ = self.define(table, "OR REPLACE"),
            15 => _ = self.define(table, "OR ALTER"),
            16 => _ = self.execute(format!("ALTER DYNAMIC TABLE r{table} SUSPEND")),
            17 => {
                let lag = self.lag(table);
                self.execute(format!("ALTER DYNAMIC TABLE r{table} SET TARGET_LAG = {lag}"));
                self.troubled = self.simulator.overview().now;
            }
            18 => {
                self.wait_for_slot();
                self.execute(format!("DROP DYNAMIC TABLE r{table}"));
                self.wait(key * MINUTE / 2);
                self.execute(format!("UNDROP DYNAMIC TABLE r{table}"));
                self.troubled = self.simulator.overview().now;
            }
            19 => {
                self.execute(format!("BEGIN; DELETE FROM r{base}"));
                self.wait(2 * MINUTE);
                self.execute("ROLLBACK".into());
            }
            20..=22 => _ = self.execute(format!("ALTER DYNAMIC TABLE r{table} REFRESH")),
            23..=26 => self.wait_for_slot(),
            _ => self.wait(key * 4 * MINUTE + 1),
        }
    }

    fn repair(&mut self) {
        for base in 0..BASES {
            self.change(base, format!("DELETE FROM r{base} WHERE v = {POISON}"), |old| {
                old.retain(|row| row.1 != POISON)
            });
        }
        for table in BASES..RELATIONS {
            self.execute(format!("ALTER DYNAMIC TABLE r{table} RESUME"));
        }
    }

    fn check(&mut self) {
        for table in BASES..RELATIONS {
            // Read first: a query sees the moment at which it starts.
            let overview = self.simulator.overview();
            let stored = self.select(table);
            let node = overview.nodes.iter().find(|node| node.name == format!("r{table}")).unwrap();
            let dynamic = node.dynamic.as_ref().unwrap();
            let time = dynamic.data_timestamp.unwrap();

            let world = &self.past.iter().rfind(|(since, _)| *since <= time).unwrap().1;
            let (born, first_shape) = self.born[&table];
            let mut expected =
                world.evaluate(if time < born { first_shape } else { world.shapes[&table] });
            if dynamic.frozen_where.is_some() {
                expected.retain(|&(k, _)| k >= FROZEN_BELOW);
                expected.splice(..0, self.frozen.iter().copied());
            }
            assert_eq!(stored, expected, "r{table} as of {time} after\n{}", self.log.join(";\n"));

            let is_poisoned = self.world.bases.iter().flatten().any(|row| row.1 == POISON);
            let is_stopped = matches!(
                dynamic.state,
                NodeState::Suspended | NodeState::Failed | NodeState::UpstreamFailed
            );
            if is_poisoned || is_stopped {
                self.troubled = overview.now;
            }
            let calm = overview.now - self.troubled;
            if let Some(target) =
                dynamic.effective_lag.filter(|&target| calm > target && !self.is_slow)
            {
                assert!(
                    overview.now - time <= target,
                    "r{table} is late after\n{}",
                    self.log.join(";\n")
                );
            }
        }
    }

    fn history(&mut self) -> lagline_tests::Rows {
        self.simulator.run("SELECT * FROM snowflake.account_usage.dynamic_table_refresh_history")
    }
}

#[test]
fn tables_equal_their_queries_and_one_seed_gives_one_history() {
    let seeds = setting("LAGLINE_SIMULATIONS", 16);
    let mut seen = BTreeSet::new();
    for seed in 0..seeds {
        let history = Simulation::run(seed, false).history();
        assert!(history == Simulation::run(seed, true).history(), "seed {seed} has two histories");
        let failures = history.iter().filter_map(|row| row[5].as_ref());
        assert_eq!(
            failures.filter(|message| message.contains("Internal error")).count(),
            0,
            "seed {seed}"
        );
        seen.extend(
            history.into_iter().flat_map(|row| [row[3].clone(), row[14].clone()]).flatten(),
        );
    }
    for expected in [
        "FAILED",
        "UPSTREAM_FAILED",
        "SKIPPED",
        "CANCELLED",
        "NO_DATA",
        "INCREMENTAL",
        "FULL",
        "REINITIALIZE",
    ] {
        assert!(seen.contains(expected), "no refresh was {expected}");
    }
}
