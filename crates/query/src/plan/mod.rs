//! Plans: trees of typed relational operators, with columns named by position.

mod expr;
mod fields;
mod lineage;
mod window;

use std::rc::Rc;

use lagline_diagnostic::Span;
use lagline_functions::{AggregateCall, Context};
use lagline_value::{Row, SortOrder};

pub use self::{
    expr::{Comparison, Expr, Kind, Lambda, Subquery, Test, Traits},
    fields::Fields,
    window::{Bound, Frame, PendingWindow, Top, Window, WindowCall, WindowFunction},
};
use crate::{Column, Obstacle};

#[derive(Debug, Clone)]
pub struct Plan {
    pub op: Op,
    pub inputs: Vec<Plan>,
    pub columns: Rc<[Column]>,
    /// The SQL that this operator carries out.
    pub span: Span,
    /// Counted at construction, so that the binder can bound what inlining multiplies.
    pub size: usize,
    pub depth: usize,
}

#[derive(Debug, Clone)]
pub enum Op {
    Scan(Scan),
    Rows(Rc<[Row]>),
    /// VALUES that could not be computed at binding.
    Values(Vec<Vec<Expr>>),
    /// So many rows of no columns.
    Generate(u64),
    Filter(Expr),
    /// Drops the rows for which `predicate` is true. A copy that was moved away from the output
    /// passes on a row that it cannot judge, because that row may never have got there.
    Frozen {
        predicate: Expr,
        moved: bool,
    },
    Project(Vec<Expr>),
    /// Appends the id of each stored row, for DML.
    Identify,
    Join(Join),
    AsOf(AsOf),
    Lateral(Lateral),
    /// Indexes its input once, and gives the rows whose `keys` equal a subquery's parameters.
    Lookup(Vec<JoinKey>),
    /// Gives its keys, then its calls.
    Aggregate(Aggregate),
    /// Appends a column for each call.
    Window(Window),
    Flatten(Flatten),
    /// UNION ALL.
    Union,
    /// Runs its second input on the rows of the last round, starting from its first input.
    Recursive,
    /// A CTE that draws random numbers or sequences. It runs once, however often it is mentioned.
    Shared(Rc<Plan>),
    /// The rows of the last round.
    WorkingTable,
    Sort(Vec<SortKey>),
    Limit {
        limit: Option<u64>,
        offset: u64,
    },
    Sample(Sample),
    /// Its input unchanged: the expansion of a construct that Snowflake cannot maintain. It lets
    /// the verdict see what was written, and the optimizer removes it.
    Marked(Rc<Obstacle>),
}

#[derive(Debug, Clone)]
pub struct Scan {
    pub source: usize,
    /// Columns that are the rows' identity, in place of their ids in storage.
    pub key: Option<Vec<usize>>,
    /// The columns that anything reads. Rows are shared with storage, so they pass whole.
    pub used: Vec<usize>,
    /// Conditions of the filter above: a partition in which one cannot hold is skipped.
    pub required: Vec<Expr>,
    /// A partition that lies wholly in this frozen region is skipped too.
    pub frozen: Option<Expr>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
}

impl JoinKind {
    /// Whether the unmatched rows of side 0 (left) or 1 (right) are kept.
    pub fn preserves(self, side: usize) -> bool {
        self == Self::Full || self == [Self::Left, Self::Right][side]
    }
}

#[derive(Debug, Clone)]
pub struct Join {
    pub kind: JoinKind,
    pub keys: Vec<JoinKey>,
    /// Further keys that follow from the residual. Our operator uses them, and Snowflake does not.
    pub implied: Vec<JoinKey>,
    /// Over the left columns followed by the right ones.
    pub residual: Option<Expr>,
    /// Which of those columns it gives.
    pub output: Vec<usize>,
}

impl Join {
    /// The keys by which our operator finds a row's matches.
    pub fn all_keys(&self) -> impl Iterator<Item = &JoinKey> + Clone {
        self.keys.iter().chain(&self.implied)
    }
}

/// An equality between an expression over each side.
#[derive(Debug, Clone)]
pub struct JoinKey {
    pub sides: [Expr; 2],
    pub null_safe: bool,
}

#[derive(Debug, Clone)]
pub struct AsOf {
    pub keys: Vec<JoinKey>,
    pub times: [Expr; 2],
    pub comparison: Comparison,
}

/// Runs `plan` for each input row, with `arguments` as its parameters.
#[derive(Debug, Clone)]
pub struct Lateral {
    pub plan: Rc<Plan>,
    pub arguments: Vec<Expr>,
    pub outer: bool,
}

#[derive(Debug, Clone)]
pub struct Aggregate {
    pub keys: Vec<Expr>,
    pub calls: Vec<Aggregation>,
    /// Written as GROUP BY. Snowflake derives a key from that, but not from DISTINCT or its kin.
    pub is_group_by: bool,
}

#[derive(Debug, Clone)]
pub struct Aggregation {
    pub call: AggregateCall,
    /// The arguments, then the keys of WITHIN GROUP.
    pub args: Vec<Expr>,
    pub span: Span,
}

