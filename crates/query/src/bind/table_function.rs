//! Table functions and LATERAL: the items of FROM that may read the columns before them.

use std::{borrow::Cow, rc::Rc};

use lagline_diagnostic::{Diagnostic, Notice, Result, Span};
use lagline_syntax::{Name, fold};
use lagline_value::{Type, Value};
use sqlparser::ast::{self, TableFactor};

use super::{
    Binder,
    call::{argument_list, named_arguments, unknown_function},
    foreign,
    from::{Dependent, Factor, From, Lateral, table_call_with_clause},
    scope::Named,
    spans,
    table::plan_of,
};
use crate::{
    Argument, Column,
    collation::{effective, is_lenient},
    plan::{Expansion, Expr, Flatten, FlattenColumn, Kind, Op, Plan},
    verdict::LATERAL_JOINS,
};

impl Binder<'_> {
    /// Binds in the scope of the columns before the item.
    pub(super) fn lateral_factor(&mut self, factor: &TableFactor) -> Result<Factor> {
        let (name, args, alias) = match factor {
            _ if let Some((call, sample)) = table_call_with_clause(factor) => {
                return self.sampled_call(&call, sample).map(Factor::independent);
            }
            TableFactor::Derived { lateral: _, subquery, alias, sample: None } => {
                let (plan, captures) = self.enclosed(vec![], |binder| binder.query(subquery))?;
                let From { plan, columns, span } = self.derived(plan, subquery, alias.as_ref())?;
                return Ok(match captures.is_empty() {
                    true => {
                        let plan = plan.untrackable(
                            LATERAL_JOINS,
                            span,
                            Some("It reads nothing before it, so leave LATERAL out."),
                        );
                        Factor::independent(From { plan, columns, span })
                    }
                    false => Factor::Dependent(Lateral {
                        op: Dependent::Plan(Box::new(plan), captures),
                        columns,
                        span,
                    }),
                });
            }
            TableFactor::Function { lateral: _, name, args, with_ordinality: false, alias } => {
                (name, Cow::from(&args[..]), alias)
            }
            TableFactor::TableFunction { expr: ast::Expr::Function(call), alias }
                if call.over.is_none() =>
            {
                (&call.name, table_arguments(call), alias)
            }
            TableFactor::TableFunction { expr: ast::Expr::Function(call), .. } => {
                return Err(Diagnostic::not_simulated("OVER on a table function")
                    .at(self.place(spans::name(&call.name))));
            }
            TableFactor::TableFunction { expr, alias } => {
                let name = self.identified(&[expr], self.span(expr))?;
                let from = self.named_table(&name)?;
                return self.aliased(from, alias.as_ref()).map(Factor::independent);
            }
            TableFactor::Derived { .. } => {
                return Err(Diagnostic::not_simulated("SAMPLE of a lateral table"));
            }
            _ => return Err(foreign("This kind of lateral table", Span::default())),
        };
        let span = self.place(spans::with_group(&self.text.source, spans::name(name)));
        let name = self.name(name)?;
        let bound = self.table_call(&name, &args, span).map_err(|error| error.at(span))?;
        Ok(match (bound, alias) {
            (Factor::Independent(from), _) => {
                Factor::independent(self.aliased(*from, alias.as_ref())?)
            }
            (Factor::Dependent(lateral), Some(alias)) => Factor::Dependent(Lateral {
                columns: self.under_alias(lateral.columns, alias)?,
                ..lateral
            }),
            (dependent, None) => dependent,
        })
    }

    fn sampled_call(
        &mut self,
        call: &TableFactor,
        sample: Option<&ast::TableSampleKind>,
    ) -> Result<From> {
        let from = match self.scope.columns.is_empty() {
            true => self.factor(call)?,
            false => match self.lateral_factor(call)? {
                Factor::Independent(from) => *from,
                Factor::Dependent(Lateral { span, .. }) => {
                    return Err(Diagnostic::not_simulated("SAMPLE of a lateral table").at(span));
                }
            },
        };
        self.sampled(from, sample)
    }

    fn table_call(&mut self, name: &Name, args: &[ast::FunctionArg], span: Span) -> Result<Factor> {
        let relation = Rc::default();
        let op = match (&name.parts[..], name.last()) {
            ([_], "FLATTEN") => self.flatten(args, span)?,
            ([_], "SPLIT_TO_TABLE") => self.split_to_table(name, Expansion::Split, args, span)?,
            ([_], "STRTOK_SPLIT_TO_TABLE") => {
                self.split_to_table(name, Expansion::Tokens, args, span)?
            }
            ([_], "GETNEXTVAL") => self.next_values(args, span)?,
            ([_], "GENERATOR") => {
                return Ok(Factor::independent(From::new(
                    self.generator(args, span)?,
                    relation,
                    span,
                )));
            }
            _ if self.catalog.user_functions(name, &self.text.namespace).is_empty() => {
                return Ok(Factor::independent(From::new(
                    self.system_rows(name, args, span)?,
                    relation,
                    span,
                )));
            }
            _ => {
                let (plan, args) = self.user_table_call(name, args, span)?;
                let args = args
                    .into_iter()
                    .map(|arg| self.plain(arg, "FROM clause"))
                    .collect::<Result<_>>()?;
                Dependent::Plan(Box::new(plan), args)
            }
        };
        let columns = match &op {
            Dependent::Plan(plan, _) => Named::all_of(&plan.columns, &relation),
            Dependent::Flatten(_, columns) => Named::all_of(columns, &relation),
        };
        Ok(Factor::Dependent(Lateral { op, columns, span }))
    }

    fn system_rows(&mut self, name: &Name, args: &[ast::FunctionArg], span: Span) -> Result<Plan> {
        let mut arguments = Vec::new();
        for (parameter, arg) in named_arguments(args, span)? {
            // A function that is not here may well take columns, so that is the error to give.
            let datum = self.constant(arg).map_err(|error| {
                let is_unknown = matches!(self.catalog.table_function(name, &[]), Ok(None));
                if is_unknown { unknown_function(name) } else { error }
            })?;
            arguments.push(Argument { name: parameter, datum, span: self.span(arg) });
        }
        let rows =
            self.catalog.table_function(name, &arguments)?.ok_or_else(|| unknown_function(name))?;
        Ok(plan_of(&rows, span).untrackable(
            &format!("the table function {}", name.last()),
            span,
            None,
        ))
    }

    fn generator(&mut self, args: &[ast::FunctionArg], span: Span) -> Result<Plan> {
        let [rows, time] = arranged("GENERATOR", ["ROWCOUNT", "TIMELIMIT"], args, span)?;
        let rows = rows.map(|rows| self.count(rows)).transpose()?.flatten();
        if let Some(time) = time {
            let span = self.span(time);
            if rows.is_none() {
                let what = "TIMELIMIT without ROWCOUNT, which depends on a real warehouse's speed";
                return Err(Diagnostic::not_simulated(what).at(span));
            }
            self.amount(time)?;
            let message = "TIMELIMIT has no effect: ROWCOUNT is always reached first.";
            self.notice(Notice::new("no_effect", message).at(span));
        }
        Ok(Plan::new(Op::Generate(rows.unwrap_or(0)), vec![], [], span))
    }

    fn flatten(&mut self, args: &[ast::FunctionArg], span: Span) -> Result<Dependent> {
        let [input, path, outer, recursive, mode] =
            arranged("FLATTEN", ["INPUT", "PATH", "OUTER", "RECURSIVE", "MODE"], args, span)?;
        let mut input = self.row_argument(input, "INPUT")?;
        if !(input.ty.is_semi_structured() || input.ty == Type::Null) {
            let message = format!("invalid type [{}] for parameter 'INPUT'", input.ty);
            let help = "FLATTEN takes a VARIANT, an OBJECT or an ARRAY. PARSE_JSON and SPLIT make \
                        one from text.";
            return Err(Diagnostic::compilation(message).help(help).at(input.span));
        }
        let mut option = |arg: Option<&ast::Expr>, ty| {
            arg.map_or(Ok(Value::Null), |arg| self.constant_as(arg, ty))
        };
        let text = |value| if let Value::Str(text) = value { text } else { String::new() };
        let (path, mode) = (text(option(path, Type::TEXT)?), text(option(mode, Type::TEXT)?));
        let outer = matches!(option(outer, Type::Boolean)?, Value::Bool(true));
        let recursive = matches!(option(recursive, Type::Boolean)?, Value::Bool(true));
        let (objects, arrays) = match mode.to_uppercase().as_str() {
            "" | "BOTH" => (true, true),
            "OBJECT" => (true, false),
            "ARRAY" => (false, true),
            _ => {
                return Err(Diagnostic::compilation(
                    "The MODE of FLATTEN is 'OBJECT', 'ARRAY' or 'BOTH'.",
                ));
            }
        };
        if !path.is_empty() {
            input = self.builtin("GET_PATH", vec![input, Expr::text(&path)], span)?;
        }
        let columns = [
            (FlattenColumn::Seq, "SEQ", Type::INTEGER),
            (FlattenColumn::Key, "KEY", Type::TEXT),
            (FlattenColumn::Path, "PATH", Type::TEXT),
            (FlattenColumn::Index, "INDEX", Type::INTEGER),
            (FlattenColumn::Value, "VALUE", Type::Variant),
            (FlattenColumn::This, "THIS", Type::Variant),
        ];
        Ok(expanding(
            Expansion::Json { path, outer, recursive, objects, arrays },
            vec![input],
            &columns,
        ))
    }

    fn split_to_table(
        &mut self,
        name: &Name,
        expansion: Expansion,
        args: &[ast::FunctionArg],
        span: Span,
    ) -> Result<Dependent> {
        let [text, delimiter] = arranged(name.last(), ["STRING", "DELIMITER"], args, span)?;
        let text = self.row_argument(text, "STRING")?;
        let delimiter = match (&expansion, delimiter) {
            (Expansion::Tokens, None) => Expr::text(" "),
            _ => self.row_argument(delimiter, "DELIMITER")?,
        };
        if let Some(collation) = [&text, &delimiter]
            .iter()
            .find_map(|arg| effective(arg.ty).filter(|&it| is_lenient(it)))
        {
            let what = format!("{name} under the collation '{collation}'");
            return Err(Diagnostic::not_simulated(what).help("FLATTEN what SPLIT gives."));
        }
        let bound = vec![self.coerce(text, Type::TEXT)?, self.coerce(delimiter, Type::TEXT)?];
        let columns = [
            (FlattenColumn::Seq, "SEQ", Type::INTEGER),
            (FlattenColumn::Index, "INDEX", Type::INTEGER),
            (FlattenColumn::Value, "VALUE", Type::TEXT),
        ];
        Ok(expanding(expansion, bound, &columns))
    }

    /// `GETNEXTVAL(sequence)`, which draws once for each row before it.
    fn next_values(&self, args: &[ast::FunctionArg], span: Span) -> Result<Dependent> {
        let parts = match arranged("GETNEXTVAL", ["SEQUENCE"], args, span)? {
            [Some(ast::Expr::Identifier(ident))] => vec![fold(ident)],
            [Some(ast::Expr::CompoundIdentifier(idents))] => idents.iter().map(fold).collect(),
            _ => return Err(Diagnostic::compilation("GETNEXTVAL takes the name of a sequence.")),
        };
        let name = Name { parts, span };
        let sequence = self.catalog.sequence(&name, &self.text.namespace);
        let sequence = sequence.ok_or_else(|| Diagnostic::missing("Sequence", &name))?;
        let draw = Expr::leaf(Kind::NextValue(sequence), Type::INTEGER).at(span);
        let plan = Plan::unit().project([("NEXTVAL".to_owned(), draw)], span);
        Ok(Dependent::Plan(Box::new(plan), vec![]))
    }

    fn row_argument(&mut self, arg: Option<&ast::Expr>, name: &str) -> Result<Expr> {
        let arg = arg.ok_or_else(|| {
            Diagnostic::compilation(format_args!("missing required argument [{name}]"))
        })?;
        let arg = self.expr(arg)?;
        self.plain(arg, "FROM clause")
    }
}

