//! Window functions and their frames, as a plan holds them.

use std::ops::Range;

use lagline_diagnostic::Span;
use lagline_functions::AggregateCall;
use lagline_value::SortOrder;

use super::{Expr, SortKey};

/// The calls that share one PARTITION BY and ORDER BY.
#[derive(Debug, Clone)]
pub struct Window {
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub calls: Vec<WindowCall>,
    /// The columns that order peers, so that ties never depend on how rows arrived.
    pub tiebreak: Vec<usize>,
    pub top: Option<Top>,
}

/// The filter above a window keeps no row to which this `call` gives a rank beyond `ranks`.
#[derive(Debug, Clone, Copy)]
pub struct Top {
    pub call: usize,
    pub ranks: usize,
}

#[derive(Debug, Clone)]
pub struct WindowCall {
    pub function: WindowFunction,
    /// The function's arguments, then those of the frame's bounds.
    pub args: Vec<Expr>,
    pub frame: Frame,
    pub span: Span,
}

/// A call not yet gathered into a [`Window`]. The arguments of its expression are the call's, then
/// the partition's, then the sort keys.
#[derive(Debug, Clone, PartialEq)]
pub struct PendingWindow {
    pub function: WindowFunction,
    pub frame: Frame,
    pub partition: usize,
    pub order: Vec<SortOrder>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile(u64),
    /// LEAD, or with a negative offset LAG. Its arguments are the value and the default.
    Shift {
        offset: i64,
        ignore_nulls: bool,
    },
    /// FIRST_VALUE, LAST_VALUE and NTH_VALUE. `index` counts from 0.
    Nth {
        index: usize,
        from_last: bool,
        ignore_nulls: bool,
    },
    TrueEvents,
    ChangeEvents,
    Aggregate(AggregateCall),
}

impl WindowFunction {
    pub fn name(&self) -> &'static str {
        match self {
            Self::RowNumber => "ROW_NUMBER",
            Self::Rank => "RANK",
            Self::DenseRank => "DENSE_RANK",
            Self::PercentRank => "PERCENT_RANK",
            Self::CumeDist => "CUME_DIST",
            Self::Ntile(_) => "NTILE",
            Self::Shift { offset: ..0, .. } => "LAG",
            Self::Shift { .. } => "LEAD",
            Self::Nth { index: 0, from_last: false, .. } => "FIRST_VALUE",
            Self::Nth { index: 0, .. } => "LAST_VALUE",
            Self::Nth { .. } => "NTH_VALUE",
            Self::TrueEvents => "CONDITIONAL_TRUE_EVENT",
            Self::ChangeEvents => "CONDITIONAL_CHANGE_EVENT",
            Self::Aggregate(call) => call.function().name(),
        }
    }

    pub fn ranks(&self) -> bool {
        matches!(self, Self::Rank | Self::DenseRank | Self::PercentRank)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Frame {
    pub start: Bound,
    pub end: Bound,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    Unbounded,
    /// So many rows after the current one.
    Rows(i64),
    /// The edge of the current row's peers.
    Peers,
    /// Where the sort key reaches the value of the call's argument with this index.
    Value(usize),
}

impl Frame {
    pub const PARTITION: Self = Self { start: Bound::Unbounded, end: Bound::Unbounded };
    pub const UP_TO_PEERS: Self = Self { start: Bound::Unbounded, end: Bound::Peers };

    /// Whether it is anything but the whole partition, or all of it on one side of the current row.
    pub fn slides(self) -> bool {
        let is_named = |bound| matches!(bound, Bound::Unbounded | Bound::Peers | Bound::Rows(0));
        let edges = [self.start, self.end];
        !(edges.contains(&Bound::Unbounded) && edges.into_iter().all(is_named))
    }

    /// Its positions among `len` rows, for the one at `position`. `peers` finds an edge of that
    /// row's peers, and `reaching` where the sort key reaches an argument. Both are told whether it
    /// is the end that is sought.
    #[inline]
    pub fn around(
        self,
        position: usize,
        len: usize,
        peers: impl Fn(bool) -> usize,
        reaching: impl Fn(usize, bool) -> usize,
    ) -> Range<usize> {
        let edge = |bound: Bound, is_end: bool| match bound {
            Bound::Unbounded => usize::from(is_end) * len,
            Bound::Rows(offset) => {
                let edge = ((position + usize::from(is_end)) as i64).saturating_add(offset);
                edge.clamp(0, len as i64) as usize
            }
            Bound::Peers => peers(is_end),
            Bound::Value(arg) => reaching(arg, is_end),
        };
        let start = edge(self.start, false);
        start..edge(self.end, true).max(start)
    }

    pub fn counts_rows(self) -> bool {
        matches!(self.start, Bound::Rows(_)) || matches!(self.end, Bound::Rows(_))
    }

    /// How many of the call's arguments belong to the bounds.
    pub fn arity(self) -> usize {
        [self.start, self.end].iter().filter(|bound| matches!(bound, Bound::Value(_))).count()
    }
}
