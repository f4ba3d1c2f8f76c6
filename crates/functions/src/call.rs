//! A resolved call of a scalar function, and the view that a function's body has of it.

use std::{any::Any, cell::RefCell, collections::BTreeMap, rc::Rc};

use lagline_diagnostic::{Diagnostic, Result};
use lagline_value::{Type, Value, as_array};

use crate::{
    Argument, Context, Function,
    binding::Binding,
    error::malformed,
    function::{Body, Implementation},
    number::Exact,
    time::{Moment, Part, Unit, Weeks},
    work::extent,
};

/// What a call counts for before any of its arguments, in bytes at its pace.
const CALL_BYTES: u64 = 16;

#[derive(Debug, Clone)]
pub struct Call {
    function: &'static Function,
    body: Body,
    parameters: Vec<Type>,
    returns: Type,
    part: Option<Part>,
    /// Whether the second argument, where a pattern stands, is the same for every row.
    has_fixed_pattern: bool,
    /// A cache, such as a compiled pattern. Forks of an account share it, so no result may depend
    /// on what it holds.
    memo: RefCell<Option<Rc<dyn Any>>>,
}

impl Function {
    /// Resolves a call of a scalar function.
    pub fn call(&'static self, args: &[Argument]) -> Result<Call> {
        let Implementation::Scalar(body) = self.implementation else {
            return Err(Diagnostic::internal(format!("{} is not a scalar function", self.name())));
        };
        let mut binding = Binding::new(self, args)?;
        let (body, returns) = match (binding.is_bytewise()?, binding.resolve()?) {
            (true, Type::Text { .. }) => (bytewise as Body, Type::BINARY),
            (true, returns) => (bytewise as Body, returns),
            (false, returns) => (body, returns),
        };
        let Binding { parameters, part, .. } = binding;
        let has_fixed_pattern = args.get(1).is_some_and(|arg| arg.constant.is_some());
        Ok(Call {
            function: self,
            body,
            parameters,
            returns,
            part,
            has_fixed_pattern,
            memo: RefCell::default(),
        })
    }
}

/// Runs a function of text on BINARY, with the character of the same number for each byte.
fn bytewise(a: &Args) -> Result<Value> {
    let Implementation::Scalar(body) = a.call.function.implementation else {
        return Err(malformed("a scalar function"));
    };
    let as_text = |&value: &&Value| match value {
        Value::Bytea(bytes) => Value::Str(bytes.iter().copied().map(char::from).collect()),
        other => other.clone(),
    };
    a.spend_on(a.values.iter().map(|value| extent(value) as usize).sum(), 10)?;
    let values: Vec<_> = a.values.iter().map(as_text).collect();
    match body(&Args { values: &values.iter().collect::<Vec<_>>(), ..*a })? {
        Value::Str(text) => Ok(Value::Bytea(text.chars().map(|c| c as u8).collect())),
        other => Ok(other),
    }
}

impl Call {
    pub fn function(&self) -> &'static Function {
        self.function
    }

    /// The type to cast each argument to.
    pub fn parameters(&self) -> &[Type] {
        &self.parameters
    }

    pub fn returns(&self) -> Type {
        self.returns
    }

    pub fn has_unit_under_a_day(&self) -> bool {
        matches!(self.part, Some(Part::Of(unit)) if unit.is_under_a_day())
    }

    /// Whether it gives a sequence of results, as `RANDOM(42)` does. The caller counts the rows, and
    /// asks for each result with [`Self::invoke_nth`].
    #[inline]
    pub fn is_seeded(&self) -> bool {
        self.function.takes_seed && !self.parameters.is_empty()
    }

    /// `args` have the types of [`Self::parameters`].
    #[inline]
    pub fn invoke(&self, args: &[&Value], cx: &Context) -> Result<Value> {
        self.invoke_nth(0, args, cx)
    }

    /// The result of a seeded call that has served `nth` rows already.
    #[inline]
    pub fn invoke_nth(&self, nth: u64, args: &[&Value], cx: &Context) -> Result<Value> {
        if !self.function.sees_nulls && args.iter().any(|arg| matches!(arg, Value::Null)) {
            return Ok(Value::Null);
        }
        let pace = self.function.pace;
        if pace == 0 {
            return (self.body)(&Args { values: args, call: self, cx, nth });
        }
        let bytes: u64 = args.iter().map(|arg| extent(arg)).sum();
        cx.budget.spend(pace * (CALL_BYTES + bytes))?;
        let result = (self.body)(&Args { values: args, call: self, cx, nth });
        result.inspect(|value| cx.budget.charge(pace * extent(value)))
    }
}

impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        (self.function, &self.parameters, self.returns, self.part)
            == (other.function, &other.parameters, other.returns, other.part)
    }
}

