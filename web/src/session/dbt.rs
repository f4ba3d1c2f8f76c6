//! "dbt run": writes what dbt would send into the script, and runs it.

use lagline_views::{DbtPlan, DbtRun};

use super::{Failure, Session};
use crate::browser::dbt as compiler;
use crate::dbt::{Project, summary};
use crate::engine::calls;
use crate::state::{Action, Activity, Banner, Tool};

impl Session {
    /// What a run would do to the account as it stands.
    pub async fn plan_dbt(&self, run: &DbtRun) -> Result<DbtPlan, String> {
        compiler::plan(run, &self.read(calls::inventory()).await?).await
    }

    /// In a workspace of its own, so that its graph stands alone.
    pub fn open_dbt_sample(&self) {
        self.open_sql("Ferries, a dbt project", "");
        self.command(async |session| {
            session.set_dbt_project(&Project::sample().write());
            session.dispatch(Action::OpenTool(Tool::Dbt));
            Ok(())
        });
    }

    /// Each run of SQL is a command of its own, so what follows one is a command that queues.
    pub fn run_dbt(&self, full_refresh: bool) {
        if self.state().activity == Activity::Running {
            return;
        }
        self.dispatch(Action::Doing(Activity::Running));
        self.command(async move |session| {
            let unreadable = || Failure::Refused("The stored dbt project cannot be read.".into());
            let project = Project::read(&session.dbt_project()).ok_or_else(unreadable)?;
            let run = project.run(full_refresh);
            // The plan must be of the account in which it will run.
            session.dispatch(Action::Dismiss);
            session.leave_the_past().await?;
            let told = session.state().banner.clone();
            let plan = session.plan_dbt(&run).await.map_err(Failure::Refused)?;
            let Some(setup) = project.setup_for(&plan) else {
                session.carry_out(plan, told);
                return Ok(());
            };
            session.write_and_run(setup);
            session.command(async move |session| {
                if session.ran_clean() {
                    let plan = session.plan_dbt(&run).await.map_err(Failure::Refused)?;
                    session.carry_out(plan, told);
                }
                Ok(())
            });
            Ok(())
        });
    }

    /// `told` is what was said on leaving the past. Its offer to undo that must outlast the run.
    fn carry_out(&self, plan: DbtPlan, told: Option<Banner>) {
        let is_sent = !plan.script.is_empty();
        if is_sent {
            self.write_and_run(&plan.script);
        }
        self.command(async move |session| {
            let has_failed = is_sent && !session.ran_clean();
            let sentence = match plan.findings.iter().find(|finding| finding.is_error) {
                Some(it) => {
                    Banner::Trouble(format!("dbt: {}, line {}: {}", it.file, it.line, it.message))
                }
                None => match told {
                    Some(told @ Banner::Replaced(_)) => told,
                    _ if has_failed => return Ok(()),
                    _ => Banner::Done(summary(&plan)),
                },
            };
            session.dispatch(Action::Tell(sentence));
            Ok(())
        });
    }

    fn ran_clean(&self) -> bool {
        self.state().run.as_ref().is_some_and(|run| run.failures() == 0)
    }
}
