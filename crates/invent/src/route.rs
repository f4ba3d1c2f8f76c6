//! The way of one row through a pipeline: a row of each scan, and all that is computed from them.
//!
//! A route takes one branch of each union, and one way through each outer join. The others are
//! followed too, for what they say about shapes, but their cells are dead and hold NULL.

use std::{ops::Range, rc::Rc};

use lagline_diagnostic::Span;
use lagline_query::{
    Column, Source,
    plan::{
        Comparison, Expansion, Expr, Flatten, FlattenColumn, Join, JoinKey, Kind, Op, Plan,
        Subquery, Test, Traits, Window, WindowFunction,
    },
};
use lagline_value::{Row, Type, Value};

use crate::{calculator::call, rows::Consumer};

/// Past either, what is upstream is unknown. Inlining can double a pipeline at every layer.
const MAX_CELLS: usize = 5_000;
const MAX_DEPTH: usize = 200;

/// The aggregates that give their argument, for a group of one row.
const LIKE_THEIR_ARGUMENT: &[&str] =
    &["SUM", "AVG", "MIN", "MAX", "MEDIAN", "MODE", "ANY_VALUE", "MIN_BY", "MAX_BY", "LISTAGG"];

/// Where the rows of a source come from.
#[derive(Clone)]
pub enum Supply<'a> {
    /// They are to be made up, for the table with this index and these CHECK constraints.
    Made(usize, &'a [Expr]),
    Derived(&'a Consumer<'a>),
    Stored(Rc<[Row]>),
}

pub enum Scanned {
    Made(usize),
    Stored(Rc<[Row]>),
}

pub enum Content {
    Read {
        scan: usize,
        column: usize,
    },
    /// Its columns are earlier cells.
    Computed(Expr),
    /// The size of this group, or a row's place in it.
    Count(usize),
    /// It depends on other rows, or on chance.
    Unknown,
}

pub struct Cell {
    pub content: Content,
    pub is_live: bool,
    /// False if it is unknown, or computed from what is.
    pub is_known: bool,
}

/// The rows that an aggregate or a window takes together.
pub struct Group {
    pub keys: Vec<usize>,
    pub scans: Range<usize>,
    pub is_window: bool,
}

#[derive(Default)]
pub struct Route {
    pub cells: Vec<Cell>,
    /// The cells that must be true.
    pub conditions: Vec<usize>,
    /// Each with whether it is live.
    pub scans: Vec<(Scanned, bool)>,
    pub groups: Vec<Group>,
    /// The consumers that the row passes through.
    pub passed: Vec<u64>,
}

impl Route {
    /// Each `turn` makes other choices at unions and outer joins. The first matches every join.
    pub fn to<'a>(
        consumer: &Consumer,
        supply: &dyn Fn(&Source) -> Supply<'a>,
        turn: usize,
    ) -> Self {
        let mut walk = Walk::new(supply, turn);
        walk.consumer(consumer);
        walk.route
    }

    /// For a row that only has to be accepted by its table.
    pub fn into_table(index: usize, columns: &[Column], checks: &[Expr]) -> Self {
        let supply = |_: &Source| Supply::Stored(Rc::default());
        let mut walk = Walk::new(&supply, 0);
        walk.made(index, columns.len(), checks);
        walk.route
    }

    /// Through a plan that reads only tables with no rows, each known by its `index`.
    pub fn through(plan: &Plan, sources: &[Source], index: &dyn Fn(u64) -> Option<usize>) -> Self {
        let supply = |source: &Source| match index(source.table.id) {
            Some(index) => Supply::Made(index, &[]),
            None => Supply::Stored(Rc::default()),
        };
        Self::to(&Consumer::of_plan(0, plan, sources), &supply, 0)
    }
}

/// What a plan's scans and parameters mean.
#[derive(Clone, Copy)]
struct Frame<'a> {
    sources: &'a [Source],
    parameters: &'a [usize],
}

struct Walk<'w, 'a> {
    route: Route,
    supply: &'w dyn Fn(&Source) -> Supply<'a>,
    turn: usize,
    is_live: bool,
    depth: usize,
    /// The consumers being followed. One that reads itself stops there.
    within: Vec<u64>,
}