/// Gives the input's `carried` columns, then its own `columns`.
#[derive(Debug, Clone)]
pub struct Flatten {
    pub expansion: Expansion,
    pub args: Vec<Expr>,
    pub carried: Vec<usize>,
    pub columns: Vec<FlattenColumn>,
    /// What is read of each column that it gives, once the optimizer has found out.
    pub read: Vec<Fields>,
}

#[derive(Debug, Clone)]
pub enum Expansion {
    Json {
        path: String,
        outer: bool,
        recursive: bool,
        objects: bool,
        arrays: bool,
    },
    /// SPLIT_TO_TABLE.
    Split,
    /// STRTOK_SPLIT_TO_TABLE.
    Tokens,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FlattenColumn {
    Seq,
    Key,
    Path,
    Index,
    Value,
    This,
}

#[derive(Debug, Clone)]
pub struct SortKey {
    pub expr: Expr,
    pub order: SortOrder,
}

#[derive(Debug, Clone, Copy)]
pub enum Sample {
    Rows(u64),
    Fraction { fraction: f64, seed: Option<u64> },
}

/// Lists an operator's expressions, shared or mutable, from one definition.
macro_rules! expressions {
    ($op:expr, $iter:ident $(, $mutable:tt)?) => {{
        fn sides(keys: &$($mutable)? [JoinKey]) -> impl Iterator<Item = &$($mutable)? Expr> {
            keys.$iter().flat_map(|key| key.sides.$iter())
        }
        match $op {
            Op::Values(rows) => rows.$iter().flatten().collect(),
            Op::Filter(predicate) | Op::Frozen { predicate, .. } => vec![predicate],
            Op::Project(exprs)
            | Op::Lateral(Lateral { arguments: exprs, .. })
            | Op::Flatten(Flatten { args: exprs, .. }) => exprs.$iter().collect(),
            Op::Join(Join { keys, residual, .. }) => sides(keys).chain(residual).collect(),
            Op::AsOf(AsOf { keys, times, .. }) => sides(keys).chain(times).collect(),
            Op::Lookup(keys) => sides(keys).collect(),
            Op::Aggregate(Aggregate { keys, calls, .. }) => {
                keys.$iter().chain(calls.$iter().flat_map(|call| call.args.$iter())).collect()
            }
            Op::Window(Window { partition, order, calls, .. }) => (partition.$iter())
                .chain(order.$iter().map(|key| &$($mutable)? key.expr))
                .chain(calls.$iter().flat_map(|call| call.args.$iter()))
                .collect(),
            Op::Sort(keys) => keys.$iter().map(|key| &$($mutable)? key.expr).collect(),
            _ => vec![],
        }
    }};
}

impl Op {
    pub fn exprs(&self) -> Vec<&Expr> {
        expressions!(self, iter)
    }

    pub fn rewrite_exprs(&mut self, mut rewrite: impl FnMut(Expr) -> Expr) {
        let exprs: Vec<&mut Expr> = expressions!(self, iter_mut, mut);
        exprs.into_iter().for_each(|expr| *expr = rewrite(std::mem::take(expr)));
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Scan(_) => "TableScan",
            Self::Rows(_) | Self::Values(_) => "Values",
            Self::Generate(_) => "Generator",
            Self::Filter(_) => "Filter",
            Self::Frozen { .. } => "FrozenFilter",
            Self::Project(_) | Self::Marked(_) => "Projection",
            Self::Identify => "RowId",
            Self::Join(Join { kind: JoinKind::Inner, keys, .. }) if keys.is_empty() => {
                "CartesianJoin"
            }
            Self::Join(join) => match join.kind {
                JoinKind::Inner => "InnerJoin",
                JoinKind::Left => "LeftOuterJoin",
                JoinKind::Right => "RightOuterJoin",
                JoinKind::Full => "FullOuterJoin",
            },
            Self::AsOf(_) => "AsOfJoin",
            Self::Lateral(_) => "LateralJoin",
            Self::Lookup(_) => "Lookup",
            Self::Aggregate(_) => "Aggregate",
            Self::Window(_) => "Window",
            Self::Flatten(_) => "Flatten",
            Self::Union => "UnionAll",
            Self::Recursive => "Recursion",
            Self::Shared(_) => "WithReference",
            Self::WorkingTable => "WorkingTable",
            Self::Sort(_) => "Sort",
            Self::Limit { .. } => "Limit",
            Self::Sample(_) => "Sample",
        }
    }

    /// The plan that it runs apart from its inputs, if it has one.
    pub fn body(&self) -> Option<&Plan> {
        match self {
            Self::Lateral(Lateral { plan, .. }) | Self::Shared(plan) => Some(plan),
            _ => None,
        }
    }

    /// The plans of its subqueries, at any depth of its expressions.
    pub fn subplans(&self) -> Vec<&Plan> {
        let mut plans = Vec::from_iter(self.body());
        self.exprs().into_iter().for_each(|expr| expr.subplans(&mut plans));
        plans
    }
}

