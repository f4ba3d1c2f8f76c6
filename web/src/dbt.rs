//! The dbt project that a workspace keeps.

use lagline_views::{DbtAction, DbtPlan, DbtRun, TextFile};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
/// Makes the sources, in a project that Lagline exported.
pub const SETUP: &str = "setup.sql";

macro_rules! sample {
    ($($path:literal),*) => {
        [$(($path, include_str!(concat!("../../examples/dbt/", $path)))),*]
    };
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Project {
    version: u32,
    /// Never empty.
    pub files: Vec<TextFile>,
    pub vars: String,
}

/// One model, yet to be pasted.
impl Default for Project {
    fn default() -> Self {
        Self::of(vec![TextFile { path: "my_model.sql".into(), text: String::new() }])
    }
}

impl Project {
    pub fn of(mut files: Vec<TextFile>) -> Self {
        files.sort_by_key(|file| (!file.path.starts_with("models/"), file.path.clone()));
        Self { version: VERSION, files, vars: String::new() }
    }

    pub fn sample() -> Self {
        let files = sample![
            "dbt_project.yml",
            "macros/fullness.sql",
            "models/marts/by_dbt.sql",
            "models/marts/by_snowflake.sql",
            "models/sources.yml",
            "models/staging/trips.sql",
            "seeds/routes.csv",
            "setup.sql"
        ];
        Self::of(files.map(|(path, text)| TextFile { path: path.into(), text: text.into() }).into())
    }

    pub fn read(stored: &str) -> Option<Self> {
        let project: Self = serde_json::from_str(stored).ok()?;
        (project.version == VERSION && !project.files.is_empty()).then_some(project)
    }

    /// Empty if there is nothing to keep.
    pub fn write(&self) -> String {
        serde_json::to_string(self).ok().filter(|_| !self.is_blank()).unwrap_or_default()
    }

    pub fn is_blank(&self) -> bool {
        self.files.iter().all(|file| file.text.trim().is_empty())
    }

    /// The name of its only file, if that is a model.
    pub fn lone_model(&self) -> Option<&str> {
        let [only] = &self.files[..] else { return None };
        only.path.strip_suffix(".sql")
    }

    pub fn run(&self, full_refresh: bool) -> DbtRun {
        DbtRun { files: self.files.clone(), full_refresh, vars: self.vars.clone(), target: None }
    }

    /// The script to run before `plan`, which is due while a source is missing.
    pub fn setup_for(&self, plan: &DbtPlan) -> Option<&str> {
        let setup = self.files.iter().find(|file| file.path == SETUP && self.files.len() > 1);
        setup.map(|file| file.text.trim_end()).filter(|_| !plan.missing_sources.is_empty())
    }
}

/// What a run did, such as "dbt run refreshed daily; left alone routes, trips."
pub fn summary(plan: &DbtPlan) -> String {
    const VERBS: [(DbtAction, &str); 8] = [
        (DbtAction::Create, "created"),
        (DbtAction::Replace, "replaced"),
        (DbtAction::Alter, "altered"),
        (DbtAction::Refresh, "refreshed"),
        (DbtAction::Update, "updated"),
        (DbtAction::Keep, "left alone"),
        (DbtAction::Error, "could not compile"),
        (DbtAction::Skip, "skipped"),
    ];
    let clauses = VERBS.iter().filter_map(|&(action, verb)| {
        let steps = plan.steps.iter().filter(|step| step.action == action);
        match &steps.map(|step| &*step.name).collect::<Vec<_>>()[..] {
            [] => None,
            names @ [_, _, _, _, ..] => Some(format!("{verb} {} models", names.len())),
            names => Some(format!("{verb} {}", names.join(", "))),
        }
    });
    match clauses.collect::<Vec<_>>().join("; ") {
        clauses if clauses.is_empty() => "dbt run found nothing to build.".into(),
        clauses => format!("dbt run {clauses}."),
    }
}

#[cfg(test)]
mod tests {
    use super::Project;

    #[test]
    fn a_project_of_version_1_is_read_and_written_the_same() {
        let stored = include_str!("../fixtures/dbt-v1.json").trim_end();
        let project = Project::read(stored).unwrap();
        assert_eq!((project.lone_model(), &*project.vars), (Some("daily"), "days: 7"));
        assert_eq!(project.write(), stored);
        assert_eq!(Project::read(&stored.replace(":1,", ":2,")), None);
        assert_eq!(Project::default().write(), "");
    }
}
