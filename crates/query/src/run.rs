//! One run of a plan: what it reads, and the work and memory it is allowed.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

use lagline_diagnostic::{Diagnostic, Limits, Result, WorkBudget, units};
use lagline_functions::{Context, work::copying};
use lagline_storage::Snapshot;
use lagline_value::{Value, row_bytes};

use crate::{
    Runtime, Source, Trace, Work,
    cost::Meter,
    operators::{Change, Memo, Witness},
    plan::{Expr, Op},
    trace::Recorder,
};

pub struct Run<'a> {
    pub runtime: &'a dyn Runtime,
    pub sources: &'a [Source],
    pub snapshots: &'a [Snapshot],
    context: &'a Context,
    frozen_context: &'a Context,
    /// For a run on changes, the snapshots and the clock that they count from.
    pub previous: Option<(&'a [Snapshot], &'a Context)>,
    limits: Limits,
    /// What Snowflake would do. The two counts below are what our operators did.
    pub meter: Meter,
    rows_read: Cell<u64>,
    rows_processed: Cell<u64>,
    held_bytes: Cell<u64>,
    state_bytes: Cell<i64>,
    /// Every refresh has one, even if it is not to record anything.
    recorder: Option<RefCell<Recorder>>,
    is_recording: bool,
    /// Keeps every operator's output, for a run that traces rows back to their sources.
    pub witness: Option<Witness>,
    pub memo: Memo,
    /// The rows that each SEQ4 and seeded RANDOM has served, by the address of its expression.
    counters: RefCell<BTreeMap<*const Expr, u64>>,
}

/// What an expression or an operator sees besides its row.
#[derive(Clone, Copy)]
pub struct Env<'a> {
    pub run: &'a Run<'a>,
    pub context: &'a Context,
    pub parameters: &'a [Value],
    /// The value of the stage before, in a long chain of operators.
    pub previous_stage: &'a Value,
    /// The last round of the enclosing recursive CTE.
    pub working_table: &'a [Change],
}

impl<'a> Run<'a> {
    pub fn new(runtime: &'a dyn Runtime, sources: &'a [Source], snapshots: &'a [Snapshot]) -> Self {
        Self {
            runtime,
            sources,
            snapshots,
            context: runtime.context(),
            frozen_context: runtime.context(),
            previous: None,
            limits: runtime.limits(),
            meter: Meter::default(),
            rows_read: Cell::default(),
            rows_processed: Cell::default(),
            held_bytes: Cell::default(),
            state_bytes: Cell::default(),
            recorder: None,
            is_recording: false,
            witness: None,
            memo: Memo::default(),
            counters: RefCell::default(),
        }
    }

    pub fn at(self, context: &'a Context) -> Self {
        Self { context, ..self }
    }

    pub fn frozen_at(self, frozen_context: &'a Context) -> Self {
        Self { frozen_context, ..self }
    }

    pub fn since(self, snapshots: &'a [Snapshot], context: &'a Context) -> Self {
        Self { previous: Some((snapshots, context)), ..self }
    }

    pub fn traceable(self, is_recording: bool) -> Self {
        Self { recorder: Some(RefCell::default()), is_recording, ..self }
    }

    pub fn witnessed(self) -> Self {
        Self { witness: Some(Witness::default()), ..self }
    }

