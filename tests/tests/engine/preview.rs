//! A preview says what then happens, and leaves the account untouched.
//!
//! Random pipelines get random changes. Each is previewed, then really made, and watched only as a
//! user could: through SQL and the page's requests. `LAGLINE_PREVIEWS` sets how many seeds run.

use std::collections::BTreeSet;

use fastrand::Rng;
use lagline_tests::{Rows, Simulator, setting};
use lagline_views::{
    Effect, Impact, Millis, Node, Refresh, RefreshAction, RefreshState, Request, Response,
    TableImpact,
};

const BASES: usize = 2;
const RELATIONS: usize = 7;
const FROZEN: &str = "FROZEN WHERE (k < 2)";

fn query(rng: &mut Rng, own: usize) -> String {
    let (a, b) = (rng.usize(own.saturating_sub(3)..own), rng.usize(..own));
    match rng.u8(..6) {
        0 => format!("SELECT k, v FROM r{a} WHERE 1 / (v + 1) > 0"),
        1 => format!("SELECT k, v FROM r{a} WHERE v % {} <> 0", rng.u8(2..5)),
        2 => format!("SELECT k, MAX(v) AS v FROM r{a} GROUP BY k"),
        3 => format!("SELECT DISTINCT a.k, b.v FROM r{a} a JOIN r{b} b USING (k)"),
        4 => format!("SELECT k, v FROM r{a} EXCEPT SELECT k, v + 1 FROM r{b}"),
        _ => format!(
            "SELECT k, v FROM r{a} UNION SELECT k, v FROM DYNAMIC_TABLE_REFRESH_BOUNDARY(r{b})"
        ),
    }
}

fn definition(rng: &mut Rng, verb: &str, own: usize) -> String {
    let schedule = match rng.u8(..8) {
        0 => "SCHEDULER = DISABLE".into(),
        1 | 2 => "TARGET_LAG = DOWNSTREAM".into(),
        _ => format!("TARGET_LAG = '{own} minutes'"),
    };
    let frozen = if rng.u8(..3) == 0 { FROZEN } else { "" };
    let query = query(rng, own);
    format!(
        "CREATE {verb} DYNAMIC TABLE r{own} {schedule} WAREHOUSE = compute_wh {frozen} AS {query}"
    )
}

fn base(rng: &mut Rng, own: usize) -> String {
    let rows: Vec<_> = (0..6).map(|_| format!("({}, {})", rng.u8(..4), rng.u8(..9))).collect();
    format!(
        "CREATE OR REPLACE TABLE r{own} (k INT, v INT) AS SELECT * FROM VALUES {}",
        rows.join(", ")
    )
}

fn change(rng: &mut Rng) -> String {
    let (source, table) = (rng.usize(..BASES), rng.usize(BASES..RELATIONS));
    match rng.u8(..12) {
        0 | 1 => definition(rng, "OR REPLACE", table),
        2 | 3 => definition(rng, "OR ALTER", table),
        4 => base(rng, source),
        5 => format!("DROP DYNAMIC TABLE r{table}"),
        6 => format!("ALTER DYNAMIC TABLE r{table} UNSET FROZEN WHERE"),
        7 => format!("ALTER DYNAMIC TABLE r{table} SUSPEND"),
        8 => format!("INSERT INTO r{source} VALUES (3, {})", rng.i8(-1..3)),
        9 => format!("ALTER TABLE r{source} DROP COLUMN v"),
        10 => format!("REVOKE SELECT ON DYNAMIC TABLE r{table} FROM ROLE reader"),
        _ => format!("TRUNCATE TABLE r{source}"),
    }
}

/// A pipeline whose frozen regions hold rows that its sources no longer do.
fn account(rng: &mut Rng) -> Simulator {
    let mut simulator = Simulator::default();
    simulator.run("CREATE ROLE reader");
    (0..BASES).for_each(|own| drop(simulator.run(&base(rng, own))));
    for own in BASES..RELATIONS {
        while simulator.try_run(&definition(rng, "OR REPLACE", own)).is_err() {}
        simulator.run(&format!("GRANT SELECT ON DYNAMIC TABLE r{own} TO ROLE reader"));
    }
    simulator.run("DELETE FROM r0 WHERE k = 0; SELECT SYSTEM$WAIT(20, 'MINUTES')");
    simulator
}

/// What a user can see of one table.
struct Seen {
    node: Node,
    frozen: Rows,
    is_granted: bool,
}

fn look(simulator: &mut Simulator) -> Vec<Seen> {
    let mut fork = Simulator(simulator.0.fork());
    let see = |node: Node| {
        let is_frozen = node.dynamic.as_ref().is_some_and(|table| table.frozen_where.is_some());
        let grants = fork.run(&format!("SHOW GRANTS ON TABLE {}", node.name));
        Seen {
            frozen: if is_frozen { rows(&mut fork, &node.name, "k < 2") } else { vec![] },
            is_granted: grants.iter().flatten().any(|cell| cell.as_deref() == Some("READER")),
            node,
        }
    };
    simulator.overview().nodes.into_iter().map(see).collect()
}

fn rows(simulator: &mut Simulator, table: &str, condition: &str) -> Rows {
    simulator.try_run(&format!("SELECT * FROM {table} WHERE {condition}")).unwrap_or_default()
}

