//! Evaluates expressions on rows.

use std::{borrow::Cow, ops::Deref};

use lagline_diagnostic::{Diagnostic, Result, units};
use lagline_functions::{
    Context, cast, try_cast,
    work::{comparing, converting, copying, extent},
};
use lagline_value::{Type, Value, as_decimal, compare, identical, value_bytes};
use smallvec::SmallVec;

use crate::{
    operators,
    plan::{Expr, Kind, Lambda, Traits},
    run::{Detached, Env, Held},
};

/// The values of a key or of a call's arguments.
pub type Values<'a> = SmallVec<[Operand<'a>; 3]>;

/// Borrows from its row or its literal if it can. It is a quarter the size of a `Cow`, which counts
/// because keys are moved and sorted, and WebAssembly is slow to copy more than a few words.
pub enum Operand<'a> {
    Borrowed(&'a Value),
    Computed(Box<Value>),
}

impl Deref for Operand<'_> {
    type Target = Value;

    #[inline]
    fn deref(&self) -> &Value {
        match self {
            Self::Borrowed(value) => value,
            Self::Computed(value) => value,
        }
    }
}

/// A row, or the two halves of a pair that a join has yet to accept.
#[derive(Clone, Copy)]
pub struct Input<'a>(pub &'a [Value], pub &'a [Value]);

impl<'a> Input<'a> {
    #[inline]
    pub fn get(self, index: usize) -> &'a Value {
        self.0.get(index).unwrap_or_else(|| &self.1[index - self.0.len()])
    }
}

/// For values that are about to be hashed, compared or copied, which is paid for here.
#[inline]
pub fn eval_all<'a>(
    exprs: impl IntoIterator<Item = &'a Expr>,
    row: &'a [Value],
    env: &Env<'a>,
) -> Result<Values<'a>> {
    let values = values_of(exprs, Input(row, &[]), env)?;
    env.run.budget().charge(values.iter().map(|value| units::NODE + extent(value)).sum());
    Ok(values)
}

#[inline]
fn values_of<'a>(
    exprs: impl IntoIterator<Item = &'a Expr>,
    input: Input<'a>,
    env: &Env<'a>,
) -> Result<Values<'a>> {
    let (mut values, mut held) = (Values::new(), Held::new(env));
    for expr in exprs {
        let operand = expr.operand(input, env)?;
        if let Operand::Computed(value) = &operand {
            held.add_made(value_bytes(value))?;
        }
        values.push(operand);
    }
    Ok(values)
}

/// The memory that they hold apart from their row.
pub fn computed_bytes(values: &[Operand]) -> u64 {
    let computed = values.iter().filter(|operand| matches!(operand, Operand::Computed(_)));
    computed.map(|value| value_bytes(value)).sum()
}

/// Calls `body` with the values as a slice of references.
#[inline]
pub fn with_borrowed<T>(values: &[Operand], body: impl FnOnce(&[&Value]) -> T) -> T {
    match values {
        [] => body(&[]),
        [value] => body(&[value]),
        _ => body(&values.iter().map(Deref::deref).collect::<SmallVec<[_; 4]>>()),
    }
}

pub fn owned<T: FromIterator<Value>>(values: Values) -> T {
    let own = |operand| match operand {
        Operand::Borrowed(value) => Value::clone(value),
        Operand::Computed(value) => *value,
    };
    values.into_iter().map(own).collect()
}

/// SQL's three-valued logic: `None` is NULL.
pub fn truth(value: Option<bool>) -> Value {
    value.map_or(Value::Null, Value::Bool)
}

/// `set` is sorted, so a NULL in it comes last.
fn is_in(value: &Value, set: &[Value]) -> Option<bool> {
    match value {
        Value::Null => None,
        _ if set.binary_search_by(|member| compare(member, value)).is_ok() => Some(true),
        _ => (!set.last().is_some_and(Value::is_null)).then_some(false),
    }
}