    pub fn env(&self) -> Env<'_> {
        Env {
            run: self,
            context: self.context,
            parameters: &[],
            previous_stage: &Value::Null,
            working_table: &[],
        }
    }

    pub fn context(&self) -> &Context {
        self.context
    }

    /// The clock as a frozen region's predicate reads it.
    pub fn frozen_context(&self) -> &Context {
        self.frozen_context
    }

    pub fn snapshot(&self, source: usize) -> &Snapshot {
        &self.snapshots[source]
    }

    /// The cost of this run, had it failed.
    pub fn work_of_failure(&self) -> Work {
        Work::of_failure(self.snapshots, self.previous.map(|(before, _)| before))
    }

    /// Counts rows that an operator took from a source or from its own state.
    pub fn count_read(&self, rows: usize) {
        self.rows_read.update(|read| read + rows as u64);
    }

    #[inline]
    pub fn budget(&self) -> &WorkBudget {
        &self.context.budget
    }

    /// Counts a row that an operator streams out. A projection has paid for its values by holding them.
    #[inline]
    pub fn count_given(&self, op: &Op, row: &[Value]) -> Result<()> {
        let copied = || row.iter().map(|value| units::NODE + copying(value)).sum::<u64>();
        match op {
            Op::Aggregate(_) | Op::Window(_) | Op::AsOf(_) => {
                self.budget().charge(units::ARRANGED_ROW + copied());
            }
            Op::Join(_) | Op::Lateral(_) | Op::Flatten(_) | Op::Identify => {
                self.budget().charge(copied());
            }
            _ => {}
        }
        self.count_processed(1)
    }

    /// Counts an operator's effort towards the limits on rows and on work.
    #[inline]
    pub fn count_processed(&self, rows: usize) -> Result<()> {
        self.rows_processed.update(|processed| processed + rows as u64);
        self.check_rows(self.rows_processed.get())?;
        self.budget().spend(rows as u64 * units::ROW)
    }

    #[inline]
    pub fn check_rows(&self, rows: u64) -> Result<()> {
        if rows > self.limits.rows { Err(self.too_many_rows()) } else { Ok(()) }
    }

    #[cold]
    fn too_many_rows(&self) -> Diagnostic {
        let limit = self.limits.rows;
        Diagnostic::limit(format!(
            "This would process more than {limit} rows, the limit for one statement."
        ))
        .help("Look for a join that lacks its condition, or a recursion that never ends, as over rows \
             whose parents form a cycle.")
    }

    /// Counts a row as held until the run ends.
    pub fn hold(&self, row: &[Value]) -> Result<()> {
        self.hold_bytes(row_bytes(row))
    }

    #[inline]
    pub fn hold_bytes(&self, bytes: u64) -> Result<()> {
        self.held_bytes.set(self.held_bytes.get() + bytes);
        let total = self.held_bytes.get().saturating_add_signed(self.state_bytes.get());
        if total > self.limits.memory_bytes { Err(too_much_memory()) } else { Ok(()) }
    }

    /// Counts memory that operators' state took on, or with a negative number gave up.
    #[inline]
    pub fn grow_state(&self, bytes: i64) -> Result<()> {
        self.state_bytes.set(self.state_bytes.get() + bytes);
        self.hold_bytes(0)
    }

    pub fn state_bytes(&self) -> u64 {
        self.state_bytes.get().max(0).cast_unsigned()
    }

    /// Counts a row for `expr`, and gives the number of rows before it.
    pub fn next_count(&self, expr: &Expr) -> u64 {
        let mut counters = self.counters.borrow_mut();
        let next = counters.entry(std::ptr::from_ref(expr)).or_default();
        *next += 1;
        *next - 1
    }

    pub fn take_trace(&self) -> Trace {
        let steps = self.recorder.as_ref().map(|recorder| recorder.take().finish());
        Trace {
            steps: steps.unwrap_or_default(),
            rows_read: self.rows_read.get(),
            rows_processed: self.rows_processed.get(),
        }
    }

    pub(crate) fn trace(&self, record: impl FnOnce(&mut Recorder)) {
        let recorder = self.recorder.as_ref().filter(|_| self.is_recording);
        // Borrowed already while a subquery runs, whose operators are not steps of their own.
        if let Some(mut recorder) = recorder.and_then(|it| it.try_borrow_mut().ok()) {
            record(&mut recorder);
        }
    }

    #[inline]
    pub fn is_traced(&self) -> bool {
        self.is_recording && self.is_traceable()
    }

    /// Whether this run, or the same one done again, may be traced. The two must do the same work.
    pub fn is_traceable(&self) -> bool {
        self.recorder.as_ref().is_some_and(|recorder| recorder.try_borrow().is_ok())
    }

    pub fn untraced<T>(&self, body: impl FnOnce() -> T) -> T {
        let _paused = self.recorder.as_ref().and_then(|recorder| recorder.try_borrow_mut().ok());
        body()
    }
}

#[cold]
fn too_much_memory() -> Diagnostic {
    Diagnostic::limit("This would hold more rows than the memory limit allows.")
        .help("Look for a join that lacks its condition, or work on fewer rows.")
}

/// Memory that counts against the run's limit until this is dropped.
pub struct Held<'a> {
    run: &'a Run<'a>,
    bytes: u64,
}

impl<'a> Held<'a> {
    pub fn new(env: &Env<'a>) -> Self {
        Self { run: env.run, bytes: 0 }
    }

    /// Filling the memory counts as work.
    #[inline]
    pub fn add(&mut self, bytes: u64) -> Result<()> {
        self.run.budget().charge(bytes / 2);
        self.add_made(bytes)
    }

    /// For a value whose making has been paid for.
    #[inline]
    pub fn add_made(&mut self, bytes: u64) -> Result<()> {
        self.bytes += bytes;
        self.run.hold_bytes(bytes)
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.run.held_bytes.set(self.run.held_bytes.get() - self.bytes);
    }
}

/// A runtime for expressions that read no table and no sequence.
pub struct Detached<'a>(&'a Context);

impl<'a> Detached<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self(context)
    }

    pub fn with_env<T>(&self, body: impl FnOnce(&Env) -> T) -> T {
        body(&Run::new(self, &[], &[]).env())
    }
}

impl Runtime for Detached<'_> {
    fn context(&self) -> &Context {
        self.0
    }

    fn limits(&self) -> Limits {
        Limits::default()
    }

    fn next_value(&self, _: u64) -> Result<Value> {
        Err(Diagnostic::internal("a sequence was read outside a statement"))
    }
}
