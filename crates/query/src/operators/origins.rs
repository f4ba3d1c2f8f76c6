//! Walks back through a plan that has run, from some of its rows to the stored rows that made them.
//!
//! A [`Witness`] keeps what each operator gave. Each rule here then picks, from an operator's
//! inputs, the rows behind the outputs that are wanted. Rows are known by their identity, which
//! every operator derives from that of its inputs or from its key.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    ptr, slice,
};

use lagline_diagnostic::{Result, Span};
use lagline_storage::RowId;
use lagline_value::{Fingerprint, Value, compare};

use super::{
    Buffer, Change, Exact, collect, flatten,
    index::{Key, KeyMap},
    join::{padded_id, pair_id},
    scan,
};
use crate::{
    eval::{eval_all, owned},
    plan::{Expr, Join, Kind, Lateral, Op, Plan, Subquery, Test, Traits, Window},
    run::Env,
    trace::{counted, title},
};

/// The part that a row played.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It was only weighed: in the same window partition, ahead of an OFFSET, or by a condition.
    Context,
    Made,
}

/// An operator that the rows passed through.
#[derive(Debug, Clone)]
pub struct Passage {
    pub title: String,
    pub span: Span,
    pub remark: Option<String>,
}

/// The rows that each operator gave when it last ran.
#[derive(Default)]
pub struct Witness(RefCell<BTreeMap<*const Plan, Vec<Change>>>);

impl Witness {
    pub fn begin(&self, plan: &Plan, env: &Env) -> Result<()> {
        let old = self.0.borrow_mut().insert(plan, vec![]).unwrap_or_default();
        env.run.grow_state(-old.iter().map(|row| row.state_bytes(plan.allocates())).sum::<i64>())
    }

    pub fn see(&self, plan: &Plan, row: &Change, env: &Env) -> Result<()> {
        self.0.borrow_mut().entry(plan).or_default().push(row.clone());
        env.run.grow_state(row.state_bytes(plan.allocates()))
    }
}

fn seen(plan: &Plan, env: &Env) -> Vec<Change> {
    let rows = |witness: &Witness| witness.0.borrow().get(&ptr::from_ref(plan)).cloned();
    env.run.witness.as_ref().and_then(rows).unwrap_or_default()
}

#[derive(Debug, Clone, Default)]
struct Wanted(BTreeMap<Fingerprint, Role>);

impl Wanted {
    fn role(&self, id: Fingerprint) -> Option<Role> {
        self.0.get(&id).copied()
    }

    /// Wants `id` in the given role, if any, unless it has a greater one already.
    fn add(&mut self, id: Fingerprint, role: Option<Role>) {
        if let Some(role) = role.max(self.role(id)) {
            self.0.insert(id, role);
        }
    }

    fn among(rows: &[Change], role: impl Fn(&Change) -> Result<Option<Role>>) -> Result<Self> {
        let mut wanted = Self::default();
        rows.iter().try_for_each(|row| role(row).map(|role| wanted.add(row.id, role)))?;
        Ok(wanted)
    }
}

/// For each input of an operator, the rows that are wanted of it; and what is worth saying.
type Needs = (Vec<Wanted>, Option<String>);

pub struct Tracer<'p> {
    /// For each source, the rows that are needed of it.
    pub sources: Vec<BTreeMap<RowId, Role>>,
    /// From the sources to the result, leaving out the operators of subqueries.
    pub passages: Vec<Passage>,
    /// Plans that ran once for all of a subquery's runs, and so are walked once, at the end.
    shared: Vec<(&'p Plan, Wanted)>,
}

impl<'p> Tracer<'p> {
    /// `plan` must just have run under a witness, and given rows with these identities.
    pub fn trace(plan: &'p Plan, rows: &[(Fingerprint, Role)], env: &Env) -> Result<Self> {
        let sources = vec![BTreeMap::new(); env.run.sources.len()];
        let mut tracer = Self { sources, passages: vec![], shared: vec![] };
        let mut wanted = Wanted::default();
        rows.iter().for_each(|&(id, role)| wanted.add(id, Some(role)));
        tracer.walk(plan, &wanted, env)?;
        while let Some((plan, wanted)) = tracer.shared.pop() {
            tracer.walk_quietly(plan, &wanted, env)?;
        }
        Ok(tracer)
    }