impl<'w, 'a> Walk<'w, 'a> {
    fn new(supply: &'w dyn Fn(&Source) -> Supply<'a>, turn: usize) -> Self {
        Self { route: Route::default(), supply, turn, is_live: true, depth: 0, within: vec![] }
    }

    fn choose(&mut self, among: usize) -> usize {
        let choice = self.turn % among;
        // So that the next choice does not follow from this one. Zero stays zero.
        self.turn = (self.turn * 7_919) % 10_007;
        choice
    }

    fn add(&mut self, content: Content) -> usize {
        let cells = &mut self.route.cells;
        let is_known = match &content {
            Content::Computed(expr) => expr.columns().iter().all(|&cell| cells[cell].is_known),
            Content::Unknown => false,
            _ => true,
        };
        cells.push(Cell { content, is_live: self.is_live, is_known: is_known || !self.is_live });
        cells.len() - 1
    }

    fn unknown(&mut self, width: usize) -> Vec<usize> {
        vec![self.add(Content::Unknown); width]
    }

    fn computed(&mut self, expr: Option<Expr>) -> usize {
        self.add(expr.map_or(Content::Unknown, Content::Computed))
    }

    fn require(&mut self, condition: Expr) {
        let cell = self.add(Content::Computed(condition));
        if self.is_live && self.route.cells[cell].is_known {
            self.route.conditions.push(cell);
        }
    }

    fn live_if<T>(&mut self, is_live: bool, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.is_live;
        self.is_live &= is_live;
        let result = body(self);
        self.is_live = outer;
        result
    }

    fn consumer(&mut self, consumer: &Consumer) -> Vec<usize> {
        let frame = Frame { sources: consumer.sources, parameters: &[] };
        self.within.push(consumer.id);
        let mut row = self.plan(consumer.plan, frame);
        if let Some(outputs) = consumer.outputs {
            row = self.cells(outputs, &row, frame);
        }
        if let Some(frozen) = consumer.frozen {
            let is_frozen = self.expr(frozen, &row, frame);
            self.require(is_frozen.negated());
        }
        self.within.pop();
        self.route.passed.extend(self.is_live.then_some(consumer.id));
        row
    }

    /// The cell for each of the plan's columns.
    fn plan(&mut self, plan: &Plan, frame: Frame) -> Vec<usize> {
        let mut row = vec![];
        if self.depth < MAX_DEPTH && self.route.cells.len() < MAX_CELLS {
            self.depth += 1;
            row = self.operator(plan, frame);
            self.depth -= 1;
        }
        if row.len() < plan.width() {
            row.extend(self.unknown(plan.width() - row.len()));
        }
        row.truncate(plan.width());
        row
    }

    /// Columns at the end that it leaves out are unknown.
    fn operator(&mut self, plan: &Plan, frame: Frame) -> Vec<usize> {
        match &plan.op {
            Op::Scan(scan) => self.scan(&frame.sources[scan.source]),
            Op::Rows(rows) => self.stored(rows, plan.width()),
            Op::Values(rows) => self.cells(rows.first().into_iter().flatten(), &[], frame),
            Op::Shared(body) => self.plan(body, frame),
            Op::Union => self.union(plan, frame),
            Op::Join(join) => self.join(plan, join, frame),
            Op::AsOf(as_of) => {
                let sides = [0, 1].map(|side| self.plan(&plan.inputs[side], frame));
                self.keys(&as_of.keys, [&sides[0], &sides[1]], frame);
                let times = [0, 1].map(|side| self.expr(&as_of.times[side], &sides[side], frame));
                self.require(Expr::test(Kind::Compare(as_of.comparison), times.into()));
                sides.concat()
            }
            _ => {
                let first_scan = self.route.scans.len();
                let input = plan.inputs.first().map(|input| self.plan(input, frame));
                self.over(plan, input.unwrap_or_default(), first_scan, frame)
            }
        }
    }

