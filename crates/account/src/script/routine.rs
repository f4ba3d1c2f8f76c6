//! Entering and leaving a procedure or an anonymous block: what RETURN returns from.

use std::rc::Rc;

use imbl::OrdMap;
use lagline_diagnostic::{Diagnostic, Limits, Result};
use lagline_query::{Column, Datum, Rows};
use lagline_syntax::{Name, Parsed, ast::Block};
use lagline_value::{Row, Type};
use sqlparser::ast::Query;

use crate::{
    access::Identity,
    account::Account,
    catalog::ObjectId,
    script::{
        Frame, Script,
        steps::{NULL, coerce},
    },
    session::Variable,
};

#[derive(Debug, Clone)]
pub struct Routine {
    /// Names the column of its result.
    name: Rc<str>,
    /// `None` for an anonymous block.
    returns: Option<Type>,
    /// The caller's floor and count of locals.
    locals: (usize, usize),
    was_in_transaction: bool,
    /// Set aside while a procedure runs with its owner's rights.
    caller: Option<Caller>,
}

#[derive(Debug, Clone)]
struct Caller {
    identity: Identity,
    database: Option<ObjectId>,
    schema: Option<ObjectId>,
    variables: OrdMap<String, Variable>,
}

impl Routine {
    fn enter(name: Rc<str>, returns: Option<Type>, account: &mut Account) -> Self {
        let session = &mut account.session;
        let locals = (session.locals.floor, session.locals.count());
        session.locals.floor = locals.1;
        session.locals.declare_status();
        let was_in_transaction = session.transaction.is_some();
        Self { name, returns, locals, was_in_transaction, caller: None }
    }

    fn leave(self, account: &mut Account) {
        let session = &mut account.session;
        session.locals.floor = self.locals.0;
        session.locals.truncate(self.locals.1);
        if let Some(Caller { identity, database, schema, variables }) = self.caller {
            session.identity = identity;
            (session.database, session.schema, session.variables) = (database, schema, variables);
            account.leave_lost_role();
        }
    }

    /// Leaves it after an error, rolling back a transaction that it began.
    pub fn abandon(self, account: &mut Account) {
        if !self.was_in_transaction {
            account.session.transaction = None;
        }
        self.leave(account);
    }

    fn result(&self, returned: Option<Datum>, account: &Account) -> Result<Rows> {
        if self.returns.is_some()
            && !self.was_in_transaction
            && account.session.transaction.is_some()
        {
            return Err(Diagnostic::rejected(
                "Scoped transaction started in stored procedure is incomplete and it was rolled back.",
            )
            .help("COMMIT before the procedure returns."));
        }
        let datum = returned.unwrap_or(NULL);
        let ty = self.returns.unwrap_or(datum.ty);
        let row = Row::from(vec![coerce(&datum, ty, account)?]);
        Ok(Rows { columns: vec![Column::new(&*self.name, ty)], rows: vec![row] })
    }
}

impl Script {
    pub(super) fn begin_block(&mut self, block: &Block, account: &mut Account) -> Result<()> {
        self.check_depth()?;
        let routine = Routine::enter("anonymous block".into(), None, account);
        self.stack.push(Frame::Routine(Box::new(routine)));
        self.push_block(block, account);
        Ok(())
    }

    pub(super) fn call(
        &mut self,
        name: &Name,
        call: &Parsed<Query>,
        account: &mut Account,
    ) -> Result<()> {
        self.check_depth()?;
        let (object, procedure, arguments) = account.resolve_call(name, call)?;
        let pairs = arguments.iter().zip(&procedure.parameters);
        let values = pairs.map(|(datum, parameter)| coerce(datum, parameter.ty, account));
        let values = values.collect::<Result<Vec<_>>>()?;

        let mut routine = Routine::enter(object.name.clone(), Some(procedure.returns), account);
        let session = &mut account.session;
        for (parameter, value) in procedure.parameters.iter().zip(values) {
            session.locals.declare(&parameter.name.text, value, parameter.ty);
        }
        if !procedure.callers_rights {
            let variables = std::mem::take(&mut session.variables);
            let owner = Identity {
                role: object.rights.owner,
                is_borrowed: true,
                ..session.identity.primary()
            };
            let identity = std::mem::replace(&mut session.identity, owner);
            routine.caller = Some(Caller {
                identity,
                database: session.database,
                schema: session.schema,
                variables,
            });
            object.parent.into_iter().try_for_each(|schema| account.enter(schema))?;
        }
        self.stack.push(Frame::Routine(Box::new(routine)));
        self.push_block(&procedure.body.ast, account);
        Ok(())
    }

    pub(super) fn finish(
        &mut self,
        routine: Routine,
        returned: Option<Datum>,
        account: &mut Account,
    ) -> Result<()> {
        match routine.result(returned, account) {
            Ok(rows) => self.result = Rc::new(rows),
            Err(error) => {
                routine.abandon(account);
                return Err(error);
            }
        }
        routine.leave(account);
        // The driver records the outermost statement. An inner call is there for RESULT_SCAN.
        if self.stack.iter().any(|frame| !matches!(frame, Frame::Computed)) {
            account.remember(account.now, Some(self.result.clone()));
        }
        Ok(())
    }

    pub(super) fn check_depth(&self) -> Result<()> {
        let is_call = |frame: &&Frame| matches!(frame, Frame::Routine(_) | Frame::Computed);
        let depth = self.stack.iter().filter(is_call).count();
        if depth < Limits::NESTING {
            return Ok(());
        }
        Err(Diagnostic::limit(format!("Calls are limited to a depth of {}.", Limits::NESTING))
            .help("Look for a procedure that calls itself without end."))
    }
}
