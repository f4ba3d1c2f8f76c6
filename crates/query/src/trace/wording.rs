//! The sentence that tells each step of a refresh.

use super::{Pass, Sample};
use crate::{
    Source,
    plan::{JoinKind, Op, Plan, Scan, Traits},
    run::Run,
};

pub struct Facts<'a> {
    pub came: u64,
    pub output: &'a Sample,
    pub dropped: u64,
}

pub fn describe(plan: &Plan, facts: &Facts, pass: Pass, run: &Run) -> String {
    let &Facts { came: total_in, output, dropped } = facts;
    let noun = if pass == Pass::Changes { "change" } else { "row" };
    let (came, went) = (counted(total_in, noun), counted(output.total(), noun));
    let unmatched = match dropped {
        0 => String::new(),
        _ => format!(" {} had no match.", counted(dropped, noun)),
    };
    match (&plan.op, pass) {
        (Op::Scan(scan), _) => read(scan, output, pass, run),
        (_, Pass::Stopped) => format!("{came} had come in and {went} gone out by the failure."),
        (Op::Frozen { .. }, _) if dropped == 0 => {
            format!("No {noun} falls in the frozen region, so none is skipped.")
        }
        (Op::Frozen { .. }, _) => format!("{} skipped.", counted(dropped, noun)),
        (Op::Filter(predicate), Pass::Changes) if predicate.has(Traits::CLOCK) => format!(
            "{came} came in and {went} went out. This condition reads the clock, so rows also \
             cross it as time passes."
        ),
        (_, Pass::Changes) if total_in == 0 && output.total() == 0 => {
            "No changes reached this step.".to_owned()
        }
        (Op::Filter(_), _) if dropped == 0 => format!("{came} met the condition."),
        (Op::Filter(_), _) => {
            format!("The condition dropped {}, and {went} passed.", counted(dropped, "row"))
        }
        (Op::Project(_), Pass::Changes) if output.total() < total_in => format!(
            "Computed the columns for {came}. Some alter no selected column, which leaves {went}."
        ),
        (Op::Project(_), _) => format!("Computed the columns for {came}."),
        (Op::Join(_), Pass::Changes) => format!(
            "Looked up only the matches of {came} on the other side, which gave {went}.{unmatched}"
        ),
        (Op::Join(_) | Op::AsOf(_), _) => {
            format!("Matched {came} from the two sides into {went}.{unmatched}")
        }
        (Op::Aggregate(_), Pass::Changes) if output.total() == 0 => {
            format!("{came} left every group's result as it was.")
        }
        (Op::Aggregate(_), Pass::Changes) => format!(
            "Applied {came} to the groups concerned, and read no others: {}.",
            breakdown(output),
        ),
        (Op::Aggregate(_), _) => {
            format!("Gathered {came} into {}.", counted(output.total(), "group"))
        }
        (Op::Window(_), Pass::Changes) => {
            format!("Computed again only the partitions touched by {came}, which gave {went}.")
        }
        (Op::Window(_), _) => format!("Computed the window functions over {came}."),
        (Op::Union, _) => format!("Passed on {came} from all its branches."),
        (Op::Flatten(_), _) => format!("Expanded {came} into {went}."),
        (Op::Identify, _) => format!("Noted where to find {came}, for the merge."),
        (Op::Sort(_), Pass::Rows) if output.total() < total_in => {
            format!("Put {came} in order, and was asked for only the first {}.", output.total())
        }
        (Op::Sort(_), Pass::Rows) => format!("Put {came} in order."),
        (Op::Limit { .. }, _) => format!("Kept {went}, and stopped there."),
        _ if plan.inputs.is_empty() => format!("Produced {went}."),
        _ => format!("{came} came in and {went} went out."),
    }
}

