//! What an account's statements read and write. Nothing here runs a statement or moves the clock.
//!
//! There are three kinds of value:
//!
//! | value | holds | lives |
//! | --- | --- | --- |
//! | [`State`] | what every session shares | until the end; a clone is a fork |
//! | [`Session`] | role, current schema, variables, parameters, the open transaction | for the user, a connection, or one run of a task |
//! | [`Effects`] | notices, work done, a wait asked for, messages, sequence draws | for one statement; applied if it succeeds |
//!
//! A function takes the least of these that it needs, so its signature says what it may touch:
//! `&Catalog`, `&State`, a [`Viewer`] (the state and one session, read-only), `&mut State`, or a
//! [`StatementContext`] (all three, for a statement that is running).
//!
//! # Layers
//!
//! Each row uses only the rows below it.
//!
//! | modules | job |
//! | --- | --- |
//! | `transaction`, `commit`, `purge`, `table_names`, `metering`, `versions`, `changes` | Writing rows, and reading past ones. |
//! | `context`, `viewer`, `effects`, `state` | The values above. |
//! | `scheduler`, `agenda`, `query_history`, `query_id`, `session`, `datum` | The parts of the state, as data. |

pub mod agenda;
pub mod changes;
pub mod commit;
pub mod context;
pub mod datum;
pub mod effects;
pub mod events;
pub mod metering;
pub mod purge;
pub mod query_history;
pub mod query_id;
pub mod scheduler;
pub mod session;
pub mod state;
pub mod table_names;
pub mod transaction;
pub mod versions;
pub mod viewer;
pub mod wait;

pub use crate::{
    context::StatementContext, effects::Effects, query_id::QueryId, session::Session, state::State,
    viewer::Viewer,
};