    fn walk(&mut self, plan: &'p Plan, wanted: &Wanted, env: &Env) -> Result<()> {
        if wanted.0.is_empty() {
            return Ok(());
        }
        let (needs, remark) = self.needs(plan, wanted, env)?;
        for (input, wanted) in plan.inputs.iter().zip(&needs) {
            self.subqueries(plan, input, wanted, env)?;
            self.walk(input, wanted, env)?;
        }
        let is_telling = matches!(plan.op, Op::Filter(_) | Op::Join(_) | Op::Flatten(_));
        if is_telling || remark.is_some() {
            let title = title(plan, env.run.sources);
            self.passages.push(Passage { title, span: plan.span, remark });
        }
        Ok(())
    }

    fn walk_quietly(&mut self, plan: &'p Plan, wanted: &Wanted, env: &Env) -> Result<()> {
        let told = self.passages.len();
        self.walk(plan, wanted, env).map(|()| self.passages.truncate(told))
    }

    /// Apart from [`walk`](Self::walk), whose stack frame is held at every level of the plan.
    #[inline(never)]
    fn needs(&mut self, plan: &'p Plan, wanted: &Wanted, env: &Env) -> Result<Needs> {
        let input = |index: usize| seen(&plan.inputs[index], env);
        Ok(match &plan.op {
            Op::Scan(scan) => {
                let stored = env.run.snapshot(scan.source);
                env.run.count_processed(stored.row_count() as usize)?;
                for (id, row) in stored.rows() {
                    if let Some(role) = wanted.role(scan::change(scan, id, row, 1).id) {
                        self.need(scan.source, id, role);
                    }
                }
                (vec![], None)
            }
            Op::Rows(_) | Op::Values(_) | Op::Generate(_) | Op::WorkingTable => {
                (vec![], Some("rows that the query makes itself".into()))
            }
            Op::Filter(_)
            | Op::Frozen { .. }
            | Op::Project(_)
            | Op::Identify
            | Op::Sort(_)
            | Op::Marked(_) => (vec![wanted.clone()], None),
            Op::Sample(_) => (vec![wanted.clone()], Some("drawn by chance".into())),
            Op::Union => {
                let branch = |index| {
                    let role = |row: &Change| Ok(wanted.role(row.clone().in_branch(index).id));
                    Wanted::among(&input(index), role)
                };
                ((0..plan.inputs.len()).map(branch).collect::<Result<_>>()?, None)
            }
            Op::Aggregate(aggregate) => {
                let role =
                    |row: &Change| Ok(wanted.role(Key::of(&aggregate.keys, &row.row, env)?.hash));
                let members = Wanted::among(&input(0), role)?;
                let (rows, groups) = (members.0.len() as u64, wanted.0.len() as u64);
                let remark = format!("{} into {}", counted(rows, "row"), counted(groups, "group"));
                (vec![members], Some(remark))
            }
            Op::Window(window) => partitions(window, &input(0), wanted, env)?,
            Op::Join(join) => pairs(join, [&input(0), &input(1)], wanted, env)?,
            Op::AsOf(_) => nearest(plan, wanted, env)?,
            Op::Flatten(expansion) => {
                let role = |row: &Change| {
                    let mut elements = Buffer::new(plan, env);
                    flatten::step(plan, expansion, slice::from_ref(row), env, &mut elements)?;
                    Ok(elements.iter().filter_map(|element| wanted.role(element.id)).max())
                };
                (vec![Wanted::among(&input(0), role)?], None)
            }
            &Op::Limit { offset, .. } => {
                let mut needed = wanted.clone();
                let rows = input(0);
                let last = rows.iter().rposition(|row| wanted.role(row.id).is_some());
                let ahead = &rows[..last.filter(|_| offset > 0).unwrap_or(0)];
                ahead.iter().for_each(|row| needed.add(row.id, Some(Role::Context)));
                (vec![needed], Some("within the limit".into()))
            }
            Op::Lateral(lateral) => (vec![self.lateral(plan, lateral, wanted, env)?], None),
            Op::Lookup(_) => self.share(&plan.inputs[0], wanted),
            Op::Shared(body) => self.share(body, wanted),
            Op::Recursive => {
                plan.walk(&mut |node| {
                    if let Op::Scan(scan) = &node.op {
                        let stored = env.run.snapshot(scan.source);
                        stored.rows().for_each(|(id, _)| self.need(scan.source, id, Role::Context));
                    }
                });
                (vec![], Some("not followed round by round, so all that it reads is listed".into()))
            }
        })
    }

