//! The account as one session sees it.

use lagline_diagnostic::Cause;
use lagline_views::Millis;
pub mod names;

use lagline_catalog::{
    Catalog, Object, ObjectId, access::actor::Actor, clock, parameters::ParameterValues,
    rights::Identity,
};
use lagline_compute::Timeouts;
use lagline_diagnostic::{Diagnostic, Result};
use lagline_functions::{Context, Zone, display};
use lagline_query::{Datum, DmlOptions, Namespace};
use lagline_storage::Stamp;
use lagline_syntax::{
    Parsed,
    ast::{Key, Word},
};
use lagline_value::Fingerprint;

use crate::{
    session::{Session, Variable, parameters::SessionParameters},
    state::State,
};

/// Read-only: whatever takes one of these changes nothing.
#[derive(Clone, Copy)]
pub struct Viewer<'a> {
    pub state: &'a State,
    /// Shorthand for `state.catalog`.
    pub catalog: &'a Catalog,
    pub session: &'a Session,
}

impl<'a> Viewer<'a> {
    pub fn new(state: &'a State, session: &'a Session) -> Self {
        Self { state, catalog: &state.catalog, session }
    }

    /// The clock, time zone, conventions and random numbers of the session's next statement.
    pub fn context(self) -> Context {
        let seed = Fingerprint(self.state.seed).word(self.session.next_number());
        Context::new(self.zone(), clock::to_utc(self.state.now), seed.0)
            .with(self.parameters().conventions())
            .charged_to(self.state.budget())
    }
}

impl<'a> Viewer<'a> {
    /// The name of the session's database, schema or warehouse, unless that has been dropped.
    pub fn current(self, id: Option<ObjectId>) -> Option<String> {
        Some(self.catalog.live(id?)?.name.to_string())
    }

    pub fn namespace(self) -> Namespace {
        Namespace {
            database: self.current(self.session.database),
            schema: self.current(self.session.schema),
        }
    }

    pub fn variable_text(self, name: &Word) -> Result<String> {
        let Datum { value, ty } = match self.session.locals.bound(&name.text) {
            Some(local) => local,
            None => &self.variable(name)?.datum,
        };
        display(value, *ty, &self.zone()).ok_or_else(|| {
            Diagnostic::compilation(format_args!("Session variable '${}' is NULL.", name.text))
                .at(name.span)
        })
    }

    pub fn variable(self, name: &Word) -> Result<&'a Variable> {
        self.session.variables.get(&name.text).ok_or_else(|| {
            Diagnostic::compilation(format_args!(
                "Session variable '${}' does not exist",
                name.text
            ))
            .cause(Cause::UnknownVariable(name.text.clone()))
            .at(name.span)
        })
    }

    /// The session's time zone.
    pub fn zone(self) -> Zone {
        self.parameters().zone()
    }

    pub fn parameters(self) -> SessionParameters<'a> {
        SessionParameters::new(self.catalog, self.session)
    }

    pub fn dml_options(self) -> DmlOptions {
        let (parameters, default) = (self.parameters(), DmlOptions::default());
        DmlOptions {
            error_on_nondeterministic_update: parameters
                .boolean(Key::ErrorOnNondeterministicUpdate)
                .unwrap_or(default.error_on_nondeterministic_update),
            error_on_nondeterministic_merge: parameters
                .boolean(Key::ErrorOnNondeterministicMerge)
                .unwrap_or(default.error_on_nondeterministic_merge),
        }
    }

    pub fn timeouts(self) -> Timeouts {
        self.parameters().timeouts()
    }

    /// The longest that a statement waits for a lock.
    pub fn lock_timeout(self) -> Millis {
        let set = self.parameters().integer(Key::LockTimeout);
        set.map_or(12 * clock::HOUR, |seconds| seconds.saturating_mul(clock::SECOND))
    }

    /// `tree` as this session reads its text.
    pub fn read<T: 'static>(self, tree: &Parsed<T>) -> Result<Parsed<T>> {
        tree.read_with(self.parameters().parse_options())
    }

    pub fn actor(self) -> Actor<'a> {
        Actor::of(self.catalog, &self.session.identity).in_session(self.session.id)
    }

    /// The roles that the session may switch to, by name.
    pub fn available_roles(self) -> impl Iterator<Item = &'a Object> {
        let Identity { role, user, .. } = self.session.identity;
        let held = self.catalog.held_by(&[user.unwrap_or(role)]);
        self.catalog.roles().filter(move |role| held.contains(&role.id))
    }

    /// When the running statement takes effect: as its millisecond ends. Every slot up to now has
    /// been queued, so no refresh can have a data timestamp that covers half of it.
    pub fn stamp(self) -> Stamp {
        Stamp { time: self.state.now + 1, statement: self.session.next_number() }
    }
}
