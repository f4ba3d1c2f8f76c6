//! The way out: the account as a deployment script, or as a dbt project.
//!
//! `survey` finds what each object needs and puts them in order, `script` writes statements for any
//! part of that order, and `dbt` takes the views and dynamic tables out of it as models.
//!
//! Invariant: what is not carried over as it is gets a note.

mod dbt;
mod escape;
mod inventory;
mod script;
mod survey;

use lagline_views::{Export, ExportFormat, TextFile};

pub use self::inventory::inventory;
use self::{script::Script, survey::Survey};
use crate::account::Account;

pub fn export(account: &Account, format: ExportFormat) -> Export {
    let account = &survey::lasting(account);
    let survey = Survey::of(account);
    match format {
        ExportFormat::Sql => deployment(survey),
        ExportFormat::Dbt => dbt::project(survey),
    }
}

fn deployment(survey: Survey) -> Export {
    let items: Vec<_> = survey.items.iter().collect();
    let mut script = Script::new(survey.account);
    script.create(&items);
    script.finish(&items);
    let purpose = "Deploys this pipeline to Snowflake. Run it as ACCOUNTADMIN. It replaces and \
                   drops nothing, and stops at a name that is taken within a schema.";
    let text = script.into_text(purpose, &survey.notes);
    Export { files: vec![TextFile { path: "deploy.sql".into(), text }], notes: survey.notes }
}
