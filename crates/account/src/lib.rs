//! The simulated account: names, time and policy around the query crate's rows.
//!
//! [`Engine`] is the only way in. It holds an account, which is cheap to fork, and the journal from
//! which that account can be made again.
//!
//! # The life of a refresh
//!
//! 1. `refresh::graph` orders the dynamic tables and gives each a period from its target lag.
//! 2. At a multiple of that period, `refresh::scheduler` queues a job. The slot is its data
//!    timestamp, and it starts when its inputs' jobs for the same timestamp have ended.
//! 3. `refresh::binding` finds the definition's names again, if the catalog has changed.
//! 4. `refresh::plan` compares the inputs with what the last refresh read, and picks the action.
//! 5. `refresh::work` has the query crate compute the writes, and `lagline_compute` says how
//!    long that waits and takes. Readers see the old rows until the job ends and commits.
//! 6. `refresh::history` keeps the record, for `monitoring` to report and `page` to step through.
//!
//! # Invariants
//!
//! - The same seed, statements and clock readings give the same account, however moves are sliced.
//! - A statement that fails changes nothing but the clock and the list of past statements. The
//!   exceptions are Snowflake's: a manual refresh that fails is in the history, and a statement that
//!   times out is billed.
//! - A block or procedure is not one statement but many, each of which stands or fails alone.
//! - Looking at the account changes nothing.
//!
//! ```
//! use lagline_account::Engine;
//!
//! let mut engine = Engine::new(&Default::default()).unwrap();
//! let outcomes = engine.run(
//!     "CREATE TABLE orders (cents INT);
//!      CREATE DYNAMIC TABLE revenue TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
//!        AS SELECT SUM(cents) AS cents FROM orders;
//!      INSERT INTO orders VALUES (120), (45);
//!      SELECT SYSTEM$WAIT(1, 'MINUTES');
//!      SELECT cents FROM revenue",
//!     false,
//! );
//! assert_eq!(outcomes[4].rows, Some(vec![vec![Some("165".to_owned())]]));
//! ```

mod access;
mod account;
mod assist;
mod catalog;
mod check;
mod clock;
mod ddl;
mod engine;
mod export;
mod forecast;
mod import;
mod monitoring;
mod objects;
mod page;
mod peek;
mod refresh;
mod result;
mod scope;
mod script;
mod session;
mod sort;
mod statement;
mod tasks;
mod travel;

pub use engine::Engine;