    /// An operator of one input, which has given `row` from the scans since `first_scan`.
    fn over(
        &mut self,
        plan: &Plan,
        row: Vec<usize>,
        first_scan: usize,
        frame: Frame,
    ) -> Vec<usize> {
        let scans = first_scan..self.route.scans.len();
        match &plan.op {
            Op::Filter(predicate) => self.filter(predicate, &row, frame),
            Op::Lookup(keys) => self.keys(keys, [&row, &row], frame),
            Op::Project(exprs) => return self.cells(exprs, &row, frame),
            Op::Flatten(flatten) => return self.flatten(flatten, &row, frame),
            Op::Window(window) => return self.window(plan, window, row, scans, frame),
            Op::Lateral(lateral) => {
                let parameters = &self.cells(&lateral.arguments, &row, frame);
                return [row, self.plan(&lateral.plan, Frame { parameters, ..frame })].concat();
            }
            Op::Aggregate(aggregate) => {
                let mut cells = self.cells(&aggregate.keys, &row, frame);
                if !aggregate.calls.is_empty() {
                    self.route.groups.push(Group { keys: cells.clone(), scans, is_window: false });
                }
                let group = self.route.groups.len().saturating_sub(1);
                for it in &aggregate.calls {
                    let args = self.cells(&it.args, &row, frame);
                    let (name, ty) = (it.call.function().name(), plan.columns[cells.len()].ty);
                    let first = args.first().map(|&cell| Expr::column(cell, it.args[0].ty));
                    cells.push(self.aggregated(name, first, ty, group));
                }
                return cells;
            }
            op => _ = self.cells(op.exprs(), &row, frame),
        }
        row
    }

    fn aggregated(&mut self, name: &str, arg: Option<Expr>, ty: Type, group: usize) -> usize {
        if name == "COUNT" {
            return self.add(Content::Count(group));
        }
        let arg = arg.filter(|_| LIKE_THEIR_ARGUMENT.contains(&name));
        self.computed(arg.map(|arg| cast(arg, ty)))
    }

    fn window(
        &mut self,
        plan: &Plan,
        window: &Window,
        mut row: Vec<usize>,
        scans: Range<usize>,
        frame: Frame,
    ) -> Vec<usize> {
        let keys = self.cells(&window.partition, &row, frame);
        self.cells(window.order.iter().map(|key| &key.expr), &row, frame);
        let group = self.route.groups.len();
        self.route.groups.push(Group { keys, scans, is_window: true });
        for it in &window.calls {
            let (args, ty) = (self.cells(&it.args, &row, frame), plan.columns[row.len()].ty);
            let first = args.first().map(|&cell| Expr::column(cell, it.args[0].ty));
            row.push(match &it.function {
                WindowFunction::RowNumber | WindowFunction::Rank | WindowFunction::DenseRank => {
                    self.add(Content::Count(group))
                }
                WindowFunction::Nth { .. } => self.computed(first),
                WindowFunction::Shift { .. } => {
                    // Another row's value, but of the same shape.
                    let cell = self.computed(first);
                    self.route.cells[cell].is_known = !self.is_live;
                    cell
                }
                function => self.aggregated(function.name(), first, ty, group),
            });
        }
        row
    }

    fn scan(&mut self, source: &Source) -> Vec<usize> {
        let width = source.table.columns.len();
        let mut row = match (self.supply)(source) {
            Supply::Made(index, checks) => self.made(index, width, checks),
            Supply::Derived(it) if self.within.contains(&it.id) => return vec![],
            Supply::Derived(consumer) => self.consumer(consumer),
            Supply::Stored(rows) => self.stored(&rows, width),
        };
        if source.changes.is_some() && row.len() == width {
            row.extend(
                [Expr::text("INSERT"), Expr::boolean(false)].map(|it| self.computed(Some(it))),
            );
        }
        row
    }

    fn read(&mut self, scanned: Scanned, width: usize) -> Vec<usize> {
        let scan = self.route.scans.len();
        self.route.scans.push((scanned, self.is_live));
        (0..width).map(|column| self.add(Content::Read { scan, column })).collect()
    }

    fn made(&mut self, index: usize, width: usize, checks: &[Expr]) -> Vec<usize> {
        let row = self.read(Scanned::Made(index), width);
        let frame = Frame { sources: &[], parameters: &[] };
        checks.iter().for_each(|check| self.filter(check, &row, frame));
        row
    }

    fn stored(&mut self, rows: &Rc<[Row]>, width: usize) -> Vec<usize> {
        match rows.first() {
            Some(row) => self.read(Scanned::Stored(Rc::clone(rows)), width.min(row.len())),
            None => vec![],
        }
    }

