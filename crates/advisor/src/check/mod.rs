//! `lagline check`: what is wrong with a script, found by running it on a fork.
//!
//! A `pass` runs the statements with little data and short waits, and `surroundings` stands in for
//! whatever they expect to exist. `failure` decides whether an error is the script's fault. The rules
//! in `changes` and `breakage` compare the account before and after a statement, and those in `ending`
//! and `keys` judge what the script leaves behind. Where a rule is also a notice of an ordinary run,
//! that notice is the finding. `editor` adds what the user's own account tells.
//!
//! Invariant: no finding rests on a guess. What could not be checked is a caveat instead.

mod allow;
mod breakage;
mod changes;
mod editor;
mod ending;
mod failure;
mod keys;
mod pass;
mod rules;
mod step;
mod surroundings;

use lagline_account::Account;
use lagline_catalog::sort;
use lagline_diagnostic::Result;
use lagline_syntax::{Document, Variables};
use lagline_views::{Caveat, CheckMode, Finding, Report, Severity, position::Locator};

use crate::check::{allow::Allowances, pass::Pass, step::Found, surroundings::Guesses};

/// Checks scripts that run one after another, and gives a report for each.
pub fn check(
    account: &Account,
    scripts: &[&str],
    variables: &Variables,
    mode: CheckMode,
) -> Result<Vec<Report>> {
    scripts.iter().try_for_each(|script| account.limits().check_script(script))?;
    let documents: Vec<_> =
        scripts.iter().map(|script| Document::with(script, variables)).collect();
    let mut passes_left = if mode == CheckMode::Editor { 2 } else { 4 };
    let mut guesses = Guesses::default();
    loop {
        let mut pass = Pass::new(account, mode, guesses.clone())?;
        pass.run(&documents);
        passes_left -= 1;
        // A later statement may use a column that an assumed table was not given.
        if pass.guesses == guesses || passes_left == 0 {
            let report = |at| report(&pass, at, scripts[at], &documents[at]);
            return Ok((0..scripts.len()).map(report).collect());
        }
        guesses = pass.guesses;
    }
}

fn report(pass: &Pass, index: usize, script: &str, document: &Document) -> Report {
    let allowances = Allowances::of(index, document);
    let stands = |found: &&Found| {
        found.step.script == index && !allowances.cover(found) && (found.holds)(&pass.account)
    };
    let mut found: Vec<_> = pass.found.iter().chain(&allowances.mistakes).filter(stands).collect();
    sort::by_key(&mut found, |found| (found.step.offset, found.notice.span.map(|span| span.start)));

    let mut locator = Locator::new(script).through(document.origins());
    let findings = found.into_iter().map(|found| {
        locator.enter(found.step.span());
        let mut notice = found.notice.clone();
        notice.fixes.extend(allow::fix(document.text(), found));
        let notice = locator.notice(&notice);
        Finding {
            help: found.help.clone().or(rules::explanation(&notice.rule).map(String::from)),
            rule: notice.rule,
            code: found.code.clone(),
            severity: found.severity,
            message: notice.message,
            position: notice.position,
            statement: locator.position(None).range,
            fixes: notice.fixes,
        }
    });
    let mut findings: Vec<_> = findings.collect();
    if let Some((_, notice)) = document.notice().filter(|(_, it)| !allowances.cover_all(it.rule)) {
        let notice = Locator::new(script).notice(&notice);
        let (position, start) = (notice.position, notice.position.range.start);
        let finding = Finding {
            help: rules::explanation(&notice.rule).map(String::from),
            rule: notice.rule,
            code: None,
            severity: Severity::Notice,
            message: notice.message,
            position,
            statement: position.range,
            fixes: notice.fixes,
        };
        findings.insert(findings.partition_point(|it| it.statement.start < start), finding);
    }

    let mut locator = Locator::new(script).through(document.origins());
    let caveats = pass.caveats.iter().filter(|(step, _)| step.script == index);
    let caveats = caveats.map(|(step, message)| {
        locator.enter(step.span());
        Caveat { message: message.clone(), position: locator.position(None) }
    });
    Report { findings, caveats: caveats.collect() }
}