fn read(scan: &Scan, output: &Sample, pass: Pass, run: &Run) -> String {
    let source = &run.sources[scan.source];
    let (table, rows) = (display_name(&source.table.name), counted(output.total(), "row"));
    let unread = run.snapshot(scan.source).row_count().saturating_sub(output.total());
    match pass {
        Pass::Changes if output.total() == 0 => format!("{table} has no changes to read."),
        Pass::Changes => format!("Since the last refresh, {table} has {}.", breakdown(output)),
        Pass::Stopped => format!("Read {rows} from {table} before the failure."),
        Pass::Rows if source.changes.is_some() => format!("CHANGES gives {rows} for {table}."),
        Pass::Rows if unread > 0 => {
            format!("Read {rows} from {table}, and had no need of {}.", counted(unread, "other"))
        }
        Pass::Rows => format!("Read {rows} from {table}."),
    }
}

/// Names the rows of one input. Where there are several, it says which.
pub fn label(word: &str, plan: &Plan, input: usize, sources: &[Source]) -> String {
    if plan.inputs.len() < 2 {
        return word.to_owned();
    }
    let origin = |mut plan: &Plan| loop {
        match (&plan.op, &plan.inputs[..]) {
            (Op::Scan(scan), _) => return Some(&sources[scan.source].table.name),
            (_, [only]) => plan = only,
            _ => return None,
        }
    };
    let is_unique =
        |name: &&String| plan.inputs.iter().filter(|i| origin(i) == Some(name)).count() == 1;
    match (origin(&plan.inputs[input]).filter(is_unique), &plan.op) {
        (Some(name), _) => format!("{word} from {}", display_name(name)),
        (None, Op::Join(_) | Op::AsOf(_)) => format!("{word} on the {}", ["left", "right"][input]),
        (None, _) => format!("{word} from branch {}", input + 1),
    }
}

pub fn title(plan: &Plan, sources: &[Source]) -> String {
    match &plan.op {
        Op::Scan(scan) => {
            return format!("Read {}", display_name(&sources[scan.source].table.name));
        }
        Op::Project(_) => "Select",
        Op::Frozen { .. } => "Frozen",
        Op::Aggregate(aggregate) if aggregate.calls.is_empty() => "Distinct",
        Op::Join(join) => match join.kind {
            JoinKind::Inner => "Join",
            JoinKind::Left => "Left join",
            JoinKind::Right => "Right join",
            JoinKind::Full => "Full join",
        },
        Op::Union => "Union",
        Op::Identify => "Locate rows",
        Op::AsOf(_) => "As-of join",
        Op::Lateral(_) => "Lateral join",
        Op::Shared(_) => "With",
        op => op.name(),
    }
    .to_owned()
}

pub fn merged(written: &Sample) -> String {
    match written.total() {
        0 => "Nothing reached the table, so its rows stay as they are.".to_owned(),
        _ => format!("Merged into the table: {}.", breakdown(written)),
    }
}

pub fn replaced(written: &Sample, frozen: u64) -> String {
    let (old, new) = (counted(written.removed, "row"), counted(written.added, "row"));
    let wrote = match written.removed {
        0 => format!("Wrote {new}."),
        _ => format!("Deleted {old} and wrote {new}, changed or not."),
    };
    match frozen {
        0 => wrote,
        _ => format!("{wrote} {} stayed untouched.", counted(frozen, "frozen row")),
    }
}

pub fn as_sentence(message: &str) -> String {
    format!("{}.", message.replace('\n', " ").trim_end_matches('.'))
}

/// Such as "2 rows added and 1 changed".
fn breakdown(sample: &Sample) -> String {
    let parts = [(sample.added, "added"), (sample.changed, "changed"), (sample.removed, "removed")];
    let mut phrases: Vec<String> = Vec::new();
    for (n, verb) in parts.into_iter().filter(|&(n, _)| n > 0) {
        let amount = if phrases.is_empty() { counted(n, "row") } else { grouped(n) };
        phrases.push(format!("{amount} {verb}"));
    }
    match phrases.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
        None => "no changes".to_owned(),
    }
}

/// Such as "1 row" or "1,204 rows".
pub fn counted(n: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(n), if n == 1 { "" } else { "s" })
}

pub fn grouped(n: u64) -> String {
    if n < 1000 { n.to_string() } else { format!("{},{:03}", grouped(n / 1000), n % 1000) }
}

/// A name as a person would write it.
fn display_name(name: &str) -> String {
    let quoted = lagline_syntax::quote(name);
    if quoted == name { name.to_lowercase() } else { quoted.into_owned() }
}