    fn union(&mut self, plan: &Plan, frame: Frame) -> Vec<usize> {
        let chosen = self.choose(plan.inputs.len());
        let mut branches = vec![];
        for (index, input) in plan.inputs.iter().enumerate() {
            branches.push(self.live_if(index == chosen, |walk| walk.plan(input, frame)));
        }
        let merged = plan.columns.iter().enumerate().map(|(at, column)| {
            let args = branches.iter().map(|row| Expr::column(row[at], column.ty)).collect();
            self.computed(Some(Expr::new(Kind::Coalesce, args, column.ty, Span::default())))
        });
        merged.collect()
    }

    fn join(&mut self, plan: &Plan, join: &Join, frame: Frame) -> Vec<usize> {
        // Now and then a side is left unmatched, as `WHERE b.id IS NULL` wants.
        let is_outer = join.kind.preserves(0) || join.kind.preserves(1);
        let padded = match if is_outer { self.choose(5) } else { 0 } {
            choice @ 3.. if join.kind.preserves(choice - 3) => Some(4 - choice),
            _ => None,
        };
        let sides = [0, 1].map(|side| {
            self.live_if(padded != Some(side), |walk| walk.plan(&plan.inputs[side], frame))
        });
        let both = sides.concat();
        self.live_if(padded.is_none(), |walk| {
            walk.keys(&join.keys, [&sides[0], &sides[1]], frame);
            join.residual.iter().for_each(|residual| walk.filter(residual, &both, frame));
        });
        join.output.iter().map(|&column| both[column]).collect()
    }

    fn keys(&mut self, keys: &[JoinKey], rows: [&[usize]; 2], frame: Frame) {
        for key in keys {
            let sides = [0, 1].map(|side| self.expr(&key.sides[side], rows[side], frame));
            let kind =
                if key.null_safe { Kind::NotDistinct } else { Kind::Compare(Comparison::Eq) };
            self.require(Expr::test(kind, sides.into()));
        }
    }

    fn flatten(&mut self, flatten: &Flatten, row: &[usize], frame: Frame) -> Vec<usize> {
        let mut args: Vec<_> = flatten.args.iter().map(|arg| self.expr(arg, row, frame)).collect();
        let has = |column| flatten.columns.contains(&column);
        let mut key = None;
        let value = match &flatten.expansion {
            // The elements are at hand, and each is read as the first is.
            Expansion::Json { .. } if let Some(elements) = constructed(&args[0]) => {
                Some(first_of(elements.iter().map(|it| cast(it.clone(), Type::Variant)).collect()))
            }
            Expansion::Json { arrays, .. }
                if !arrays || has(FlattenColumn::Key) && !has(FlattenColumn::Index) =>
            {
                key = call("OBJECT_KEYS", args.clone())
                    .and_then(|keys| call("GET", vec![keys, Expr::integer(0)]))
                    .map(|first| cast(first, Type::TEXT));
                // The second gives the object its shape: one member, whose name the first may change.
                let members = key.clone().into_iter().chain([Expr::text("key")]);
                let members = members.map(|key| call("GET", vec![args[0].clone(), key]));
                members.collect::<Option<_>>().map(first_of)
            }
            Expansion::Json { .. } => {
                args.push(Expr::integer(0));
                call("GET", args)
            }
            Expansion::Split | Expansion::Tokens => {
                args.push(Expr::integer(1));
                call("SPLIT_PART", args)
            }
        };
        let (key, value) = (self.computed(key), self.computed(value));
        let mut cells: Vec<_> = flatten.carried.iter().map(|&column| row[column]).collect();
        for column in &flatten.columns {
            cells.push(match column {
                FlattenColumn::Key => key,
                FlattenColumn::Value => value,
                _ => self.add(Content::Unknown),
            });
        }
        cells
    }

    fn filter(&mut self, predicate: &Expr, row: &[usize], frame: Frame) {
        for conjunct in predicate.conjuncts() {
            let condition = match &conjunct.kind {
                Kind::Subquery(subquery) => self.subquery(conjunct, subquery, row, frame),
                _ => self.expr(conjunct, row, frame),
            };
            self.require(condition);
        }
    }

