//! Puts the visitor's files on a stage, or makes tables of them. They go into the journal,
//! and never leave the tab.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use lagline_display::format;
use lagline_views::{Decoded, ImportPlan, ImportRequest, MAX_IMPORT_BYTES, StagedFile};
use web_sys::File;

use super::{CommandResult, Failure, Session};
use crate::browser::files;
use crate::engine::{EngineError, calls};
use crate::saved;
use crate::state::{Action, Activity, Banner, Tab, Tool};

const SCRIPTS: &[&str] = &[".sql", ".ddl", ".ipynb"];
/// These hold an article or a table, and only what is in them says which.
const TEXTS: &[&str] = &[".md", ".markdown", ".mdx", ".txt"];
const LONGEST_ARTICLE: f64 = 4e6;

impl Session {
    pub fn add_files(&self, stage: String, files: Vec<File>) {
        self.command(async move |session| {
            session.dispatch(Action::Doing(Activity::Running));
            session.dispatch(Action::Dismiss);
            for file in &files {
                let base64 = STANDARD.encode(read(file, MAX_IMPORT_BYTES).await?);
                session
                    .add_file(StagedFile { stage: stage.clone(), path: file.name(), base64 })
                    .await?;
                session.checkpoint().await?;
                session.show_overview().await?;
            }
            // A warning matters more, and so does the way back to a discarded future.
            if !matches!(session.state().banner, Some(Banner::Trouble(_) | Banner::Replaced(_))) {
                let added = format::count(files.len() as u64, "file");
                let sentence = format!("Added {added} to @{stage}. Load with COPY INTO.");
                session.tell(sentence);
            }
            Ok(())
        });
    }

    async fn add_file(&self, file: StagedFile) -> CommandResult {
        self.leave_the_past().await?;
        self.engine().ask(calls::add_file(file)).await?;
        self.0.draft.borrow_mut().example = None;
        Ok(())
    }

    /// Sends each file that was dropped or chosen to where its kind belongs.
    pub fn take_files(&self, files: Vec<File>) {
        let (workspaces, files): (Vec<_>, Vec<_>) = files
            .into_iter()
            .partition(|it| saved::is_workspace_file(&it.name().to_ascii_lowercase()));
        workspaces.into_iter().for_each(|file| self.import_workspace(file));
        if !files.iter().any(|file| has_ending(file, SCRIPTS) || may_be_article(file)) {
            return self.ask_about_data(files);
        }
        self.command(async move |session| {
            let (mut scripts, mut data) = (vec![], vec![]);
            for file in files {
                if has_ending(&file, SCRIPTS) {
                    scripts.push((file.name(), session.decode_file(&file).await?));
                } else if may_be_article(&file)
                    && let Ok(decoded) = session.decode_file(&file).await
                    && decoded.has_sql
                {
                    scripts.push((file.name(), decoded));
                } else {
                    data.push(file);
                }
            }
            session.ask_about_data(data);
            session.add_scripts(scripts);
            Ok(())
        });
    }

    fn ask_about_data(&self, files: Vec<File>) {
        match (files.is_empty(), &self.state().tool) {
            (false, _) => self.dispatch(Action::OpenTool(Tool::AddData(files))),
            (true, Some(Tool::AddData(_))) => self.dispatch(Action::CloseTool),
            (true, _) => {}
        }
    }

    async fn decode_file(&self, file: &File) -> CommandResult<Decoded> {
        let base64 = STANDARD.encode(read(file, MAX_IMPORT_BYTES).await?);
        let refuse = |why| Failure::Refused(format!("{} was not added. {why}", file.name()));
        match self.engine().ask(calls::decode(base64)).await {
            Ok(decoded) if decoded.text.trim().is_empty() => Err(refuse("It has no SQL.".into())),
            Ok(decoded) => Ok(decoded),
            Err(EngineError::Refused(why)) => Err(refuse(why)),
            Err(EngineError::Ended) => Err(Failure::Ended),
        }
    }

    pub async fn preview_import(
        &self,
        file: &File,
        request: &ImportRequest,
    ) -> Result<ImportPlan, String> {
        self.plan_import(file, request, false).await.map_err(|failure| match failure {
            Failure::Refused(message) => message,
            _ => {
                self.recover_soon();
                "The engine was restarted before it had read the file.".into()
            }
        })
    }

    /// Loads the file that the dialog shows, unless something stands in the way, which the dialog
    /// then shows too. `leave` moves the dialog on, and is false if it has been closed meanwhile.
    pub fn import(
        &self,
        file: File,
        request: ImportRequest,
        leave: impl FnOnce(&Session) -> bool + 'static,
    ) {
        self.command(async move |session| {
            session.dispatch(Action::Doing(Activity::Running));
            let plan = session.plan_import(&file, &request, true).await?;
            let tool = session.state().tool.clone();
            let is_shown =
                matches!(tool, Some(Tool::AddData(files)) if files.first() == Some(&file));
            if plan.problem.is_some()
                || plan.open_question().is_some()
                || !is_shown
                || !leave(session)
            {
                return Ok(());
            }
            session.dispatch(Action::Dismiss);
            // The question about the future takes the dialog's place, so later files wait for it.
            let state = session.state();
            let waiting = state.tool.clone().filter(|tool| {
                state.clock.present.is_some()
                    && matches!(tool, Tool::AddData(files) if files.first() != Some(&file))
            });
            session.leave_the_past().await?;
            if let Some(tool) = waiting {
                session.dispatch(Action::OpenTool(tool));
            }
            for file in plan.files {
                session.add_file(file).await?;
            }
            session.write_and_run(&plan.sql);
            session.select_when_made(plan.table, session.state().banner.clone());
            Ok(())
        });
    }

    /// Its turn comes after that of the SQL that makes the table. That run dismisses what was
    /// `told` of the future on leaving the past, so it is told again.
    fn select_when_made(&self, table: String, told: Option<Banner>) {
        self.command(async move |session| {
            if let Some(banner) = told.filter(|_| session.state().banner.is_none()) {
                session.dispatch(Action::Tell(banner));
            }
            let graph = session.state().graph.clone();
            let is_it = |name: &str| table == name || table.ends_with(&format!(".{name}"));
            if let Some(node) = graph.nodes.iter().rfind(|node| is_it(&node.name)) {
                session.dispatch(Action::Select(node.id));
                session.dispatch(Action::ShowTab(Tab::Rows));
            }
            Ok(())
        });
    }

    async fn plan_import(
        &self,
        file: &File,
        request: &ImportRequest,
        with_files: bool,
    ) -> CommandResult<ImportPlan> {
        let base64 = STANDARD.encode(read(file, request.max_bytes()).await?);
        Ok(self.engine().ask(calls::plan_import(request.clone(), base64, with_files)).await?)
    }
}

fn has_ending(file: &File, endings: &[&str]) -> bool {
    let name = file.name().to_ascii_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}

fn may_be_article(file: &File) -> bool {
    has_ending(file, TEXTS) && file.size() <= LONGEST_ARTICLE
}

/// The limit is the engine's too, but here it is met before the file is in memory.
async fn read(file: &File, limit: u64) -> CommandResult<Vec<u8>> {
    let refuse = |why| Failure::Refused(format!("{} was not added: {why}.", file.name()));
    if file.size() > limit as f64 {
        return Err(refuse(format!("a data file is limited to {} MB", limit / 1_000_000)));
    }
    files::bytes(file).await.ok_or_else(|| refuse("it could not be read".into()))
}
