//! One run through the scripts on a fork, within a budget of work.

use std::collections::{BTreeMap, BTreeSet};

use lagline_account::{Account, Answer};
use lagline_catalog::{ObjectId, SessionId};
use lagline_diagnostic::{Kind, Limits, Result};
use lagline_syntax::{
    Document, Parsed,
    ast::{Definition, Script, Statement},
    names_a_stage,
};
use lagline_views::CheckMode;

use crate::check::{
    changes::Change,
    editor::{names_changed, shapes_the_catalog},
    keys::Keys,
    step::{Found, Step},
    surroundings::{Guesses, StandIn},
};

/// The notices of an ordinary run that are findings as they stand.
const NOTICES: &[&str] = &["auto_chose_full", "not_portable"];
/// However much has been spent, a statement may see this many refreshes or task runs.
const LEAST_EVENTS: u64 = 50;

struct CheckBudget {
    statements: usize,
    bytes: usize,
    /// For each statement or refresh.
    rows: u64,
    /// For each statement.
    work: u64,
    /// Refreshes and task runs that do work, in all.
    events: u64,
}

const THOROUGH: CheckBudget = CheckBudget {
    statements: usize::MAX,
    bytes: usize::MAX,
    rows: 100_000,
    work: 2_000_000_000,
    events: 2_000,
};

/// The editor asks at every pause in the typing.
const QUICK: CheckBudget =
    CheckBudget { statements: 500, bytes: 128 << 10, rows: 5_000, work: 200_000_000, events: 200 };