/// A query that is the only argument needs no brackets of its own.
fn table_arguments(call: &ast::Function) -> Cow<'_, [ast::FunctionArg]> {
    match &call.args {
        ast::FunctionArguments::Subquery(query) => {
            vec![ast::FunctionArg::Unnamed(ast::Expr::Subquery(query.clone()).into())].into()
        }
        _ => argument_list(call).into(),
    }
}

fn expanding(
    expansion: Expansion,
    args: Vec<Expr>,
    columns: &[(FlattenColumn, &str, Type)],
) -> Dependent {
    let (columns, described) =
        columns.iter().map(|&(column, name, ty)| (column, Column::new(name, ty))).unzip();
    Dependent::Flatten(
        Flatten { expansion, args, carried: vec![], columns, read: vec![] },
        described,
    )
}

/// Puts arguments, given by position or by name, in the order of `names`.
fn arranged<'a, const N: usize>(
    function: &str,
    names: [&str; N],
    args: &'a [ast::FunctionArg],
    span: Span,
) -> Result<[Option<&'a ast::Expr>; N]> {
    let mut arranged = [None; N];
    for (position, (name, arg)) in named_arguments(args, span)?.into_iter().enumerate() {
        let position = name
            .as_ref()
            .map_or(Some(position), |name| names.iter().position(|known| known == name));
        match position.and_then(|position| arranged.get_mut(position)) {
            Some(slot @ None) => *slot = Some(arg),
            _ => {
                let message = format!(
                    "invalid argument for function [{function}]: it takes {}, each once",
                    names.join(", ")
                );
                return Err(Diagnostic::compilation(message));
            }
        }
    }
    Ok(arranged)
}