/// The arguments of one invocation, already cast to the types that the entry asked for.
pub(crate) struct Args<'a> {
    pub values: &'a [&'a Value],
    pub cx: &'a Context,
    /// For a seeded call, the position in its sequence.
    pub nth: u64,
    call: &'a Call,
}

impl<'a> Args<'a> {
    pub fn name(&self) -> &'static str {
        self.call.function.name()
    }

    pub fn returns(&self) -> Type {
        self.call.returns
    }

    pub fn has(&self, i: usize) -> bool {
        i < self.values.len()
    }

    /// An argument that was left out is NULL.
    #[inline]
    pub fn value(&self, i: usize) -> &'a Value {
        static NULL: Value = Value::Null;
        self.values.get(i).copied().unwrap_or(&NULL)
    }

    pub fn ty(&self, i: usize) -> Type {
        self.call.parameters.get(i).copied().unwrap_or(Type::Null)
    }

    pub fn text(&self, i: usize) -> Result<&'a str> {
        if let Value::Str(text) = self.value(i) { Ok(text) } else { Err(malformed("text")) }
    }

    pub fn text_or(&self, i: usize, default: &'a str) -> Result<&'a str> {
        if self.has(i) { self.text(i) } else { Ok(default) }
    }

    pub fn bytes(&self, i: usize) -> Result<&'a [u8]> {
        if let Value::Bytea(bytes) = self.value(i) {
            Ok(bytes)
        } else {
            self.text(i).map(str::as_bytes)
        }
    }

    pub fn exact(&self, i: usize) -> Result<Exact> {
        Exact::of(self.value(i)).ok_or_else(|| malformed("a NUMBER"))
    }

    /// For a position, a length or a count, where anything past 64 bits is simply "too far".
    pub fn int(&self, i: usize) -> Result<i64> {
        Ok(self.exact(i)?.units.clamp((-i64::MAX).into(), i64::MAX.into()) as i64)
    }

    pub fn int_or(&self, i: usize, default: i64) -> Result<i64> {
        if self.has(i) { self.int(i) } else { Ok(default) }
    }

    /// A length, where a negative one is zero.
    pub fn size(&self, i: usize) -> Result<usize> {
        self.int(i).map(to_size)
    }

    pub fn float(&self, i: usize) -> Result<f64> {
        if let &Value::F64(x) = self.value(i) { Ok(x) } else { Err(malformed(Type::Float)) }
    }

    /// `None` for NULL.
    pub fn flag(&self, i: usize) -> Option<bool> {
        if let &Value::Bool(flag) = self.value(i) { Some(flag) } else { None }
    }

    pub fn array(&self, i: usize) -> Result<&'a [Value]> {
        as_array(self.value(i)).ok_or_else(|| malformed(Type::Array))
    }

    pub fn object(&self, i: usize) -> Result<&'a BTreeMap<String, Value>> {
        if let Value::Map(fields) = self.value(i) {
            Ok(fields)
        } else {
            Err(malformed(Type::Object))
        }
    }

    pub fn moment(&self, i: usize) -> Result<Moment> {
        Moment::of(self.value(i), self.ty(i), &self.cx.zone)
    }

    pub fn weeks(&self) -> Weeks {
        self.cx.conventions.weeks
    }

    pub fn part(&self) -> Result<Part> {
        self.call.part.ok_or_else(|| malformed("a date part"))
    }

    pub fn unit(&self) -> Result<Unit> {
        if let Part::Of(unit) = self.part()? { Ok(unit) } else { Err(malformed("a unit of time")) }
    }

    /// Pays for work that is about to be done: `each` units, `times` over.
    pub fn spend_on(&self, times: usize, each: usize) -> Result<()> {
        self.cx.budget.spend((times as u64).saturating_mul(each as u64))
    }

    pub fn has_fixed_pattern(&self) -> bool {
        self.call.has_fixed_pattern
    }

    /// What an earlier row kept, if it is still `usable`; otherwise what `make` gives, now kept.
    /// It is only a cache: a `usable` value must be the one that `make` would give.
    pub fn memo<T: 'static>(
        &self,
        usable: impl FnOnce(&T) -> bool,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Rc<T>> {
        let kept = self.call.memo.take().and_then(|kept| kept.downcast::<T>().ok());
        let memo = match kept {
            Some(kept) if usable(&kept) => kept,
            _ => Rc::new(make()?),
        };
        self.call.memo.replace(Some(memo.clone()));
        Ok(memo)
    }
}

/// Clamps to what 32 bits hold, so that native and WebAssembly builds agree.
pub(crate) fn to_size(n: i64) -> usize {
    n.clamp(0, i32::MAX.into()) as usize
}
