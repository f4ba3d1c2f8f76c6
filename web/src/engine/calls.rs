//! The requests that the page makes, each paired with the type of its answer.
//!
//! [`Request`] documents what they do. No other file of the page looks inside a [`Response`].

use lagline_views::{
    CatalogEntry, CheckMode, Completions, CsvPart, CsvSource, Decoded, Export, ExportFormat,
    Freshness, Impact, ImportPlan, ImportRequest, Inventory, Job, Lanes, LanesRequest, Message,
    Millis, ObjectId, Options, Outcome, Overview, Pieces, Progress, Range, Refresh, RefreshTotals,
    Report, Request, Response, RowChoice, RowLineage, RowsRequest, Sharing, Slice, StagedFile,
    Staleness, StepThrough, TableRows, TemplateVariable, TextFile, Timeline, Tuning, TuningPlan,
    WriteRequest, WrittenSql,
};

use super::EngineError;

/// A request whose answer is a `T`.
pub struct Call<T> {
    request: Request,
    /// `None` for a response of another kind.
    unpack: fn(Response) -> Option<T>,
}

impl<T> Call<T> {
    /// Asks as of the present, whatever moment is being viewed.
    pub fn at_present(self) -> Self {
        Self { request: Request::AtPresent(Box::new(self.request)), ..self }
    }

    pub(super) fn request(&self) -> &Request {
        &self.request
    }

    pub(super) fn answer(&self, response: Response) -> Result<T, EngineError> {
        match response {
            Response::Failed(error) => Err(EngineError::Refused(error.message)),
            response => (self.unpack)(response)
                .ok_or_else(|| EngineError::Refused("The engine answered out of turn.".into())),
        }
    }
}

impl<T> Clone for Call<T> {
    fn clone(&self) -> Self {
        Self { request: self.request.clone(), unpack: self.unpack }
    }
}

impl<T> PartialEq for Call<T> {
    fn eq(&self, other: &Self) -> bool {
        self.request == other.request
    }
}

/// Pairs a request with the variant of `Response` that holds its answer.
macro_rules! call {
    ($request:expr => Done) => {
        Call { request: $request, unpack: |it| matches!(it, Response::Done).then_some(()) }
    };
    ($request:expr => $variant:ident) => {
        Call {
            request: $request,
            unpack: |it| if let Response::$variant(answer) = it { Some(answer) } else { None },
        }
    };
}

// Changing the account.

pub fn create() -> Call<()> {
    call!(Request::Create(Options::default()) => Done)
}

pub fn start_over() -> Call<()> {
    call!(Request::StartOver => Done)
}

pub fn run(script: String, keep_going: bool, max_rows: Option<u32>) -> Call<Vec<Outcome>> {
    call!(Request::Run { script, keep_going, max_rows, fix: false, typed: false } => Ran)
}

pub fn add_file(StagedFile { stage, path, base64 }: StagedFile) -> Call<()> {
    call!(Request::AddFile { stage, path, base64 } => Done)
}

pub fn begin_job(job: Job) -> Call<()> {
    call!(Request::Begin(job) => Done)
}

pub fn continue_job(max_events: Option<u32>) -> Call<Slice> {
    call!(Request::Continue { max_events } => Slice)
}

pub fn stop_job() -> Call<()> {
    call!(Request::Stop => Done)
}

pub fn branch() -> Call<()> {
    call!(Request::Branch => Done)
}

// Moving the clock.

pub fn advance_to(to: Millis, max_events: Option<u32>) -> Call<Progress> {
    call!(Request::AdvanceTo { to, max_events } => Moved)
}

pub fn next_event() -> Call<Progress> {
    call!(Request::NextEvent => Moved)
}

pub fn seek(to: Millis, max_events: Option<u32>) -> Call<Progress> {
    call!(Request::Seek { to, max_events } => Moved)
}

// Saving and exporting.

pub fn share(text: String, saved: Option<String>, with_history: bool) -> Call<Sharing> {
    call!(Request::Share { text, saved, with_history } => Sharing)
}

pub fn mask(path: &str, text: String) -> Call<String> {
    call!(Request::Mask(TextFile { path: path.into(), text }) => Masked)
}

pub fn with_waits(script: String) -> Call<String> {
    call!(Request::WithWaits { script } => Masked)
}

pub fn save_pieces() -> Call<Pieces> {
    call!(Request::SavePieces => Pieces)
}

pub fn export(format: ExportFormat) -> Call<Export> {
    call!(Request::Export(format) => Export)
}

pub fn csv(source: CsvSource, offset: u64) -> Call<CsvPart> {
    call!(Request::Csv { source, offset } => Csv)
}

// Helping to write SQL.

pub fn statement_at(script: String, cursor: u32) -> Call<Option<Range>> {
    call!(Request::StatementAt { script, cursor } => Statement)
}

pub fn variables(script: String) -> Call<Vec<TemplateVariable>> {
    call!(Request::Variables { script } => Variables)
}

pub fn complete(script: String, cursor: u32) -> Call<Completions> {
    call!(Request::Complete { script, cursor } => Completions)
}

