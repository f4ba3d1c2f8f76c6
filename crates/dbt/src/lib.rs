//! Turns a dbt project into the statements that dbt-snowflake would send to an account.
//!
//! # The life of a run
//!
//! 1. `layout` sorts the files into models, seeds and macros, and `project` reads them and their YAML.
//! 2. `graph` renders each model once to learn its config and its refs, and orders the models.
//! 3. `run` renders each again, now that every name is known, and has `materialize` compare it with
//!    what the account holds.
//!
//! Invariants: nothing here runs SQL or reads a file. Whatever is not supported gets a finding with
//! its file and line. A model with an error stops only itself and those that read it.

mod config;
mod finding;
mod graph;
mod jinja;
mod layout;
mod materialize;
mod name;
mod project;
mod run;
mod yaml;

use lagline_views::{DbtPlan, DbtRun, Inventory};

pub use self::layout::{LARGEST_PROJECT, is_wanted};
use self::{finding::Findings, graph::Graph, project::Project};

pub fn plan(run: &DbtRun, inventory: &Inventory) -> DbtPlan {
    let findings = Findings::default();
    let planned = Project::read(run, inventory, &findings).and_then(|project| {
        let graph = Graph::of(&project, inventory, &findings)?;
        run::plan(&project, &graph, inventory, &findings)
    });
    let plan = planned.map_err(|error| findings.add(error)).unwrap_or_default();
    DbtPlan { findings: findings.into_vec(), ..plan }
}