impl Plan {
    pub fn new(op: Op, inputs: Vec<Self>, columns: impl Into<Rc<[Column]>>, span: Span) -> Self {
        let (mut size, mut depth) = (1, 0);
        for plan in inputs.iter().chain(op.body()) {
            (size, depth) = (size + plan.size, depth.max(plan.depth));
        }
        for expr in op.exprs() {
            (size, depth) = (size + expr.size, depth.max(expr.depth));
        }
        Self { op, inputs, columns: columns.into(), span, size, depth: depth + 1 }
    }

    /// One row of no columns: what a SELECT without FROM reads.
    pub fn unit() -> Self {
        Self::new(Op::Rows([Row::from([])].into()), vec![], [], Span::default())
    }

    /// Puts an operator on top that keeps the columns as they are.
    #[must_use]
    pub fn then(self, op: Op, span: Span) -> Self {
        let columns = Rc::clone(&self.columns);
        Self::new(op, vec![self], columns, span)
    }

    /// Puts an operator on top that appends columns.
    #[must_use]
    pub fn extended(self, op: Op, added: impl IntoIterator<Item = Column>, span: Span) -> Self {
        let columns: Vec<_> = self.columns.iter().cloned().chain(added).collect();
        Self::new(op, vec![self], columns, span)
    }

    /// Keeps the rows for which all the conditions hold.
    #[must_use]
    pub fn filter(self, conditions: Vec<Expr>) -> Self {
        match Expr::all(conditions) {
            Some(predicate) => {
                let span = predicate.span;
                self.then(Op::Filter(predicate), span)
            }
            None => self,
        }
    }

    #[must_use]
    pub fn project(self, items: impl IntoIterator<Item = (String, Expr)>, span: Span) -> Self {
        let (columns, exprs): (Vec<_>, Vec<_>) =
            items.into_iter().map(|(name, expr)| (Column::new(name, expr.ty), expr)).unzip();
        Self::new(Op::Project(exprs), vec![self], columns, span)
    }

    #[must_use]
    pub fn join(self, right: Self, kind: JoinKind, on: Option<Expr>, span: Span) -> Self {
        let columns: Vec<_> = self.columns.iter().chain(&*right.columns).cloned().collect();
        let join = Join {
            kind,
            keys: vec![],
            implied: vec![],
            residual: on,
            output: (0..columns.len()).collect(),
        };
        Self::new(Op::Join(join), vec![self, right], columns, span)
    }

    #[must_use]
    pub fn distinct(self, span: Span) -> Self {
        let keys = (0..self.width()).map(|index| self.column(index)).collect();
        self.then(Op::Aggregate(Aggregate { keys, calls: vec![], is_group_by: false }), span)
    }

    /// Marks this as the expansion of a `construct` that only a full refresh can run.
    #[must_use]
    pub fn untrackable(self, construct: &str, span: Span, hint: Option<&'static str>) -> Self {
        self.then(Op::Marked(Rc::new(Obstacle::untrackable(construct, span, hint))), span)
    }

    /// Rewrites each input, given its index.
    #[must_use]
    pub fn map_inputs(mut self, mut map: impl FnMut(usize, Self) -> Self) -> Self {
        for (index, input) in std::mem::take(&mut self.inputs).into_iter().enumerate() {
            self.inputs.push(map(index, input));
        }
        self
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn column(&self, index: usize) -> Expr {
        Expr::column(index, self.columns[index].ty)
    }

    /// Each column under its own name: the items of a projection that changes nothing.
    pub fn items(&self) -> Vec<(String, Expr)> {
        self.columns.iter().enumerate().map(|(i, c)| (c.name.clone(), self.column(i))).collect()
    }

    /// Whether `test` holds for any operator, leaving subqueries aside.
    pub fn any(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self) || self.inputs.iter().any(|input| input.any(test))
    }

    /// Calls `visit` on every operator, those of subqueries included.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        self.inputs.iter().chain(self.op.subplans()).for_each(|plan| plan.walk(visit));
    }

    pub fn traits(&self) -> Traits {
        let own = match &self.op {
            Op::WorkingTable => Traits::PARAMETER,
            Op::Sample(_) => Traits::VOLATILE,
            op => op.body().map_or(Traits::NONE, |body| body.traits().outward()),
        };
        let own = self.op.exprs().into_iter().fold(own, |traits, expr| traits | expr.traits);
        self.inputs.iter().fold(own, |traits, input| traits | input.traits())
    }

    pub fn clock_moved(&self, before: &Context, after: &Context) -> bool {
        let mut moved = false;
        self.walk(&mut |node| {
            moved = moved || node.op.exprs().iter().any(|expr| expr.clock_moved(before, after));
        });
        moved
    }

    /// Whether its rows are new, rather than shared with storage.
    pub fn allocates(&self) -> bool {
        match self.op {
            Op::Scan(_) | Op::Rows(_) => false,
            Op::Filter(_) | Op::Frozen { .. } | Op::Union | Op::Sort(_) | Op::Limit { .. } => {
                self.inputs.iter().any(Self::allocates)
            }
            _ => true,
        }
    }
}