pub fn check(script: String) -> Call<Report> {
    call!(Request::Check { script, mode: CheckMode::Editor } => Checked)
}

pub fn decode(base64: String) -> Call<Decoded> {
    call!(Request::Decode { base64 } => Decoded)
}

pub fn write_sql(request: WriteRequest) -> Call<WrittenSql> {
    call!(Request::WriteSql(request) => Sql)
}

pub fn sample(script: Option<String>) -> Call<String> {
    call!(Request::Sample { script } => Sampled)
}

pub fn plan_import(request: ImportRequest, base64: String, with_files: bool) -> Call<ImportPlan> {
    call!(Request::PlanImport { request, base64, with_files } => Import)
}

// Trying something on a fork.

pub fn peek(script: String) -> Call<Vec<Outcome>> {
    call!(Request::Peek { script } => Ran)
}

pub fn preview(script: String, changed_only: bool) -> Call<Impact> {
    call!(Request::Preview { script, changed_only } => Impact)
}

pub fn tune(plan: Option<TuningPlan>, max_events: Option<u32>) -> Call<Tuning> {
    call!(Request::Tune { plan, max_events } => Tuning)
}

pub fn left_behind() -> Call<Option<String>> {
    call!(Request::LeftBehind => LeftBehind)
}

pub fn until_fresh(query: String) -> Call<Freshness> {
    call!(Request::UntilFresh { query } => Freshness)
}

// Looking at the account.

pub fn overview() -> Call<Overview> {
    call!(Request::Overview => Overview)
}

pub fn inventory() -> Call<Inventory> {
    call!(Request::Inventory => Inventory)
}

pub fn rows(request: RowsRequest) -> Call<TableRows> {
    call!(Request::Rows(request) => Rows)
}

pub fn refreshes(table_id: ObjectId, limit: u32, hide_no_data: bool) -> Call<Vec<Refresh>> {
    call!(Request::Refreshes { table_id, limit, hide_no_data } => Refreshes)
}

pub fn totals() -> Call<Vec<RefreshTotals>> {
    call!(Request::Totals => Totals)
}

pub fn lanes(request: LanesRequest) -> Call<Lanes> {
    call!(Request::Lanes(request) => Lanes)
}

pub fn timeline(from: Millis, to: Millis, limit: u32) -> Call<Timeline> {
    call!(Request::Timeline { from, to, limit } => Timeline)
}

pub fn steps(table_id: ObjectId, data_timestamp: Millis) -> Call<StepThrough> {
    call!(Request::Steps { table_id, data_timestamp } => Steps)
}

pub fn why_stale(table: String, at: Option<Millis>) -> Call<Staleness> {
    call!(Request::WhyStale { table, at } => Staleness)
}

pub fn why_row(row: RowChoice, limit: u32) -> Call<RowLineage> {
    call!(Request::WhyRow { row, limit } => RowLineage)
}

/// The account pane's two lists share a type, so that one stays on show until the other arrives.
pub enum AccountList {
    Objects(Vec<CatalogEntry>),
    Outbox(Vec<Message>),
}

pub fn objects() -> Call<AccountList> {
    Call { request: Request::Objects, unpack: account_list }
}

pub fn outbox() -> Call<AccountList> {
    Call { request: Request::Outbox, unpack: account_list }
}

fn account_list(response: Response) -> Option<AccountList> {
    match response {
        Response::Objects(entries) => Some(AccountList::Objects(entries)),
        Response::Outbox(messages) => Some(AccountList::Outbox(messages)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use lagline_views::{Error, ErrorKind, Position, Request, Response};

    use super::{EngineError, create, mask};

    #[test]
    fn a_call_gives_its_own_answer_and_refuses_any_other() {
        assert_eq!(
            mask("a.sql", String::new()).answer(Response::Masked("{}".into())),
            Ok("{}".into())
        );
        assert_eq!(create().answer(Response::Done), Ok(()));
        assert!(matches!(
            mask("a.sql", String::new()).answer(Response::Done),
            Err(EngineError::Refused(_))
        ));
        assert!(create().answer(Response::Masked("{}".into())).is_err());
    }

    #[test]
    fn a_failed_request_gives_the_engines_message() {
        let error = Error {
            sqlstate: "22000".into(),
            missing: None,
            can_sample: false,
            kind: ErrorKind::Limit,
            code: None,
            message: "Too large.".into(),
            help: None,
            position: Position::default(),
            fixes: vec![],
        };
        let answer = mask("a.sql", String::new()).answer(Response::Failed(error));
        assert_eq!(answer, Err(EngineError::Refused("Too large.".into())));
    }

    #[test]
    fn a_call_at_the_present_keeps_the_type_of_its_answer() {
        let call = mask("a.sql", String::new()).at_present();
        assert_eq!(
            *call.request(),
            Request::AtPresent(Box::new(Request::Mask(lagline_views::TextFile {
                path: "a.sql".into(),
                text: String::new()
            })))
        );
        assert_eq!(call.answer(Response::Masked("{}".into())), Ok("{}".into()));
    }
}