impl Expr {
    #[inline]
    pub fn eval<'a>(&'a self, row: &'a [Value], env: &Env<'a>) -> Result<Cow<'a, Value>> {
        self.eval_on(Input(row, &[]), env)
    }

    /// Whether a condition is true, rather than false or NULL.
    pub fn holds(&self, row: &[Value], env: &Env) -> Result<bool> {
        Ok(self.truth_on(Input(row, &[]), env)? == Some(true))
    }

    #[inline]
    fn eval_on<'a>(&'a self, input: Input<'a>, env: &Env<'a>) -> Result<Cow<'a, Value>> {
        match self.at_hand(input) {
            Some(value) => Ok(Cow::Borrowed(value)),
            None => self.compute(input, env).map_err(|error| error.at(self.span)),
        }
    }

    #[inline]
    fn operand<'a>(&'a self, input: Input<'a>, env: &Env<'a>) -> Result<Operand<'a>> {
        if let Some(value) = self.at_hand(input) {
            return Ok(Operand::Borrowed(value));
        }
        Ok(match self.eval_on(input, env)? {
            Cow::Borrowed(value) => Operand::Borrowed(value),
            Cow::Owned(value) => Operand::Computed(Box::new(value)),
        })
    }

    /// Its value, if that needs no computing.
    #[inline]
    fn at_hand<'a>(&'a self, input: Input<'a>) -> Option<&'a Value> {
        match &self.kind {
            &Kind::Column(index) => Some(input.get(index)),
            Kind::Literal(value) | Kind::Session(_, value) => Some(value),
            _ => None,
        }
    }

    /// Calls `body` with its value, which is never moved.
    #[inline]
    fn with_value<T>(
        &self,
        input: Input,
        env: &Env,
        body: impl FnOnce(&Value) -> Result<T>,
    ) -> Result<T> {
        let (computed, mut held);
        body(match self.at_hand(input) {
            Some(value) => value,
            None => {
                computed = self.compute(input, env).map_err(|error| error.at(self.span))?;
                held = Held::new(env);
                held.add_made(value_bytes(&computed))?;
                &computed
            }
        })
    }

    /// Calls `body` with the values of its two arguments.
    #[inline]
    fn with_pair<T>(
        &self,
        input: Input,
        env: &Env,
        body: impl FnOnce(&Value, &Value) -> Result<T>,
    ) -> Result<T> {
        self.args[0].with_value(input, env, |a| self.args[1].with_value(input, env, |b| body(a, b)))
    }

    pub fn truth_on(&self, input: Input, env: &Env) -> Result<Option<bool>> {
        let (args, budget) = (&self.args, env.run.budget());
        budget.charge(units::NODE);
        Ok(match &self.kind {
            Kind::Compare(comparison) => self.with_pair(input, env, |a, b| {
                budget.charge(comparing(a, b));
                Ok((!a.is_null() && !b.is_null()).then(|| comparison.holds(compare(a, b))))
            })?,
            Kind::NotDistinct => self.with_pair(input, env, |a, b| {
                budget.charge(comparing(a, b));
                Ok(Some(compare(a, b).is_eq()))
            })?,
            Kind::InSet(set) => args[0].with_value(input, env, |value| {
                budget.charge(extent(value));
                Ok(is_in(value, set))
            })?,
            Kind::IsNull => Some(args[0].eval_on(input, env)?.is_null()),
            Kind::Not => args[0].truth_on(input, env)?.map(|truth| !truth),
            Kind::And | Kind::Or => {
                let decisive = matches!(self.kind, Kind::Or);
                let mut result = Some(!decisive);
                for arg in args {
                    match arg.truth_on(input, env)? {
                        Some(truth) if truth == decisive => return Ok(Some(decisive)),
                        Some(_) => {}
                        None => result = None,
                    }
                }
                result
            }
            _ => match *self.eval_on(input, env)? {
                Value::Bool(truth) => Some(truth),
                _ => None,
            },
        })
    }

    fn compute<'a>(&'a self, input: Input<'a>, env: &Env<'a>) -> Result<Cow<'a, Value>> {
        let args = &self.args;
        let value = match &self.kind {
            &Kind::Parameter(index) => return Ok(Cow::Borrowed(&env.parameters[index])),
            Kind::Previous => return Ok(Cow::Borrowed(env.previous_stage)),
            Kind::AsNumber => match args[0].eval_on(input, env)? {
                exact if as_decimal(&exact).is_some() => return Ok(exact),
                other => cast(&other, Type::Variant, Type::Float, env.context)?,
            },
            Kind::Stages => self.stages(input, env)?,
            Kind::Call(call) if args.len() == 2 => {
                self.with_pair(input, env, |a, b| call.invoke(&[a, b], env.context))?
            }
            Kind::Call(call) if !call.is_seeded() => {
                with_borrowed(&values_of(args, input, env)?, |args| call.invoke(args, env.context))?
            }
            Kind::Counter => Value::I64(env.run.next_count(self).cast_signed()),
            Kind::Cast | Kind::TryCast => {
                let convert = if matches!(self.kind, Kind::Cast) { cast } else { try_cast };
                let from = args[0].eval_on(input, env)?;
                let to = convert(&from, args[0].ty, self.ty, env.context)?;
                env.run.budget().charge(converting(&from, &to));
                to
            }
            Kind::Compare(_)
            | Kind::NotDistinct
            | Kind::InSet(_)
            | Kind::IsNull
            | Kind::Not
            | Kind::And
            | Kind::Or => truth(self.truth_on(input, env)?),
            Kind::Case => {
                for branch in args.chunks_exact(2) {
                    if branch[0].truth_on(input, env)? == Some(true) {
                        return branch[1].eval_on(input, env);
                    }
                }
                return args[args.len() - 1].eval_on(input, env);
            }
            Kind::Coalesce => {
                env.run.budget().charge(units::NODE * args.len() as u64 / 2);
                for arg in args {
                    let value = arg.eval_on(input, env)?;
                    if !value.is_null() {
                        return Ok(value);
                    }
                }
                Value::Null
            }
            _ => self.compute_rare(input, env)?,
        };
        env.run.budget().spend(units::NODE + copying(&value))?;
        Ok(Cow::Owned(value))
    }

    #[inline(never)]
    fn stages(&self, input: Input, env: &Env) -> Result<Value> {
        self.args.iter().try_fold(Value::Null, |previous, stage| {
            Ok(stage.eval_on(input, &Env { previous_stage: &previous, ..*env })?.into_owned())
        })
    }

    /// Apart from [`compute`](Self::compute), whose stack frame is on the path of every row.
    #[inline(never)]
    fn compute_rare(&self, input: Input, env: &Env) -> Result<Value> {
        let mut args: Vec<Value> = owned(values_of(&self.args, input, env)?);
        let budget = env.run.budget();
        budget.spend(args.iter().map(|arg| units::NODE + copying(arg)).sum())?;
        match &self.kind {
            Kind::Call(seeded) => {
                seeded.invoke_nth(env.run.next_count(self), &[&args[0]], env.context)
            }
            &Kind::Collated(operation, collation) => {
                budget.spend(units::COLLATED_BYTE * args.iter().map(extent).sum::<u64>())?;
                operation.apply(collation, &args)
            }
            Kind::Subquery(subquery) => operators::answer(subquery, &args, env),
            Kind::Function { body, .. } => {
                Ok(body.eval(&[], &Env { parameters: &args, ..*env })?.into_owned())
            }
            Kind::Lambda { lambda, body } => {
                let Value::List(items) = std::mem::replace(&mut args[0], Value::Null) else {
                    return Ok(Value::Null);
                };
                env.run.count_processed(items.len())?;
                if *lambda == Lambda::Reduce {
                    let starts = !args[1].is_null();
                    for item in items.into_iter().filter(|_| starts) {
                        args[0] = item;
                        args[1] = body.eval(&[], &Env { parameters: &args, ..*env })?.into_owned();
                        budget.spend(copying(&args[1]))?;
                    }
                    return Ok(args.swap_remove(1));
                }
                let (mut results, mut held) = (Vec::new(), Held::new(env));
                for item in items {
                    args[0] = item;
                    let result = body.eval(&[], &Env { parameters: &args, ..*env })?.into_owned();
                    held.add(value_bytes(&result))?;
                    match (lambda, result) {
                        (Lambda::Transform, result) => results.push(result),
                        (Lambda::Filter, Value::Bool(true)) => results.push(args[0].clone()),
                        _ => {}
                    }
                }
                results.shrink_to_fit();
                let list = Value::List(results);
                lagline_functions::check_nesting(&list).map(|()| list)
            }
            Kind::SystemCall(action) => {
                env.run.runtime.perform(action).map(|()| action.answer.clone())
            }
            &Kind::CallOut(function) => env.run.runtime.call_out(function, &args),
            &Kind::NextValue(sequence) => env.run.runtime.next_value(sequence),
            _ => Err(Diagnostic::internal("an aggregate or a window was left in an expression")),
        }
    }

    /// Whether this is a function of the clock and of nothing else that changes.
    pub fn is_clock_term(&self) -> bool {
        self.has(Traits::CLOCK) && !self.has(Traits::PER_ROW)
    }

    /// The value of an expression that reads no row, or `None` if it fails.
    pub fn value_at(&self, context: &Context) -> Option<Value> {
        Detached::new(context).with_env(|env| self.eval(&[], env).ok().map(Cow::into_owned))
    }

    /// Whether any largest subexpression of the clock alone differs between the two contexts.
    pub fn clock_moved(&self, before: &Context, after: &Context) -> bool {
        if !self.has(Traits::CLOCK) {
            return false;
        }
        if self.is_clock_term() {
            return match (self.value_at(before), self.value_at(after)) {
                (Some(before), Some(after)) => !identical(&before, &after),
                _ => true,
            };
        }
        self.args.iter().chain(self.body()).any(|part| part.clock_moved(before, after))
    }

    /// This with its clock terms computed once, ahead of the rows. A volatile expression is never
    /// copied, because the run finds its counters by their addresses.
    pub fn settled(&self, env: &Env) -> Cow<'_, Self> {
        fn settle(expr: Expr, context: &Context) -> Expr {
            match expr.is_clock_term().then(|| expr.value_at(context)).flatten() {
                Some(value) => Expr::literal(value, expr.ty).at(expr.span),
                None if expr.has(Traits::CLOCK) => expr.map_args(|arg| settle(arg, context)),
                None => expr,
            }
        }
        match self.has(Traits::CLOCK) && !self.has(Traits::VOLATILE) {
            true => Cow::Owned(settle(self.clone(), env.context)),
            false => Cow::Borrowed(self),
        }
    }
}
