//! Tells a frozen region that grew from one that may have shrunk.
//!
//! The proof is deliberately simple. Where it finds none the table reinitializes, which costs work
//! but is never wrong.

use lagline_functions::Context;
use lagline_value::{Value, compare};

use crate::plan::{Comparison, Expr, Kind, Traits};

/// Bounds the search, which can branch on both predicates at once.
const MAX_PAIRS: usize = 1_000_000;

/// Whether `new` is provably true of every row that `old` is.
pub fn implies(old: &Expr, new: &Expr, context: &Context) -> bool {
    Prover { context, budget: MAX_PAIRS }.implies(old, new)
}

struct Prover<'a> {
    context: &'a Context,
    budget: usize,
}

/// `subject <comparison> bound`, for one of the bounds.
struct Range<'a> {
    subject: &'a Expr,
    comparison: Comparison,
    bounds: Vec<Value>,
    moves: bool,
}

impl Prover<'_> {
    fn implies(&mut self, old: &Expr, new: &Expr) -> bool {
        let Some(budget) = self.budget.checked_sub(1) else { return false };
        self.budget = budget;
        match (&old.kind, &new.kind) {
            _ if old.same(new) => true,
            (Kind::Literal(Value::Bool(false) | Value::Null), _)
            | (_, Kind::Literal(Value::Bool(true))) => true,
            (Kind::Or, _) => old.args.iter().all(|old| self.implies(old, new)),
            (_, Kind::And) => new.args.iter().all(|new| self.implies(old, new)),
            (Kind::And, _) if old.args.iter().any(|old| self.implies(old, new)) => true,
            (_, Kind::Or) => new.args.iter().any(|new| self.implies(old, new)),
            _ => self.range(old).zip(self.range(new)).is_some_and(|(old, new)| new.holds(&old)),
        }
    }

    fn range<'e>(&self, condition: &'e Expr) -> Option<Range<'e>> {
        let (subject, comparison, mut bounds) = match &condition.kind {
            Kind::InSet(set) => (&condition.args[0], Comparison::Eq, set.to_vec()),
            _ => {
                let (subject, comparison, bound) = condition.as_bound()?;
                (subject, comparison, vec![bound.value_at(self.context)?])
            }
        };
        bounds.retain(|bound| !bound.is_null());
        Some(Range { subject, comparison, bounds, moves: condition.has(Traits::CLOCK) })
    }
}

impl Range<'_> {
    fn holds(&self, old: &Self) -> bool {
        use Comparison::{Eq, Ge, Gt, Le, Lt};
        // How the old bound must compare with the new one.
        let required = match (old.comparison, self.comparison) {
            (Eq, new) => new,
            (Lt, Lt | Le) | (Le, Le) => Le,
            (Gt, Gt | Ge) | (Ge, Ge) => Ge,
            (Le, Lt) => Lt,
            (Ge, Gt) => Gt,
            _ => return false,
        };
        let covered = |old: &Value| self.bounds.iter().any(|new| required.holds(compare(old, new)));
        // A region that moves with the clock will outgrow any that stands still.
        self.subject.same(old.subject)
            && (self.moves || !old.moves)
            && old.bounds.iter().all(covered)
    }
}
