//! What a catalog answered while some SQL was bound, so that it can be bound again without it.
//!
//! This is how a plan is saved: the objects that it reads may since have been changed or dropped.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use lagline_archive::{As, Same, Shared, SqlValue};
use lagline_diagnostic::{Diagnostic, Limits, Result, Span, WorkBudget};
use lagline_functions::Context;
use lagline_storage::Snapshot;
use lagline_syntax::Name;
use lagline_value::Value;
use serde::{Deserialize, Serialize};

use crate::{
    Argument, Catalog, Changes, Datum, Namespace, PolicySite, Relation, Rows, Runtime, Source,
    Staged, Travel, UserFunction, View,
};

/// The parts of a name, and where it was looked up.
type Question = (Vec<String>, Namespace);

/// It holds only what the definition of a dynamic table may ask.
#[derive(Debug, Serialize, Deserialize)]
pub struct Recording {
    context: Context,
    relations: Vec<(Question, Relation)>,
    #[serde(with = "As::<Vec<(Same, Vec<Shared>)>>")]
    functions: Vec<(Question, Vec<Rc<UserFunction>>)>,
    external: Vec<u64>,
    sequences: Vec<(Question, u64)>,
    /// By [`call`]. Work that was saved before arguments counted has the name alone.
    context_functions: Vec<(String, Datum)>,
    /// What was read from tables while binding, in order.
    #[serde(with = "As::<Vec<Vec<SqlValue>>>")]
    read: Vec<Vec<Value>>,
    #[serde(skip)]
    next_read: Cell<usize>,
}

impl Recording {
    /// Of a catalog that has nothing but a clock and a time zone.
    pub(crate) fn empty(context: Context) -> Self {
        Self {
            context,
            relations: vec![],
            functions: vec![],
            external: vec![],
            sequences: vec![],
            context_functions: vec![],
            read: vec![],
            next_read: Cell::new(0),
        }
    }
}

fn question(name: &Name, namespace: &Namespace) -> Question {
    (name.parts.clone(), namespace.clone())
}

/// A call of a context function, with all that its answer depends on.
fn call(site: Option<PolicySite>, name: &str, arguments: &[Datum]) -> String {
    let texts = arguments.iter().filter_map(|argument| match &argument.value {
        Value::Str(text) => Some(text.clone()),
        _ => None,
    });
    let site = site.into_iter().flat_map(|PolicySite { guard, view }| {
        let ids = [guard.id, guard.on.0].into_iter().chain(view).map(|id| id.to_string());
        ids.chain(guard.columns.first().cloned())
    });
    [name.to_owned()].into_iter().chain(texts).chain(site).collect::<Vec<_>>().join("\n")
}

fn answer<Q: PartialEq, A: Clone>(answers: &[(Q, A)], question: &Q) -> Option<A> {
    answers.iter().find(|(asked, _)| asked == question).map(|(_, answer)| answer.clone())
}

fn note<Q: PartialEq, A>(answers: &mut Vec<(Q, A)>, question: Q, answer: A) {
    if answers.iter().all(|(asked, _)| *asked != question) {
        answers.push((question, answer));
    }
}

fn unrecorded() -> Diagnostic {
    Diagnostic::rejected("A saved definition reads something that was not saved with it.")
}

impl Runtime for Recording {
    fn context(&self) -> &Context {
        &self.context
    }

    fn limits(&self) -> Limits {
        Limits::default()
    }

    fn next_value(&self, _: u64) -> Result<Value> {
        Err(unrecorded())
    }
}

impl Catalog for Recording {
    fn relation(&self, name: &Name, namespace: &Namespace) -> Result<Relation> {
        answer(&self.relations, &question(name, namespace)).ok_or_else(unrecorded)
    }

    fn snapshot(&self, _: &Source) -> Result<Snapshot> {
        Err(unrecorded())
    }

    fn read_while_binding(&self, _: &dyn Fn() -> Result<Vec<Value>>) -> Result<Vec<Value>> {
        let index = self.next_read.replace(self.next_read.get() + 1);
        self.read.get(index).cloned().ok_or_else(unrecorded)
    }

    fn table_function(&self, _: &Name, _: &[Argument]) -> Result<Option<Rc<Rows>>> {
        Ok(None)
    }

    fn context_function(&self, name: &str, arguments: &[Datum]) -> Result<Option<Datum>> {
        let exact = answer(&self.context_functions, &call(None, name, arguments));
        Ok(exact.or_else(|| answer(&self.context_functions, &name.to_owned())))
    }

    fn policy_function(
        &self,
        site: PolicySite,
        name: &str,
        arguments: &[Datum],
    ) -> Result<Option<Datum>> {
        Ok(answer(&self.context_functions, &call(Some(site), name, arguments)))
    }

