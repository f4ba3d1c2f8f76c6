//! The simulated account: statements, refreshes and tasks, on one simulated clock.
//!
//! [`Account`] is the way in. Behind it are the values of [`lagline_state`].
//!
//! # Layers
//!
//! Each row uses only the rows below it.
//!
//! | modules | job |
//! | --- | --- |
//! | `account`, `driver`, `forget` | Entry points. The driver moves the clock for as long as a statement waits. |
//! | `event_loop`, `tasks` | Moves the clock from event to event, and runs each task in a session of its own. |
//! | `running`, `executed`, `locks`, `script` | A statement or block under way. It says what it waits for, and never moves the clock. |
//! | `statement`, `objects`, `access` | What each statement does. |
//! | `refresh`, `lifecycle`, `queries` | Refreshes, lifecycle policies, and the queries within statements. |
//! | `scope`, `monitoring`, `stages`, `messages`, `report` | The account as a query sees it. |
//!
//! # The life of a refresh
//!
//! 1. [`lagline_catalog::graph`] orders the dynamic tables and gives each a period from its target lag.
//! 2. At a multiple of that period, `refresh::queue` queues a job. The slot is its data timestamp,
//!    and it starts when its inputs' jobs for the same timestamp have ended.
//! 3. `refresh::binding` finds the definition's names again, if the catalog has changed.
//! 4. `refresh::plan` compares the inputs with what the last refresh read, and picks the action.
//! 5. `refresh::work` has the query crate compute the writes, and `lagline_compute` says how
//!    long that waits and takes. Readers see the old rows until the job ends and commits.
//! 6. [`lagline_state::scheduler::history`] keeps the record, for `monitoring` to report and the page to step through.
//!
//! # Invariants
//!
//! - The same seed, statements and clock readings give the same account, however moves are sliced.
//! - A statement that fails changes nothing but the clock and the query history. The exceptions are
//!   Snowflake's: a refresh that fails is in the history, and a statement that times out is billed.
//! - A block or procedure is not one statement but many, each of which stands or fails alone.
//! - Binding and looking change nothing. Behind a `&` there is only a cache that nothing can observe.

mod access;
mod account;
mod driver;
mod event_loop;
mod executed;
mod forget;
mod lifecycle;
mod locks;
mod messages;
mod monitoring;
mod objects;
mod queries;
mod refresh;
mod report;
mod running;
mod scope;
mod screened;
mod script;
mod stages;
mod statement;
mod tasks;

pub use crate::{
    account::{Account, glue::GlueStorage},
    driver::{Answer, plain_wait::PlainWait},
    objects::{
        dynamic_table::{
            advice::{dead_end, missing_warehouse, tracking_turned_off},
            alter::{check_lag, thawing},
        },
        iceberg::check_keywords,
        pipe::check_pipe,
        procedure::procedures_named,
        sample::row_count,
    },
    queries::run_query,
    refresh::{binding::bind_definition, mode::settle_mode, work::trace_of},
    scope::{Scope, changes::stream_for_query},
    screened::{is_screened, screened},
    stages::{formats::format_of, stage_detail, stages_feeding},
    statement::set_up::{columns_used, create_drafted, namespace_read, was_refused},
};
