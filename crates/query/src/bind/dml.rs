//! INSERT, UPDATE, DELETE and MERGE, as a plan of candidate rows and clauses that act on them.

use std::{collections::BTreeSet, rc::Rc};

use lagline_diagnostic::{Diagnostic, Result, Span};
use lagline_syntax::{Deleting, Dml, fold};
use lagline_value::Type;
use sqlparser::ast::{self, JoinConstraint, MergeAction, MergeClauseKind, TableFactor};

use super::{
    Binder, foreign,
    from::From,
    refuse_foreign,
    scope::{Named, Scope},
    spans,
};
use crate::{
    ColumnDefault, Table,
    dml::{Action, Clause, Statement, Verb},
    optimize::optimize,
    plan::{Expr, JoinKind, Kind, Op, Plan, Traits},
    verdict,
};

/// The table that a statement writes.
struct Target {
    source: usize,
    table: Rc<Table>,
    /// The id of its row, among the columns of the plan being built.
    id: Expr,
    span: Span,
}

impl Binder<'_> {
    pub fn dml(&mut self, dml: &Dml) -> Result<Statement> {
        match dml {
            Dml::Insert { insert, deleting } => self.insert(insert, deleting.as_ref()),
            Dml::Update(update) => self.update(update),
            Dml::Delete(delete) => self.delete(delete),
            Dml::Merge(merge) => self.merge_into(merge),
        }
    }

    fn insert(&mut self, insert: &ast::Insert, deleting: Option<&Deleting>) -> Result<Statement> {
        let (name, query) = insert_parts(insert)?;
        let (from, target) = self.target_named(name)?;
        let columns = self.column_list(&target.table, &insert.columns)?;
        let mut plan = match super::query::bare_body(query) {
            Some(ast::SetExpr::Values(values)) => {
                self.inserted_values(values, &target, &columns)?
            }
            _ => self.query(query)?,
        };
        if plan.width() != columns.len() {
            return Err(wrong_value_count(columns.len(), plan.width()).at(plan.span));
        }
        let values = plan.items().into_iter().map(|(_, value)| value.at(plan.span));
        let action = self.new_row(&target, columns.into_iter().zip(values).collect())?;
        let Some(deleting) = deleting else {
            let verb = if insert.overwrite { Verb::Overwrite } else { Verb::Insert };
            let target = Target { id: Expr::null(Type::INTEGER), ..target };
            return self.statement(verb, &target, plan, vec![Clause { condition: None, action }]);
        };

        // The rows to delete and the rows to insert go in one plan, told apart by having an id.
        let doomed = self.rows_to_replace(from, deleting)?;
        let (mut items, span) = (plan.items(), plan.span);
        let blank = items.iter().map(|(name, value)| (name.clone(), Expr::null(value.ty)));
        let doomed = doomed
            .project(blank.chain([(String::new(), target.id.clone())]).collect::<Vec<_>>(), span);
        let id = Expr::column(items.len(), Type::INTEGER);
        items.push((String::new(), Expr::null(Type::INTEGER)));
        let columns = Rc::clone(&doomed.columns);
        plan = Plan::new(Op::Union, vec![doomed, plan.project(items, span)], columns, span);
        let is_new = Some(Expr::test(Kind::IsNull, vec![id.clone()]));
        let clauses = vec![
            Clause { condition: is_new, action },
            Clause { condition: None, action: Action::Delete },
        ];
        self.statement(Verb::Insert, &Target { id, ..target }, plan, clauses)
    }

    fn rows_to_replace(
        &mut self,
        mut from: From,
        Deleting { alias, using, predicate }: &Deleting,
    ) -> Result<Plan> {
        if let Some(alias) = alias {
            let relation: Rc<[String]> = [fold(alias)].into();
            from.columns.iter_mut().for_each(|named| named.relation = Rc::clone(&relation));
        }
        if let Some(using) = using {
            let using = self.factor(using)?;
            from = self.join(from, using, JoinKind::Inner, &JoinConstraint::None)?;
        }
        Ok(self.matching(from, Some(predicate), |_| Ok(()))?.0)
    }

    fn inserted_values(
        &mut self,
        values: &ast::Values,
        target: &Target,
        columns: &[usize],
    ) -> Result<Plan> {
        let mut bound = Vec::new();
        for (position, &column) in columns.iter().enumerate() {
            let cells = self.value_cells(values, columns.len(), position)?;
            let given =
                self.values_column(cells.iter().copied().filter(|cell| !is_default(cell)))?;
            if let Some(cell) = given.iter().find(|cell| cell.ty.is_semi_structured()) {
                return Err(Diagnostic::compilation(format_args!(
                    "Invalid expression [{}] in VALUES clause",
                    self.shown(cell)
                ))
                .code("002014")
                .help("Semi-structured values need INSERT .. SELECT.")
                .at(cell.span));
            }
            if given.len() == cells.len() {
                bound.push(given);
                continue;
            }
            let (mut given, default) = (given.into_iter(), self.default(target, column)?);
            let cells = cells.into_iter().flat_map(|cell| {
                if is_default(cell) { Some(default.clone()) } else { given.next() }
            });
            bound.push(
                cells
                    .map(|cell| self.assign(cell, &target.table.columns[column]))
                    .collect::<Result<_>>()?,
            );
        }
        Ok(self.values_plan(values, bound))
    }

    fn update(&mut self, update: &ast::Update) -> Result<Statement> {
        let ast::Update {
            update_token,
            optimizer_hints: _,
            table,
            on_cluster,
            assignments,
            from,
            selection,
            returning,
            output,
            or,
            order_by,
            limit,
            settings,
        } = update;
        let span = spans::token(update_token);
        let joined =
            !table.joins.is_empty() || matches!(from, Some(ast::UpdateTableFromKind::BeforeSet(_)));
        refuse_foreign(
            &[
                (joined, "A join before SET, for which there is UPDATE .. SET .. FROM,"),
                (returning.is_some() || output.is_some(), "RETURNING"),
                (!order_by.is_empty() || limit.is_some(), "ORDER BY or LIMIT in DML"),
                (
                    on_cluster.is_some() || or.is_some() || settings.is_some(),
                    "This clause of UPDATE",
                ),
            ],
            span,
        )?;
        let (mut rows, target) = self.target_factor(&table.relation)?;
        if let Some(ast::UpdateTableFromKind::AfterSet(items)) = from {
            rows = self.comma_joined(Some(rows), items)?.unwrap_or_else(From::unit);
        }
        let (plan, action) = self.matching(rows, selection.as_ref(), |binder| {
            binder.assignments(&target, assignments)
        })?;
        self.statement(Verb::Update, &target, plan, vec![Clause { condition: None, action }])
    }

    fn delete(&mut self, delete: &ast::Delete) -> Result<Statement> {
        let ast::Delete {
            delete_token,
            optimizer_hints: _,
            tables,
            from,
            on_cluster,
            using,
            selection,
            returning,
            output,
            order_by,
            limit,
            settings,
        } = delete;
        let span = spans::token(delete_token);
        refuse_foreign(
            &[
                (returning.is_some() || output.is_some(), "RETURNING"),
                (!order_by.is_empty() || limit.is_some(), "ORDER BY or LIMIT in DML"),
                (
                    !tables.is_empty() || on_cluster.is_some() || settings.is_some(),
                    "This clause of DELETE",
                ),
            ],
            span,
        )?;
        let (ast::FromTable::WithFromKeyword(from) | ast::FromTable::WithoutKeyword(from)) = from;
        let (rows, target) = match &from[..] {
            [ast::TableWithJoins { relation, joins }] if joins.is_empty() => {
                self.target_factor(relation)?
            }
            _ => {
                return Err(foreign(
                    "Deleting from a join, for which there is DELETE .. USING,",
                    span,
                ));
            }
        };
        let rows = self
            .comma_joined(Some(rows), using.as_deref().unwrap_or_default())?
            .unwrap_or_else(From::unit);
        let (plan, ()) = self.matching(rows, selection.as_ref(), |_| Ok(()))?;
        self.statement(
            Verb::Delete,
            &target,
            plan,
            vec![Clause { condition: None, action: Action::Delete }],
        )
    }

    /// The rows for which `condition` holds, and whatever `bind` makes in their scope.
    fn matching<T>(
        &mut self,
        rows: From,
        condition: Option<&ast::Expr>,
        bind: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Plan, T)> {
        let ((bound, condition), mut scope) =
            self.in_scope(Scope::hoisting(rows.columns, &rows.plan), |binder| {
                let bound = bind(binder)?;
                let condition =
                    condition.map(|condition| binder.condition(condition)).transpose()?;
                Ok((
                    bound,
                    condition
                        .map(|condition| binder.plain(condition, "where clause"))
                        .transpose()?,
                ))
            })?;
        Ok((scope.with_hoisted(rows.plan).filter(condition.into_iter().collect()), bound))
    }

    fn merge_into(&mut self, merge: &ast::Merge) -> Result<Statement> {
        let ast::Merge {
            merge_token,
            optimizer_hints: _,
            into: _,
            table,
            source,
            on,
            clauses,
            output,
        } = merge;
        refuse_foreign(&[(output.is_some(), "OUTPUT")], spans::token(merge_token))?;
        let (stored, target) = self.target_factor(table)?;
        let source = self.factor(source)?;
        let (source_columns, width) = (source.columns.clone(), source.plan.width());
        let target = Target { id: target.id.renumber(&|column| column + width), ..target };
        let inserts =
            clauses.iter().any(|clause| clause.clause_kind == MergeClauseKind::NotMatched);
        let kind = if inserts { JoinKind::Left } else { JoinKind::Inner };
        let joined = self.join(source, stored, kind, &JoinConstraint::On(ast::Expr::clone(on)))?;

        let mut bound = Vec::new();
        for (position, clause) in clauses.iter().enumerate() {
            let span = spans::token(&clause.when_token);
            if clauses[..position].iter().any(|earlier| {
                earlier.clause_kind == clause.clause_kind && earlier.predicate.is_none()
            }) {
                return Err(Diagnostic::compilation("Unreachable merge case.")
                    .help("A clause without AND must be the last of its kind.")
                    .at(span));
            }
            let unmatched = Expr::test(Kind::IsNull, vec![target.id.clone()]);
            let (applies, columns) = match clause.clause_kind {
                MergeClauseKind::Matched => (unmatched.negated(), joined.columns.clone()),
                MergeClauseKind::NotMatched => (unmatched, source_columns.clone()),
                _ => return Err(foreign("BY SOURCE or BY TARGET", span)),
            };
            let (clause, _) = self.in_scope(Scope::of(columns), |binder| {
                let condition = clause
                    .predicate
                    .as_ref()
                    .map(|predicate| binder.condition(predicate))
                    .transpose()?;
                let condition = Expr::all([applies].into_iter().chain(condition).collect());
                let condition =
                    condition.map(|condition| binder.plain(condition, "MERGE")).transpose()?;
                Ok(Clause {
                    condition,
                    action: binder.merge_action(&clause.action, &target, &source_columns, span)?,
                })
            })?;
            bound.push(clause);
        }
        self.statement(Verb::Merge, &target, joined.plan, bound)
    }

    fn merge_action(
        &mut self,
        action: &MergeAction,
        target: &Target,
        source: &[Named],
        span: Span,
    ) -> Result<Action> {
        match action {
            MergeAction::Delete { .. } => Ok(Action::Delete),
            MergeAction::Update(ast::MergeUpdateExpr {
                kind,
                update_predicate: None,
                delete_predicate: None,
                ..
            }) => match kind {
                ast::MergeUpdateKind::Set(assignments) => self.assignments(target, assignments),
                ast::MergeUpdateKind::Wildcard => {
                    self.changed_row(target, by_name(target, source, span)?)
                }
            },
            MergeAction::Insert(ast::MergeInsertExpr {
                columns,
                kind,
                insert_predicate: None,
                ..
            }) => match kind {
                ast::MergeInsertKind::Wildcard => {
                    self.new_row(target, by_name(target, source, span)?)
                }
                ast::MergeInsertKind::Values(values) if values.rows.len() == 1 => {
                    let (columns, mut row) =
                        (self.column_list(&target.table, columns)?, Vec::new());
                    for (position, &column) in columns.iter().enumerate() {
                        let cell = self.value_cells(values, columns.len(), position)?[0];
                        row.push((column, self.column_value(cell, target, column)?));
                    }
                    self.new_row(target, row)
                }
                _ => Err(foreign("This form of INSERT in a MERGE", span)),
            },
            _ => Err(foreign("This action in a MERGE", span)),
        }
    }

    fn assignments(&mut self, target: &Target, assignments: &[ast::Assignment]) -> Result<Action> {
        let (mut names, mut values) = (Vec::new(), Vec::new());
        for ast::Assignment { target: assigned, value } in assignments {
            let ast::AssignmentTarget::ColumnName(name) = assigned else {
                return Err(foreign("Assigning to several columns at once", self.span(value)));
            };
            let written = self.name(name)?;
            if written.parts.len() > 1 && self.resolve(&written.parts, written.span)?.is_none() {
                return Err(self.invalid_identifier(&written.parts, written.span, written.span));
            }
            names.push(name.clone());
            values.push(value);
        }
        let columns = self.column_list(&target.table, &names)?;
        let row = columns
            .into_iter()
            .zip(values)
            .map(|(column, value)| Ok((column, self.column_value(value, target, column)?)));
        let row = row.collect::<Result<_>>()?;
        self.changed_row(target, row)
    }

    fn column_value(&mut self, value: &ast::Expr, target: &Target, column: usize) -> Result<Expr> {
        let value =
            if is_default(value) { self.default(target, column)? } else { self.expr(value)? };
        self.plain(value, "DML")
    }

    fn changed_row(&self, target: &Target, given: Vec<(usize, Expr)>) -> Result<Action> {
        Ok(Action::Update(self.spread(target, given)?))
    }

    fn new_row(&mut self, target: &Target, given: Vec<(usize, Expr)>) -> Result<Action> {
        let row = self.spread(target, given)?.into_iter().enumerate();
        row.map(|(column, value)| value.map_or_else(|| self.default(target, column), Ok))
            .collect::<Result<_>>()
            .map(Action::Insert)
    }

    /// Puts each value in its column's place, cast to its type.
    fn spread(&self, target: &Target, given: Vec<(usize, Expr)>) -> Result<Vec<Option<Expr>>> {
        let mut row = vec![None; target.table.columns.len()];
        for (column, value) in given {
            row[column] = Some(self.assign(value, &target.table.columns[column])?);
        }
        Ok(row)
    }

    fn default(&mut self, Target { table, span, .. }: &Target, column: usize) -> Result<Expr> {
        let value = match table.rules.get(column).and_then(|rule| rule.default.as_ref()) {
            None => Expr::default(),
            Some(&ColumnDefault::Sequence(id)) => Expr::leaf(Kind::NextValue(id), Type::INTEGER),
            Some(ColumnDefault::Expr(sql)) => {
                self.inline(&sql.source, &table.namespace, *span, |binder| {
                    binder.row_expr(sql, &[])
                })?
            }
        };
        self.assign(value, &table.columns[column])
    }

    /// The positions of the named columns, or of all if none is named.
    fn column_list(&mut self, table: &Table, names: &[ast::ObjectName]) -> Result<Vec<usize>> {
        let mut columns = Vec::new();
        for name in names {
            let name = self.name(name)?;
            let Some(column) = table.columns.iter().position(|column| column.name == name.last())
            else {
                let invalid = |binder: &mut Self| {
                    Ok(binder.invalid_identifier(
                        &name.parts[name.parts.len() - 1..],
                        name.span,
                        name.span,
                    ))
                };
                return Err(self.in_scope(Scope::of_row(&table.columns), invalid)?.0);
            };
            if columns.contains(&column) {
                return Err(Diagnostic::compilation(format_args!(
                    "duplicate column name '{name}'"
                ))
                .code("002025")
                .at(name.span));
            }
            columns.push(column);
        }
        Ok(if names.is_empty() { (0..table.columns.len()).collect() } else { columns })
    }

    fn target_factor(&mut self, factor: &TableFactor) -> Result<(From, Target)> {
        let TableFactor::Table { name, alias, args: None, version: None, sample: None, .. } =
            factor
        else {
            return Err(Diagnostic::compilation("DML statement's target must be a table."));
        };
        let (from, target) = self.target_named(name)?;
        Ok((self.aliased(from, alias.as_ref())?, target))
    }

    fn target_named(&mut self, name: &ast::ObjectName) -> Result<(From, Target)> {
        let name = self.name(name)?;
        let (from, id, source) = self.target(&name)?;
        let table = Rc::clone(&self.mentions.sources[source].table);
        Ok((from, Target { source, table, id, span: name.span }))
    }

    /// Narrows `plan` to the row's id and the columns that the clauses read.
    fn statement(
        &mut self,
        verb: Verb,
        target: &Target,
        plan: Plan,
        mut clauses: Vec<Clause>,
    ) -> Result<Statement> {
        let mut read = BTreeSet::new();
        clauses.iter_mut().flat_map(Clause::exprs).for_each(|expr| expr.add_columns(&mut read));
        for expr in
            clauses.iter_mut().flat_map(Clause::exprs).filter(|expr| expr.has(Traits::COLUMN))
        {
            *expr = std::mem::take(expr).renumber(&|column| 1 + read.range(..column).count());
        }
        let (all, span) = (plan.items(), plan.span);
        let items = [("ROW ID".to_owned(), target.id.clone())]
            .into_iter()
            .chain(read.iter().map(|&column| all[column].clone()));
        let plan = plan.project(items, span);
        let unsupported = verdict::of_bound(&plan).unsupported;
        let plan = optimize(plan, self.catalog);

        let (table, mut checks) = (&target.table, Vec::new());
        for check in &table.checks {
            let sql = &check.condition;
            let condition = self.inline(&sql.source, &table.namespace, target.span, |binder| {
                binder
                    .row_expr(sql, &table.columns)
                    .and_then(|condition| binder.coerce(condition, Type::Boolean))
            })?;
            checks.push((
                check.name.clone().unwrap_or_else(|| format!("({})", sql.text())),
                condition,
            ));
        }
        Ok(Statement { verb, target: target.source, plan, clauses, checks, unsupported })
    }
}

