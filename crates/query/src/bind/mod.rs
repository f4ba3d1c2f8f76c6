//! Turns sqlparser's trees into typed plans: resolves names, checks types, and inlines views, CTEs
//! and users' functions.
//!
//! Every node of the tree is taken apart field by field, and a field that is not implemented is
//! refused, so no clause is ever dropped in silence.

mod aggregate;
mod call;
mod coerce;
mod collate;
mod conditional;
mod constant;
mod cte;
mod dml;
mod expr;
mod from;
mod hierarchy;
mod outer_marks;
mod pivot;
mod policy;
mod predicate;
mod query;
mod sample;
mod scope;
mod search;
mod select;
mod set_operation;
mod spans;
mod star;
mod table;
mod table_function;
mod type_of;
mod user_function;
mod values;
mod version;
mod window;

use std::rc::Rc;

use lagline_diagnostic::{Cause, Diagnostic, Limits, Notice, Result, Span, units};
use lagline_syntax::{Parsed, span_of};
use lagline_value::Type;
use sqlparser::ast;

pub use self::call::asks_a_model;
use self::{
    cte::Cte,
    policy::InPolicy,
    scope::{Enclosing, Scope},
};
use crate::{
    Applied, Catalog, Column, Namespace, Source, UserFunction, View,
    optimize::optimize,
    plan::{Expr, Op, Plan},
};

/// Every pass over a plan recurses, and in a browser's worker it has half a megabyte of stack to do
/// it in, whatever size the module asks for. These two keep within that.
const MAX_DEPTH: usize = Limits::RELATION_CHAIN + 2 * Limits::NESTING;
const MAX_RECURSION: usize = 3 * Limits::NESTING + 10;
/// Bounds what inlining can multiply.
const MAX_COPIED_NODES: usize = 1_000_000;

pub struct Binder<'a> {
    catalog: &'a dyn Catalog,
    text: Text,
    /// What the expression being bound can name.
    scope: Scope,
    /// The scopes around the subqueries and bodies being bound, outermost first.
    enclosing: Vec<Enclosing>,
    mentions: Mentions,
    /// The views being inlined, outermost first.
    views: Vec<Rc<View>>,
    in_boundary: bool,
    policy: Option<InPolicy>,
    inlining: usize,
    recursion: usize,
    copied_nodes: usize,
}

/// The SQL being bound: the statement's own, or that of a view, a function or a default.
struct Text {
    source: Rc<lagline_syntax::Source>,
    namespace: Namespace,
    ctes: Vec<Cte>,
    /// For other text than the statement's, the place in the statement that brought it in.
    mention: Option<Span>,
}

/// What a statement refers to.
#[derive(Debug, Default)]
pub struct Mentions {
    pub sources: Vec<Source>,
    pub views: Vec<Rc<View>>,
    pub functions: Vec<Rc<UserFunction>>,
    pub policies: Vec<Applied>,
    pub notices: Vec<Notice>,
    /// The first mention of a view that reads no table.
    pub view_without_table: Option<Span>,
}

impl<'a> Binder<'a> {
    pub fn new(
        catalog: &'a dyn Catalog,
        source: &Rc<lagline_syntax::Source>,
        namespace: &Namespace,
    ) -> Self {
        Self {
            catalog,
            text: Text::new(source, namespace, None),
            scope: Scope::default(),
            enclosing: vec![],
            mentions: Mentions::default(),
            views: vec![],
            in_boundary: false,
            policy: None,
            inlining: 0,
            recursion: 0,
            copied_nodes: 0,
        }
    }

    /// `plan` is the optimized plan, which knows the columns that each source has to give.
    pub fn finish(mut self, plan: &Plan) -> Mentions {
        plan.walk(&mut |node| {
            if let Op::Scan(scan) = &node.op {
                let source = &mut self.mentions.sources[scan.source];
                let width = source.stored_columns().count();
                source.columns.extend(scan.used.iter().filter(|&&column| column < width));
                source.columns.sort_unstable();
                source.columns.dedup();
            }
        });
        self.mentions
    }

    /// Gives a plan's columns the names and types of a column list, if there is one.
    pub fn declare(&mut self, plan: Plan, declared: &[(String, Option<Type>)]) -> Result<Plan> {
        if declared.is_empty() {
            return Ok(plan);
        }
        if declared.len() != plan.width() {
            return Err(Diagnostic::compilation(format_args!(
                "Invalid column definition list: it names {} columns, but the query gives {}.",
                declared.len(),
                plan.width(),
            )));
        }
        let (span, mut items) = (plan.span, Vec::new());
        for (index, (name, ty)) in declared.iter().enumerate() {
            let column = plan.column(index);
            let ty = ty.unwrap_or(column.ty);
            items.push((name.clone(), self.assign(column, &Column::new(name, ty))?));
        }
        Ok(plan.project(items, span))
    }