    fn user_functions(&self, name: &Name, namespace: &Namespace) -> Vec<Rc<UserFunction>> {
        answer(&self.functions, &question(name, namespace)).unwrap_or_default()
    }

    fn is_external(&self, function: &UserFunction) -> Result<bool> {
        Ok(self.external.contains(&function.id))
    }

    fn sequence(&self, name: &Name, namespace: &Namespace) -> Option<u64> {
        answer(&self.sequences, &question(name, namespace))
    }

    fn variable(&self, _: &str) -> Option<Datum> {
        None
    }

    fn piped(&self, _: usize) -> Option<Rc<Rows>> {
        None
    }
}

/// Answers as another catalog does, and keeps the answers.
pub struct RecordingCatalog<'a> {
    inner: &'a dyn Catalog,
    recording: RefCell<Recording>,
}

impl<'a> RecordingCatalog<'a> {
    pub fn new(inner: &'a dyn Catalog) -> Self {
        let context = inner.context().clone().charged_to(WorkBudget::default());
        Self { inner, recording: RefCell::new(Recording::empty(context)) }
    }

    fn note_call(&self, call: String, answer: &Datum) {
        note(&mut self.recording.borrow_mut().context_functions, call, answer.clone());
    }

    pub fn finish(self) -> Recording {
        self.recording.into_inner()
    }
}

impl Runtime for RecordingCatalog<'_> {
    fn context(&self) -> &Context {
        self.inner.context()
    }

    fn limits(&self) -> Limits {
        self.inner.limits()
    }

    fn next_value(&self, sequence: u64) -> Result<Value> {
        self.inner.next_value(sequence)
    }
}

impl Catalog for RecordingCatalog<'_> {
    fn relation(&self, name: &Name, namespace: &Namespace) -> Result<Relation> {
        let relation = self.inner.relation(name, namespace)?;
        note(
            &mut self.recording.borrow_mut().relations,
            question(name, namespace),
            relation.clone(),
        );
        Ok(relation)
    }

    fn snapshot(&self, source: &Source) -> Result<Snapshot> {
        self.inner.snapshot(source)
    }

    fn read_while_binding(&self, read: &dyn Fn() -> Result<Vec<Value>>) -> Result<Vec<Value>> {
        read().inspect(|values| self.recording.borrow_mut().read.push(values.clone()))
    }

    fn view_changes(
        &self,
        view: &Rc<View>,
        travel: Option<&Travel>,
        changes: &Changes,
    ) -> Result<Rc<Rows>> {
        self.inner.view_changes(view, travel, changes)
    }

    fn stage(&self, staged: &Staged, namespace: &Namespace) -> Result<Relation> {
        self.inner.stage(staged, namespace)
    }

    fn table_function(&self, name: &Name, arguments: &[Argument]) -> Result<Option<Rc<Rows>>> {
        self.inner.table_function(name, arguments)
    }

    fn context_function(&self, name: &str, arguments: &[Datum]) -> Result<Option<Datum>> {
        let datum = self.inner.context_function(name, arguments)?;
        Ok(datum.inspect(|datum| self.note_call(call(None, name, arguments), datum)))
    }

    fn policy_function(
        &self,
        site: PolicySite,
        name: &str,
        arguments: &[Datum],
    ) -> Result<Option<Datum>> {
        let datum = self.inner.policy_function(site, name, arguments)?;
        Ok(datum.inspect(|datum| self.note_call(call(Some(site), name, arguments), datum)))
    }

    fn user_functions(&self, name: &Name, namespace: &Namespace) -> Vec<Rc<UserFunction>> {
        let functions = self.inner.user_functions(name, namespace);
        if !functions.is_empty() {
            note(
                &mut self.recording.borrow_mut().functions,
                question(name, namespace),
                functions.clone(),
            );
        }
        functions
    }

    fn enter(&self, id: u64, mention: Span) -> Result<()> {
        self.inner.enter(id, mention)
    }

    fn leave(&self) {
        self.inner.leave();
    }

    fn is_external(&self, function: &UserFunction) -> Result<bool> {
        let is_external = self.inner.is_external(function)?;
        self.recording.borrow_mut().external.extend(is_external.then_some(function.id));
        Ok(is_external)
    }

    fn sequence(&self, name: &Name, namespace: &Namespace) -> Option<u64> {
        let sequence = self.inner.sequence(name, namespace)?;
        note(&mut self.recording.borrow_mut().sequences, question(name, namespace), sequence);
        Some(sequence)
    }

    fn variable(&self, name: &str) -> Option<Datum> {
        self.inner.variable(name)
    }

    fn piped(&self, steps: usize) -> Option<Rc<Rows>> {
        self.inner.piped(steps)
    }
}
