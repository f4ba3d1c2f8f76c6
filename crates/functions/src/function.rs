//! One entry of the registry, and the words in which the families' tables are written.

use lagline_diagnostic::Result;
use lagline_value::Value;

use crate::{
    aggregate::Fold,
    binding::{Param, Returns},
    call::Args,
    work::USUAL_PACE,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Scalar,
    Aggregate,
    /// Described here, and run by the window operator.
    Window,
    /// Described here, and run as a relation.
    Table,
    /// Described here. It needs more than its arguments' values, so the binder or the account
    /// implements it.
    Special,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Volatility {
    /// The same arguments always give the same result.
    Immutable,
    /// It also reads [`Context::now`](crate::Context::now).
    Clock,
    /// Each call may give another result.
    Volatile,
}

pub(crate) type Body = fn(&Args) -> Result<Value>;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Implementation {
    Scalar(Body),
    Aggregate(Fold),
    Elsewhere(Kind),
}

#[derive(Debug)]
pub struct Function {
    name: &'static str,
    aliases: &'static [&'static str],
    signature: &'static str,
    summary: &'static str,
    example: &'static str,
    volatility: Volatility,
    argument_names: &'static [&'static str],
    /// The last one stands for any further arguments.
    pub(crate) params: &'static [Param],
    pub(crate) returns: Returns,
    pub(crate) sees_nulls: bool,
    pub(crate) takes_seed: bool,
    pub(crate) pace: u64,
    pub(crate) implementation: Implementation,
}

/// `signature` is both documentation and definition: it gives the name and the arity. Arguments
/// from the first `[` on are optional, and `...` allows any number more.
pub(crate) const fn scalar(
    signature: &'static str,
    params: &'static [Param],
    returns: Returns,
    body: Body,
) -> Function {
    Function::new(signature, params, returns, Implementation::Scalar(body))
}

pub(crate) const fn aggregate(
    signature: &'static str,
    params: &'static [Param],
    returns: Returns,
    fold: Fold,
) -> Function {
    Function::new(signature, params, returns, Implementation::Aggregate(fold))
}

pub(crate) const fn described(kind: Kind, signature: &'static str) -> Function {
    Function::new(signature, &[], Returns::First, Implementation::Elsewhere(kind))
}

impl Function {
    const fn new(
        signature: &'static str,
        params: &'static [Param],
        returns: Returns,
        implementation: Implementation,
    ) -> Self {
        let mut name_length = 0;
        while signature.as_bytes()[name_length] != b'(' {
            name_length += 1;
        }
        Self {
            name: signature.split_at(name_length).0,
            aliases: &[],
            signature,
            summary: "",
            example: "",
            volatility: Volatility::Immutable,
            argument_names: &[],
            params,
            returns,
            sees_nulls: false,
            takes_seed: false,
            pace: USUAL_PACE,
            implementation,
        }
    }

    /// `example` is an expression that can be selected on its own, or is empty.
    pub(crate) const fn doc(self, summary: &'static str, example: &'static str) -> Self {
        Self { summary, example, ..self }
    }

    pub(crate) const fn alias(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub(crate) const fn named(self, argument_names: &'static [&'static str]) -> Self {
        Self { argument_names, ..self }
    }

    /// Opts out of the rule that a NULL argument gives NULL, or makes an aggregate skip the row.
    pub(crate) const fn sees_nulls(self) -> Self {
        Self { sees_nulls: true, ..self }
    }

    pub(crate) const fn reads_clock(self) -> Self {
        Self { volatility: Volatility::Clock, ..self }
    }

    pub(crate) const fn volatile(self) -> Self {
        Self { volatility: Volatility::Volatile, ..self }
    }

    /// Its optional argument is a seed, which stands for a sequence of results.
    pub(crate) const fn takes_seed(self) -> Self {
        Self { takes_seed: true, ..self }
    }

    /// The units of work for each byte of its arguments and result. At 0 only the making of the
    /// result counts, which suits a function that reads no more than it gives.
    pub(crate) const fn pace(self, pace: u64) -> Self {
        Self { pace, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn aliases(&self) -> &'static [&'static str] {
        self.aliases
    }

    pub fn kind(&self) -> Kind {
        match self.implementation {
            Implementation::Scalar(_) => Kind::Scalar,
            Implementation::Aggregate(_) => Kind::Aggregate,
            Implementation::Elsewhere(kind) => kind,
        }
    }

    pub fn volatility(&self) -> Volatility {
        self.volatility
    }

    /// The names by which arguments may be given as `name => value`, in order. Mostly none.
    pub fn argument_names(&self) -> &'static [&'static str] {
        self.argument_names
    }

    pub(crate) fn param(&self, position: usize) -> Param {
        *self.params.get(position).or(self.params.last()).unwrap_or(&Param::Any)
    }

    /// The argument at which a bare word is a date part, even if a column has that name.
    pub fn date_part_position(&self) -> Option<usize> {
        self.params.iter().position(|param| matches!(param, Param::DatePart | Param::DateUnit))
    }

    /// As in `LPAD(text, length [, padding])`.
    pub fn signature(&self) -> &'static str {
        self.signature
    }

    /// One sentence.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// An expression that can be selected on its own. Empty where a call needs a table.
    pub fn example(&self) -> &'static str {
        self.example
    }

    /// The fewest and the most arguments that the signature allows.
    pub(crate) fn arity(&self) -> (usize, usize) {
        let list = self.signature[self.name.len() + 1..].split(')').next().unwrap_or_default();
        let count = |list: &str| list.split(',').filter(|name| !name.trim().is_empty()).count();
        let required = list.split('[').next().unwrap_or_default();
        (count(required), if list.contains("...") { usize::MAX } else { count(list) })
    }
}

/// Entries are unique by name.
impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Function {}