impl Clause {
    fn exprs(&mut self) -> Vec<&mut Expr> {
        let values: Vec<&mut Expr> = match &mut self.action {
            Action::Insert(values) => values.iter_mut().collect(),
            Action::Update(values) => values.iter_mut().flatten().collect(),
            Action::Delete => vec![],
        };
        self.condition.iter_mut().chain(values).collect()
    }
}

/// For ALL BY NAME: each column of the target, with the source's column of the same name.
fn by_name(target: &Target, source: &[Named], span: Span) -> Result<Vec<(usize, Expr)>> {
    let listed: Vec<_> = source.iter().filter(|named| named.is_listed()).collect();
    let pair = |(index, column): (usize, &crate::Column)| {
        listed
            .iter()
            .find(|named| named.name == column.name)
            .map(|named| (index, named.expr.clone().at(span)))
    };
    let pairs: Option<Vec<_>> = target.table.columns.iter().enumerate().map(pair).collect();
    pairs.filter(|pairs| pairs.len() == listed.len()).ok_or_else(|| {
        Diagnostic::compilation(
            "ALL BY NAME needs the same number and names of columns in the source and the target.",
        )
        .at(span)
    })
}

fn insert_parts(insert: &ast::Insert) -> Result<(&ast::ObjectName, &ast::Query)> {
    let ast::Insert {
        insert_token,
        optimizer_hints: _,
        into: _,
        columns: _,
        overwrite: _,
        has_table_keyword,
        or,
        ignore,
        table,
        table_alias,
        by_name,
        source,
        assignments,
        partitioned,
        after_columns,
        overriding,
        on,
        returning,
        output,
        replace_into,
        priority,
        insert_alias,
        settings,
        format_clause,
        multi_table_insert_type,
        multi_table_into_clauses: _,
        multi_table_when_clauses: _,
        multi_table_else_clause: _,
    } = insert;
    let span = spans::token(insert_token);
    if multi_table_insert_type.is_some() {
        return Err(Diagnostic::not_simulated("INSERT ALL and INSERT FIRST").at(span));
    }
    refuse_foreign(
        &[
            (
                on.is_some() || or.is_some() || *ignore || *replace_into,
                "Handling conflicts in INSERT, for which there is MERGE,",
            ),
            (returning.is_some() || output.is_some(), "RETURNING"),
            (partitioned.is_some() || !after_columns.is_empty(), "PARTITION in INSERT"),
            (table_alias.is_some() || insert_alias.is_some(), "An alias in INSERT"),
            (*by_name || *has_table_keyword || !assignments.is_empty(), "This form of INSERT"),
            (
                overriding.is_some()
                    || priority.is_some()
                    || settings.is_some()
                    || format_clause.is_some(),
                "This clause of INSERT",
            ),
        ],
        span,
    )?;
    match (table, source) {
        (ast::TableObject::TableName(name), Some(query)) => Ok((name, query)),
        _ => Err(foreign("This form of INSERT", span)),
    }
}

fn is_default(value: &ast::Expr) -> bool {
    matches!(value, ast::Expr::Identifier(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case("DEFAULT"))
}

pub fn wrong_value_count(expected: usize, found: usize) -> Diagnostic {
    Diagnostic::compilation(format_args!(
        "Insert value list does not match column list expecting {expected} but got {found}"
    ))
    .code("002020")
}