    /// Binds an expression over one row of `columns`.
    pub fn row_expr(&mut self, sql: &Parsed<ast::Expr>, columns: &[Column]) -> Result<Expr> {
        let (expr, _) = self.in_scope(Scope::of_row(columns), |binder| binder.expr(&sql.ast))?;
        self.plain(expr, "this expression").map_err(|error| error.at(sql.span))
    }

    /// Binds other text than the current one, which sees none of the names around `mention`.
    fn inline<T>(
        &mut self,
        source: &Rc<lagline_syntax::Source>,
        namespace: &Namespace,
        mention: Span,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.inlining >= Limits::NESTING {
            return Err(too_deep("Views and functions").at(mention));
        }
        let text = std::mem::replace(&mut self.text, Text::new(source, namespace, Some(mention)));
        let (scope, enclosing) =
            (std::mem::take(&mut self.scope), std::mem::take(&mut self.enclosing));
        self.inlining += 1;
        let result = body(self);
        self.inlining -= 1;
        (self.text, self.scope, self.enclosing) = (text, scope, enclosing);
        result.map_err(|error| error.relocated(mention))
    }

    /// Binds the body of a view or function, which reads with its owner's rights.
    fn as_definer<T>(
        &mut self,
        id: u64,
        mention: Span,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.catalog.enter(id, mention)?;
        let result = body(self);
        self.catalog.leave();
        result
    }

    fn recurse<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.recursion >= MAX_RECURSION {
            return Err(too_deep("Expressions, queries and views"));
        }
        self.catalog.context().budget.spend(units::BOUND_NODE)?;
        self.recursion += 1;
        let result = body(self);
        self.recursion -= 1;
        result
    }

    /// Optimizes a plan that goes inside another. Limits still count it as it was written.
    fn optimized(&self, plan: Plan) -> Plan {
        Plan { size: plan.size, depth: plan.depth, ..optimize(plan, self.catalog) }
    }

    /// Accounts for a tree of `size` nodes that is about to be used once more.
    fn count_copy(&mut self, size: usize, span: Span) -> Result<()> {
        self.copied_nodes += size;
        if self.copied_nodes > MAX_COPIED_NODES {
            let message = "This statement is past the limit of a million nodes once its views, \
                           CTEs and aliases are written out.";
            return Err(Diagnostic::limit(message).at(span));
        }
        self.catalog.context().budget.spend(size as u64 * units::COPIED_NODE)
    }

    fn notice(&mut self, notice: Notice) {
        if self.text.mention.is_none() {
            self.mentions.notices.push(notice);
        }
    }

    /// Where to point for a span of the current text.
    fn place(&self, span: Span) -> Span {
        self.text.mention.unwrap_or(span)
    }

    fn place_of(&self, ident: &ast::Ident) -> Span {
        self.place(span_of(ident.span))
    }
}

impl Text {
    fn new(
        source: &Rc<lagline_syntax::Source>,
        namespace: &Namespace,
        mention: Option<Span>,
    ) -> Self {
        Self { source: Rc::clone(source), namespace: namespace.clone(), ctes: vec![], mention }
    }
}

fn check_depth(depth: usize, span: Span) -> Result<()> {
    if depth > MAX_DEPTH {
        let message = "This statement is past the limit on nesting once its views, CTEs and \
                       aliases are written out.";
        return Err(Diagnostic::limit(message).at(span));
    }
    Ok(())
}

fn too_deep(what: &str) -> Diagnostic {
    Diagnostic::limit(format!("{what} nest deeper than the limit of {} levels.", Limits::NESTING))
}

/// Refuses the first clause that is present: one that sqlparser knows from some other dialect.
fn refuse_foreign(clauses: &[(bool, &str)], span: Span) -> Result<()> {
    match clauses.iter().find(|(present, _)| *present) {
        Some((_, clause)) => Err(foreign(clause, span)),
        None => Ok(()),
    }
}

fn foreign(what: &str, span: Span) -> Diagnostic {
    Diagnostic::compilation(format_args!("syntax error: {what} is not part of Snowflake's SQL."))
        .cause(Cause::Syntax)
        .at(span)
}