/// Newest first.
fn refreshes_after(simulator: &mut Simulator, node: &Node, start: Millis) -> Vec<Refresh> {
    let mut all = simulator.refreshes(node.id);
    all.retain(|refresh| refresh.data_timestamp > start && refresh.ended.is_some());
    all
}

fn effect(old: Option<&Seen>, new: Option<&Seen>, refreshes: &[Refresh]) -> Effect {
    let Some(new) = new else { return Effect::Dropped };
    let did =
        |action| refreshes.iter().any(|r| r.state == RefreshState::Succeeded && r.action == action);
    match (refreshes.first().map(|refresh| refresh.state), old) {
        (Some(RefreshState::Failed), _) => Effect::Fails,
        (Some(RefreshState::UpstreamFailed), _) => Effect::UpstreamFails,
        (_, Some(old)) if old.node.id != new.node.id => Effect::Replaced,
        _ if did(RefreshAction::Reinitialize) => Effect::Reinitializes,
        (_, None) => Effect::Created,
        _ if did(RefreshAction::Full) => Effect::RefreshesInFull,
        _ if did(RefreshAction::Incremental) => Effect::RefreshesIncrementally,
        (_, Some(old)) if old.node.version != new.node.version => Effect::Written,
        _ => Effect::NoData,
    }
}

fn preview(simulator: &mut Simulator, script: &str) -> Impact {
    match simulator.0.handle(Request::Preview { script: script.into(), changed_only: false }) {
        Response::Impact(impact) => impact,
        other => panic!("{other:?}"),
    }
}

/// Makes the change and waits as long as the preview says. Gives the errors.
fn deploy(simulator: &mut Simulator, script: &str, impact: &Impact) -> Vec<lagline_views::Error> {
    let to = simulator.overview().now + impact.settles_in;
    let errors = simulator.0.run(script, true).into_iter().filter_map(|o| o.error).collect();
    simulator.0.handle(Request::AdvanceTo { to, max_events: None });
    for table in impact.tables.iter().filter(|table| table.by_hand) {
        _ = simulator.try_run(&format!("ALTER DYNAMIC TABLE {} REFRESH", table.name));
    }
    errors
}

fn check(seed: u64) -> Vec<TableImpact> {
    let mut rng = Rng::with_seed(seed);
    let (mut twin, mut simulator) = (account(&mut rng.clone()), account(&mut rng));
    let script = (0..rng.u8(1..4)).map(|_| change(&mut rng)).collect::<Vec<_>>().join(";\n");
    let (start, before) = (simulator.overview(), look(&mut simulator));

    let impact = preview(&mut simulator, &script);
    assert_eq!(simulator.overview(), start, "seed {seed}");
    assert_eq!(deploy(&mut simulator, &script, &impact), impact.errors, "seed {seed}");
    deploy(&mut twin, &script, &impact);
    assert_eq!(twin.0.handle(Request::Save), simulator.0.handle(Request::Save), "seed {seed}");
    assert_eq!(twin.overview(), simulator.overview(), "seed {seed}");

    // A statement that asks for a refresh takes a millisecond more than the refresh does.
    let used = simulator.overview().context.credits - start.context.credits;
    assert!((used - impact.credits).abs() < 1e-5, "seed {seed}: {used} {}", impact.credits);
    let after = look(&mut simulator);
    for name in (0..RELATIONS).map(|own| format!("r{own}")) {
        let [old, new] = [&before, &after].map(|all| all.iter().find(|s| s.node.name == name));
        let refreshes =
            new.map_or(vec![], |new| refreshes_after(&mut simulator, &new.node, start.now));
        let (happened, context) =
            (effect(old, new, &refreshes), format!("{name}, seed {seed}:\n{script}"));
        let Some(said) = impact.tables.iter().find(|table| table.name == name) else {
            assert_eq!(happened, Effect::NoData, "{context}");
            continue;
        };
        let mut lost = old.map_or(vec![], |old| old.frozen.clone());
        for row in rows(&mut simulator, &name, "TRUE") {
            lost.iter().position(|frozen| *frozen == row).map(|at| lost.swap_remove(at));
        }
        let is_revoked = old.zip(new).is_some_and(|(old, new)| old.is_granted && !new.is_granted);
        assert_eq!(
            (said.effect, said.rows_after, said.frozen_rows_lost, !said.grants_lost.is_empty()),
            (happened, new.map(|new| new.node.rows), lost.len() as u64, is_revoked),
            "{context}"
        );
        if refreshes.iter().all(|refresh| refresh.state == RefreshState::Succeeded) {
            let worked = refreshes.iter().filter(|refresh| refresh.action != RefreshAction::NoData);
            let duration = worked.filter_map(|refresh| Some(refresh.ended? - refresh.started?));
            assert_eq!(said.duration, duration.sum::<Millis>(), "{context}");
        }
    }
    impact.tables
}

#[test]
fn a_preview_is_what_then_happens_and_changes_nothing() {
    let tables: Vec<_> = (0..setting("LAGLINE_PREVIEWS", 40)).flat_map(check).collect();
    let effects: BTreeSet<_> = tables.iter().map(|table| table.effect).collect();
    assert!(effects.len() >= 9, "the cases reach only {effects:?}");
    assert!(tables.iter().any(|table| table.frozen_rows_lost > 0));
    assert!(tables.iter().any(|table| !table.grants_lost.is_empty()));
    assert!(tables.iter().any(|table| table.by_hand));
}