    /// Follows a row of the subquery too, and gives the value that `expr` then has.
    fn subquery(&mut self, expr: &Expr, subquery: &Subquery, row: &[usize], frame: Frame) -> Expr {
        let args = self.cells(&expr.args, row, frame);
        let (operands, parameters) = args.split_at(subquery.operands().min(args.len()));
        let inner = self.plan(&subquery.plan, Frame { parameters, ..frame });
        let column = |at: usize| Expr::column(inner[at], subquery.plan.columns[at].ty);
        let comparison = match subquery.test {
            Test::Scalar => return column(0),
            Test::Any(comparison) => comparison,
            Test::In | Test::Exists => Comparison::Eq,
        };
        let tests = operands.iter().enumerate().map(|(at, &operand)| {
            let operand = Expr::column(operand, expr.args[at].ty);
            Expr::test(Kind::Compare(comparison), vec![operand, column(at)])
        });
        Expr::all(tests.collect()).unwrap_or(Expr::boolean(true))
    }

    fn cells<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
        row: &[usize],
        frame: Frame,
    ) -> Vec<usize> {
        let mut cells = vec![];
        for expr in exprs {
            let expr = self.expr(expr, row, frame);
            cells.push(self.computed(Some(expr)));
        }
        cells
    }

    /// The same expression over cells, with no subquery, function's body or path left in it.
    fn expr(&mut self, expr: &Expr, row: &[usize], frame: Frame) -> Expr {
        let cell = match &expr.kind {
            Kind::Column(index) => row.get(*index).copied(),
            Kind::Parameter(index) => frame.parameters.get(*index).copied(),
            Kind::Function { body, .. } => {
                let parameters = &self.cells(&expr.args, row, frame);
                self.cells([&**body], &[], Frame { parameters, ..frame }).pop()
            }
            Kind::Subquery(subquery) if subquery.test == Test::Scalar => {
                return self.subquery(expr, subquery, row, frame);
            }
            Kind::Subquery(subquery) => {
                self.live_if(false, |walk| {
                    let test = walk.subquery(expr, subquery, row, frame);
                    walk.require(test);
                });
                None
            }
            kind => {
                let mut args = vec![];
                for arg in &expr.args {
                    args.push(self.expr(arg, row, frame));
                }
                let expr = Expr::new(kind.clone(), args, expr.ty, expr.span);
                if !expr.has(Traits::VOLATILE | Traits::SUBQUERY) {
                    return without_path(&expr).unwrap_or(expr);
                }
                None
            }
        };
        Expr::column(cell.unwrap_or_else(|| self.add(Content::Unknown)), expr.ty)
    }
}

fn cast(expr: Expr, ty: Type) -> Expr {
    if expr.ty == ty { expr } else { Expr::new(Kind::Cast, vec![expr], ty, Span::default()) }
}

fn first_of(variants: Vec<Expr>) -> Expr {
    Expr::new(Kind::Coalesce, variants, Type::Variant, Span::default())
}

/// The elements of an array that is written out.
fn constructed(expr: &Expr) -> Option<&[Expr]> {
    match &expr.kind {
        Kind::Cast => constructed(&expr.args[0]),
        Kind::Call(call) if call.function().name().starts_with("ARRAY_CONSTRUCT") => {
            Some(&expr.args)
        }
        _ => None,
    }
}

/// A function that follows a path, as one GET for each step.
fn without_path(expr: &Expr) -> Option<Expr> {
    let (Kind::Call(function), [root, path]) = (&expr.kind, &expr.args[..]) else { return None };
    let Value::Str(path) = path.as_literal()? else { return None };
    let root = match function.function().name() {
        "GET_PATH" | "GET_IGNORE_CASE" => root.clone(),
        "JSON_EXTRACT_PATH_TEXT" => call("PARSE_JSON", vec![root.clone()])?,
        _ => return None,
    };
    Some(cast(at_path(root, path)?, expr.ty))
}

fn at_path(root: Expr, path: &str) -> Option<Expr> {
    let steps = path.split(['.', ':', '[', ']']).filter(|step| !step.is_empty());
    steps.take(MAX_DEPTH).try_fold(root, |container, step| {
        let key = || Expr::text(step.trim_matches(['"', '\'']));
        call("GET", vec![container, step.parse().map_or_else(|_| key(), Expr::integer)])
    })
}
