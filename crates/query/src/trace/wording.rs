//! The sentence that tells each step of a refresh.

use std::rc::Rc;

use super::{Pass, Sample};
use crate::{
    Source,
    plan::{JoinKind, Op, Plan, Traits},
};

pub struct Facts<'a> {
    pub inputs: &'a [Rc<Sample>],
    pub output: &'a Sample,
    pub dropped: Option<&'a Sample>,
}

/// A title and a sentence.
pub fn describe(plan: &Plan, facts: &Facts, pass: Pass, sources: &[Source]) -> (String, String) {
    let noun = if pass == Pass::Rows { "row" } else { "change" };
    let total_in: u64 = facts.inputs.iter().map(|input| input.total()).sum();
    let (came, went) = (count(total_in, noun), count(facts.output.total(), noun));
    let dropped = facts.dropped.map_or(0, Sample::total);
    let title = title(plan, sources);

    let sentence = match (&plan.op, pass) {
        (Op::Scan(scan), _) => {
            let table = display_name(&sources[scan.source].table.name);
            match (pass, facts.output.total()) {
                (Pass::Rows, _) => format!("Read {went} from {table}."),
                (Pass::Changes, 0) => format!("{table} has no changes to read."),
                (Pass::Changes, _) => {
                    format!("Since the last refresh, {table} has {}.", breakdown(facts.output))
                }
            }
        }
        (Op::Frozen { .. }, _) if dropped == 0 => {
            format!("No {noun} falls in the frozen region, so none is skipped.")
        }
        (Op::Frozen { .. }, _) => format!(
            "{} skipped: {} in the frozen region, which refreshes leave alone. {went} passed.",
            count(dropped, noun),
            if dropped == 1 { "it falls" } else { "they fall" },
        ),
        (Op::Filter(predicate), Pass::Changes) if predicate.has(Traits::CLOCK) => format!(
            "{came} came in and {went} went out. This condition reads the clock, so rows also \
             cross it as time passes."
        ),
        (_, Pass::Changes) if total_in == 0 && facts.output.total() == 0 => {
            "No changes reached this step.".to_owned()
        }
        (Op::Filter(_), _) if dropped == 0 => format!("{came} met the condition."),
        (Op::Filter(_), _) => format!(
            "Dropped {} for which the condition is not true. {went} passed.",
            count(dropped, "row"),
        ),
        (Op::Project(_), Pass::Changes) if facts.output.total() < total_in => format!(
            "Computed the columns for {came}. Some alter no selected column, which leaves {went}."
        ),
        (Op::Project(_), _) => format!("Computed the columns for {came}."),
        (Op::Join(_), Pass::Changes) => format!(
            "Looked up the matches of {came} on the other side, and read no other rows. That gave \
             {went}."
        ),
        (Op::Join(_) | Op::AsOf(_), _) => format!("Matched {came} from the two sides into {went}."),
        (Op::Aggregate(_), Pass::Changes) if facts.output.total() == 0 => {
            format!("{came} left every group's result as it was.")
        }
        (Op::Aggregate(_), Pass::Changes) => format!(
            "Applied {came} to the groups concerned, and read no others: {}.",
            breakdown(facts.output),
        ),
        (Op::Aggregate(_), Pass::Rows) => {
            format!("Gathered {came} into {}.", count(facts.output.total(), "group"))
        }
        (Op::Window(_), Pass::Changes) => {
            format!("Computed again only the partitions touched by {came}. That gave {went}.")
        }
        (Op::Window(_), Pass::Rows) => format!("Computed the window functions over {came}."),
        (Op::Union, _) => format!("Passed on {came} from all its branches."),
        (Op::Flatten(_), _) => format!("Expanded {came} into {went}."),
        _ if plan.inputs.is_empty() => format!("Produced {went}."),
        _ => format!("{came} came in and {went} went out."),
    };
    (title, sentence)
}

fn title(plan: &Plan, sources: &[Source]) -> String {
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
    let (old, new) = (count(written.removed, "row"), count(written.added, "row"));
    let wrote = match written.removed {
        0 => format!("Wrote {new}."),
        _ => format!("Deleted {old} and wrote {new}, changed or not."),
    };
    match frozen {
        0 => wrote,
        _ => format!("{wrote} {} stayed untouched.", count(frozen, "frozen row")),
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
        let amount = if phrases.is_empty() { count(n, "row") } else { n.to_string() };
        phrases.push(format!("{amount} {verb}"));
    }
    match phrases.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
        None => "no changes".to_owned(),
    }
}

fn count(n: u64, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// A name as a person would write it.
fn display_name(name: &str) -> String {
    let quoted = lagline_syntax::quote(name);
    if quoted == name { name.to_lowercase() } else { quoted.into_owned() }
}