pub struct Pass<'a> {
    /// The account that the check was asked of.
    pub original: &'a Account,
    pub account: Account,
    pub mode: CheckMode,
    budget: CheckBudget,
    pub found: Vec<Found<'a>>,
    pub caveats: Vec<(Step<'a>, String)>,
    pub guesses: Guesses,
    pub stand_ins: BTreeMap<ObjectId, StandIn<'a>>,
    /// The names of what stands on an assumption, directly or not.
    pub uncertain: BTreeSet<String>,
    /// Every name in a CREATE or an ALTER that did not run.
    pub unbuilt: BTreeSet<String>,
    /// The names that the scripts have dropped or renamed.
    pub gone: BTreeSet<String>,
    /// In the editor, the account's objects that the script has already dropped or altered.
    pub changed: BTreeSet<String>,
    /// The statements so far that shape the catalog.
    definitions: Vec<(Step<'a>, Parsed<Statement>)>,
    /// Something has been left out, so the rows and the clock are not what they would be.
    pub has_unknown_rows: bool,
    /// A stage stands in for one whose file format, and so the types of its columns, is unknown.
    pub has_assumed_stage: bool,
    /// The statements that created or altered each object, in order.
    pub history: BTreeMap<ObjectId, Vec<(Step<'a>, Parsed<Statement>)>>,
    keys: Keys<'a>,
}

impl<'a> Pass<'a> {
    pub fn new(original: &'a Account, mode: CheckMode, guesses: Guesses) -> Result<Self> {
        let (mut account, budget) = match mode {
            CheckMode::Editor => (original.restarted(Limits::default())?, QUICK),
            _ => (original.fork(), THOROUGH),
        };
        let limits = original.limits();
        let rows = budget.rows.min(limits.rows);
        account.set_limits(Limits { rows, work: budget.work.min(limits.work), ..limits });
        Ok(Self {
            keys: Keys::of(&account),
            original,
            account,
            mode,
            budget,
            found: vec![],
            caveats: vec![],
            guesses,
            stand_ins: BTreeMap::new(),
            uncertain: BTreeSet::new(),
            unbuilt: BTreeSet::new(),
            gone: BTreeSet::new(),
            changed: BTreeSet::new(),
            definitions: vec![],
            has_unknown_rows: false,
            has_assumed_stage: false,
            history: BTreeMap::new(),
        })
    }

    pub fn run(&mut self, scripts: &'a [Document]) {
        if self.mode == CheckMode::Editor {
            self.changed = names_changed(self.original, scripts);
        }
        for (index, document) in scripts.iter().enumerate() {
            for (count, piece) in document.statements().enumerate() {
                let (script, span) = (document.text(), piece.span());
                let step =
                    Step { length: piece.end - piece.offset, ..Step::of(index, script, span) };
                if count >= self.budget.statements || piece.end > self.budget.bytes {
                    // What later statements would have put right cannot be told.
                    self.found
                        .retain(|found| NOTICES.contains(&found.notice.rule) || found.is_error());
                    return self
                        .caveats
                        .push((step, "The script is checked only up to here.".into()));
                }
                let (known, has_had_its_turn) = (self.found.len(), self.has_had_its_turn(step));
                self.take(step);
                if has_had_its_turn {
                    self.found.extract_if(known.., |found| found.is_error()).for_each(drop);
                }
            }
        }
        let last = [self.dead_ends(), self.idle_tasks(), self.wakeful_warehouses()];
        self.found.extend(last.into_iter().flatten().chain(self.keys.broken(&self.account)));
        if self.mode == CheckMode::Editor {
            self.found.extend(self.harm_outside(&self.definitions));
        }
    }

    fn take(&mut self, mut step: Step<'a>) {
        let is_short = self.account.limits().check_statement(step.text).is_ok();
        let parsed = is_short.then(|| lagline_syntax::parse(step.text, &mut vec![]).ok()).flatten();
        let statement = parsed.as_ref().and_then(|pipe| pipe.first());
        let stand_in = statement.and_then(|statement| self.make_way_for(statement));

        let definition = statement.filter(|it| shapes_the_catalog(&it.ast));
        self.definitions.extend(definition.map(|it| (step, it.clone())));

        // The files that it would read are not here.
        self.has_unknown_rows |= parsed.iter().flatten().any(uses_files);

        let mut tried = vec![];
        let mut skips_first_refresh = false;
        let (before, Answer { rows, notices, .. }) = loop {
            let before = self.account.clone();
            let answer = self.run_within_budget(step.text, skips_first_refresh);
            if let (Err(error), Some(statement)) = (&answer.rows, statement)
                && !tried.contains(error)
            {
                tried.push(error.clone());
                if self.supply(step, statement, error) {
                    continue;
                }
                if error.kind == Kind::Limit
                    && creates_dynamic_table(&statement.ast)
                    && !skips_first_refresh
                {
                    self.leave_out(
                        step,
                        "Its first refresh is too much work for a check, and was left out.",
                    );
                    skips_first_refresh = true;
                    continue;
                }
            }
            break (before, answer);
        };
        step.schema = self.account.user().session.schema;

        let own = notices.iter().filter(|notice| NOTICES.contains(&notice.rule));
        self.found.extend(own.map(|notice| Found::new(step, notice.clone())));
        match (rows, statement) {
            (Err(error), _) => self.fail(step, statement, &error),
            (Ok(_), Some(statement)) => {
                let change = Change::new(step, statement, &before, &self.account);
                // Taking a stand-in's place replaces nothing that is real.
                if stand_in.is_none() {
                    self.found.extend(change.findings(&notices, &self.uncertain));
                }
                let created =
                    change.subject.filter(|_| matches!(*statement.ast, Statement::Create(_)));
                let created = created.map(|id| self.account.catalog().name_of(id).to_owned());
                let given_up = change.name_given_up();
                // From here on, the script alone decides what has this name.
                if let Some(name) = created.as_ref().or(given_up.as_ref()) {
                    self.changed.remove(name);
                }
                self.gone.extend(given_up);
                if let Some(id) = change.subject {
                    self.history.entry(id).or_default().push((step, statement.clone()));
                    self.keys.watch(&self.account, id);
                    self.inherit_doubt(step, id);
                }
            }
            (Ok(_), None) => {}
        }
        self.keys.record(&self.account, step);
    }

    fn run_within_budget(&mut self, text: &str, skips_first_refresh: bool) -> Answer {
        let allowed = self.budget.events.max(LEAST_EVENTS);
        let effort = self.account.scheduler().effort();
        self.account.set_limits(Limits { wait_events: allowed, ..self.account.limits() });
        let answer = match skips_first_refresh {
            true => self.account.run_without_first_refresh(SessionId::USER, text),
            false => self.account.run(SessionId::USER, text),
        };
        let spent = match &answer.rows {
            Err(error) if error.kind == Kind::Limit => allowed / 2,
            _ => self.account.scheduler().effort().saturating_sub(effort),
        };
        self.budget.events = self.budget.events.saturating_sub(spent);
        answer
    }

    pub fn leave_out(&mut self, step: Step<'a>, why: impl Into<String>) {
        self.has_unknown_rows = true;
        self.caveats.push((step, why.into()));
    }
}

fn creates_dynamic_table(statement: &Statement) -> bool {
    matches!(statement, Statement::Create(create) if matches!(create.definition, Definition::DynamicTable { .. }))
}

/// Whether it, or a body that it defines, reads or writes a stage.
fn uses_files(statement: &Parsed<Statement>) -> bool {
    match &*statement.ast {
        Statement::Files(_) => true,
        Statement::Script(Script::Immediate(inner)) => uses_files(inner),
        Statement::Script(Script::Block(block)) => names_a_stage(block.text()),
        Statement::Create(create) => match &create.definition {
            Definition::Procedure(procedure) => {
                procedure.body.block().is_some_and(|block| names_a_stage(block.text()))
            }
            _ => names_a_stage(statement.text()),
        },
        _ => names_a_stage(statement.text()),
    }
}