    fn need(&mut self, source: usize, id: RowId, role: Role) {
        let known = self.sources[source].entry(id).or_insert(role);
        *known = role.max(*known);
    }

    fn share(&mut self, plan: &'p Plan, wanted: &Wanted) -> Needs {
        match self.shared.iter_mut().find(|(known, _)| ptr::eq(*known, plan)) {
            Some((_, known)) => wanted.0.iter().for_each(|(&id, &role)| known.add(id, Some(role))),
            None => self.shared.push((plan, wanted.clone())),
        }
        (vec![], None)
    }

    /// Runs the body again for each outer row that a wanted row begins with.
    fn lateral(
        &mut self,
        plan: &Plan,
        lateral: &'p Lateral,
        wanted: &Wanted,
        env: &Env,
    ) -> Result<Wanted> {
        let width = plan.inputs[0].width();
        let given = seen(plan, env).into_iter().filter(|row| wanted.role(row.id).is_some());
        let beginnings: BTreeSet<_> = given.map(|row| Exact(row.row[..width].into())).collect();
        let mut outer = Wanted::default();
        for left in seen(&plan.inputs[0], env) {
            if !beginnings.contains(&Exact(left.row.clone())) {
                continue;
            }
            let parameters: Vec<Value> = owned(eval_all(&lateral.arguments, &left.row, env)?);
            let env = Env { parameters: &parameters, ..*env };
            let role = |right: &Change| Ok(wanted.role(pair_id(&left, right)));
            let inner = Wanted::among(&collect(&lateral.plan, &env)?, role)?;
            outer.add(left.id, inner.0.values().copied().max().max(wanted.role(left.id)));
            self.walk_quietly(&lateral.plan, &inner, &env)?;
        }
        Ok(outer)
    }

    /// Follows the subqueries that `plan` evaluated on the wanted rows of its only input.
    #[inline(never)]
    fn subqueries(
        &mut self,
        plan: &'p Plan,
        input: &Plan,
        wanted: &Wanted,
        env: &Env,
    ) -> Result<()> {
        if plan.inputs.len() > 1 {
            return Ok(());
        }
        for expr in plan.op.exprs().into_iter().filter(|expr| expr.has(Traits::SUBQUERY)) {
            let mut calls = Calls::new();
            for row in seen(input, env) {
                let role = wanted.role(row.id);
                let role = if matches!(plan.op, Op::Filter(_)) {
                    role.min(Some(Role::Context))
                } else {
                    role
                };
                role.into_iter().for_each(|role| find_calls(expr, &row.row, role, env, &mut calls));
            }
            for ((_, Exact(parameters)), (subquery, operands)) in calls {
                let env = Env { parameters: &parameters, ..*env };
                // One that fails was never evaluated, as in the branch of a CASE not taken.
                let Ok(rows) = collect(&subquery.plan, &env) else { continue };
                let greatest = operands.values().copied().max();
                let equal = |(Exact(sought), _): &(&Exact, _), row: &Change| {
                    sought.iter().zip(&*row.row).all(|(a, b)| compare(a, b).is_eq())
                };
                env.run.count_processed(rows.len().saturating_mul(operands.len()))?;
                let role = |row: &Change| match subquery.test {
                    Test::In => {
                        Ok(operands.iter().filter(|o| equal(o, row)).map(|(_, &role)| role).max())
                    }
                    _ => Ok(greatest),
                };
                self.walk_quietly(&subquery.plan, &Wanted::among(&rows, role)?, &env)?;
            }
        }
        Ok(())
    }
}

