//! What a lane says of the moment or the mark that is pointed at.

use lagline_display::format::{self, duration, short_duration, time, timestamp};
use lagline_views::{Chart, LaneMark, MarkKind, Millis, Spell, Teeth};

/// `5 Jan 00:02:24: Incremental, 1 inserted, 0 deleted`
pub fn mark_label(mark: &LaneMark) -> String {
    let label = match mark.count {
        1 => format!("{}: {}", timestamp(mark.data_timestamp.unwrap_or(mark.from)), mark.title),
        count => format!(
            "{} to {}: {} × {}",
            timestamp(mark.from),
            timestamp(mark.to),
            format::number(count),
            appearance(mark.kind).1
        ),
    };
    let others = mark.parts.iter().filter(|part| part.kind != mark.kind);
    let mut kinds: Vec<_> = others.map(|part| appearance(part.kind).1).collect();
    kinds.dedup();
    match mark.hidden {
        0 => label,
        hidden => format!("{label}, and {} × {}", format::number(hidden), kinds.join(" or ")),
    }
}

pub fn mark_reason(mark: &LaneMark) -> String {
    match mark.count {
        1 => mark.why.clone(),
        _ => format!("Select to zoom in. The last: {}", mark.why),
    }
}

/// A kind's class and its name.
pub fn appearance(kind: MarkKind) -> (&'static str, &'static str) {
    match kind {
        MarkKind::Incremental => ("solid", "incremental"),
        MarkKind::Full => ("striped", "full"),
        MarkKind::Reinitialize => ("outlined", "reinitialize"),
        MarkKind::NoData => ("ring", "no data"),
        MarkKind::Skipped => ("slash", "skipped"),
        MarkKind::Failed => ("cross", "failed"),
        MarkKind::Running => ("running", "running"),
        MarkKind::Ran => ("solid", "ran"),
        MarkKind::Write => ("write", "write"),
    }
}

pub fn late_label(spell: &Teeth) -> String {
    let (from, to, worst) = (timestamp(spell.from), timestamp(spell.to), duration(spell.high));
    let how = if spell.count > 1 { " at times" } else { "" };
    format!("Over target{how} from {from} to {to}, at worst {worst} behind")
}

/// Of a dynamic table or a warehouse, if it has anything to say of that moment.
pub fn moment(name: &str, chart: &Chart, at: Millis) -> Option<String> {
    let spell = chart.spells.iter().find(|spell| (spell.from..spell.to).contains(&at));
    let teeth = chart.teeth.iter().find(|teeth| (teeth.from..=teeth.to).contains(&at));
    spell.map(|spell| warehouse(name, spell)).or(teeth.map(|teeth| lag(name, chart, teeth, at)))
}

fn lag(name: &str, chart: &Chart, teeth: &Teeth, at: Millis) -> String {
    let target = chart.targets.iter().find(|target| (target.from..target.to).contains(&at));
    let against = |lag| match target {
        Some(target) if lag > target.lag => format!("past its target of {}", duration(target.lag)),
        Some(target) => format!("within its target of {}", duration(target.lag)),
        None => "with no target to keep".into(),
    };
    if teeth.count > 1 {
        let (low, high) = (short_duration(teeth.low), short_duration(teeth.high));
        let when = timestamp(at);
        return format!(
            "Around {when}, {name} was between {low} and {high} behind, at worst {}.",
            against(teeth.high)
        );
    }
    let lag = teeth.low + at - teeth.from;
    let is_suspended = chart.suspensions.iter().any(|&(from, to)| (from..to).contains(&at));
    format!(
        "At {}, {name} showed its sources as of {}: {} behind, {}.{}",
        timestamp(at),
        time(at - lag),
        duration(lag),
        against(lag),
        if is_suspended { " It was suspended." } else { "" }
    )
}

fn warehouse(name: &str, spell: &Spell) -> String {
    let (from, to) = (timestamp(spell.from), time(spell.to));
    format!("From {from} to {to}, {name} was {}.", shares(std::slice::from_ref(spell)))
}

/// `busy for 4.0s, idle but billed for 3m`
pub fn shares(spells: &[Spell]) -> String {
    let total = |share: fn(&Spell) -> Millis| spells.iter().map(share).sum::<Millis>();
    let shares = [
        ("full, with work queued", total(|spell| spell.queued)),
        ("busy", total(|spell| spell.busy)),
        ("idle but billed", total(|spell| spell.idle)),
        ("suspended", total(|spell| spell.suspended)),
    ];
    let spent = shares.into_iter().filter(|&(_, length)| length > 0);
    let spent: Vec<_> =
        spent.map(|(how, length)| format!("{how} for {}", short_duration(length))).collect();
    if spent.is_empty() { "not in use".into() } else { spent.join(", ") }
}

#[cfg(test)]
mod tests {
    use lagline_views::{Chart, Target, Teeth};

    use super::moment;

    #[test]
    fn a_moment_is_read_against_the_target_of_its_time() {
        let teeth = vec![Teeth {
            from: 50_000,
            to: 200_000,
            low: 2000,
            high: 152_000,
            peak: 200_000,
            count: 1,
        }];
        let target = |from, to, lag| Target { from, to, lag };
        let targets = vec![target(0, 120_000, 60_000), target(120_000, 300_000, 300_000)];
        let chart = Chart { teeth, targets, ..Chart::default() };
        let late = "At 1 Jan 00:01:50, t showed its sources as of 00:00:48: 1m 2s behind, past its target of 1m.";
        assert_eq!(moment("t", &chart, 110_000).as_deref(), Some(late));
        assert!(moment("t", &chart, 130_000).unwrap().ends_with("within its target of 5m."));
        assert_eq!(moment("t", &chart, 10_000), None);
    }
}