/// For each subquery and set of parameters, the operands that it was tested with.
type Calls<'p> = BTreeMap<(*const Subquery, Exact), (&'p Subquery, BTreeMap<Exact, Role>)>;

fn find_calls<'p>(expr: &'p Expr, row: &[Value], role: Role, env: &Env, calls: &mut Calls<'p>) {
    if !expr.has(Traits::SUBQUERY) {
        return;
    }
    expr.args.iter().for_each(|arg| find_calls(arg, row, role, env, calls));
    let arguments = || eval_all(&expr.args, row, env).ok().map(owned::<Vec<Value>>);
    match &expr.kind {
        Kind::Subquery(subquery) => {
            let Some(arguments) = arguments() else { return };
            let (operands, parameters) = arguments.split_at(subquery.operands());
            let key = (ptr::from_ref(&**subquery), Exact(parameters.into()));
            let (_, known) = calls.entry(key).or_insert_with(|| (subquery, BTreeMap::new()));
            let known = known.entry(Exact(operands.into())).or_insert(role);
            *known = role.max(*known);
        }
        Kind::Function { body, .. } => {
            let Some(parameters) = arguments() else { return };
            find_calls(body, &[], role, &Env { parameters: &parameters, ..*env }, calls);
        }
        _ => {}
    }
}

/// A window function's result depends on the row's whole partition.
fn partitions(window: &Window, rows: &[Change], wanted: &Wanted, env: &Env) -> Result<Needs> {
    let partition = |row: &Change| Ok(Key::of(&window.partition, &row.row, env)?.hash);
    let own = rows.iter().filter(|row| wanted.role(row.id).is_some());
    let touched: BTreeSet<_> = own.map(partition).collect::<Result<_>>()?;
    let needed = Wanted::among(rows, |row| {
        Ok(wanted.role(row.id).or(touched.contains(&partition(row)?).then_some(Role::Context)))
    })?;
    let (rows, touched) = (needed.0.len() as u64, touched.len() as u64);
    let remark = format!("{} in {}", counted(rows, "row"), counted(touched, "partition"));
    Ok((vec![needed], Some(remark)))
}

fn pairs(join: &Join, sides: [&[Change]; 2], wanted: &Wanted, env: &Env) -> Result<Needs> {
    let padded =
        |side: usize| Wanted::among(sides[side], |row| Ok(wanted.role(padded_id(side, row))));
    let mut needed = vec![padded(0)?, padded(1)?];
    let alone = (needed[0].0.len() + needed[1].0.len()) as u64;

    let mut index: KeyMap<Vec<&Change>> = KeyMap::default();
    for right in sides[1] {
        if let Some(key) = Key::for_join(join.all_keys(), 1, &right.row, env)? {
            index.get_or_insert_with(&key, Vec::new).push(right);
        }
    }
    for left in sides[0] {
        let candidates =
            Key::for_join(join.all_keys(), 0, &left.row, env)?.and_then(|k| index.get(&k));
        for right in candidates.into_iter().flatten() {
            if let role @ Some(_) = wanted.role(pair_id(left, right)) {
                needed[0].add(left.id, role);
                needed[1].add(right.id, role);
            }
        }
    }
    let remark = format!("{} had no match, so the other side is NULL", counted(alone, "row"));
    Ok((needed, (alone > 0).then_some(remark)))
}

/// An ASOF join's row has its left row's identity, and ends with its right row.
fn nearest(plan: &Plan, wanted: &Wanted, env: &Env) -> Result<Needs> {
    let mut endings = BTreeMap::new();
    for row in seen(plan, env) {
        let known = endings.entry(Exact(row.row[plan.inputs[0].width()..].into())).or_insert(None);
        *known = wanted.role(row.id).max(*known);
    }
    let role = |row: &Change| Ok(endings.get(&Exact(row.row.clone())).copied().flatten());
    let right = Wanted::among(&seen(&plan.inputs[1], env), role)?;
    Ok((vec![wanted.clone(), right], Some("the nearest in time".into())))
}
