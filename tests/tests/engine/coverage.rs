//! Valid statements are never rejected, and the manual says what becomes of each.

use std::{collections::BTreeSet, env, fmt::Write, fs};

use lagline_syntax::{PARAMETERS, Treatment, coverage};
use lagline_tests::Simulator;
use lagline_views::ErrorKind;

/// What is above this line of the page is written by hand.
const MARKER: &str =
    "<!-- Generated from here on: UPDATE_GOLDEN=1 cargo nextest run --test engine coverage:: -->\n";

// Snowflake's system views and table functions that a pipeline's owner might ask for. The engine
// is asked for each, and the page lists those that it has.
const INFORMATION_VIEWS: &str = "APPLICABLE_ROLES CHECK_CONSTRAINTS COLUMNS DATABASES ENABLED_ROLES \
    FILE_FORMATS FUNCTIONS INFORMATION_SCHEMA_CATALOG_NAME LOAD_HISTORY OBJECT_PRIVILEGES PIPES \
    PROCEDURES REFERENTIAL_CONSTRAINTS SCHEMATA SEQUENCES STAGES TABLES TABLE_CONSTRAINTS \
    TABLE_PRIVILEGES TABLE_STORAGE_METRICS USAGE_PRIVILEGES VIEWS";
const INFORMATION_FUNCTIONS: &str = "ALERT_HISTORY AUTOMATIC_CLUSTERING_HISTORY COMPLETE_TASK_GRAPHS \
    COPY_HISTORY CURRENT_TASK_GRAPHS DATABASE_STORAGE_USAGE_HISTORY DYNAMIC_TABLES \
    DYNAMIC_TABLE_GRAPH_HISTORY DYNAMIC_TABLE_REFRESH_HISTORY MATERIALIZED_VIEW_REFRESH_HISTORY \
    NOTIFICATION_HISTORY PIPE_USAGE_HISTORY POLICY_REFERENCES QUERY_HISTORY QUERY_HISTORY_BY_SESSION \
    QUERY_HISTORY_BY_USER QUERY_HISTORY_BY_WAREHOUSE SERVERLESS_TASK_HISTORY \
    STAGE_STORAGE_USAGE_HISTORY STORAGE_LIFECYCLE_POLICY_HISTORY TAG_REFERENCES TASK_DEPENDENTS \
    TASK_HISTORY WAREHOUSE_LOAD_HISTORY WAREHOUSE_METERING_HISTORY";
const USAGE_VIEWS: &str = "ACCESS_HISTORY ALERT_HISTORY ARCHIVE_STORAGE_DATA_RETRIEVAL_USAGE_HISTORY \
    COLUMNS COPY_HISTORY DATABASES DATABASE_STORAGE_USAGE_HISTORY DYNAMIC_TABLE_REFRESH_HISTORY \
    GRANTS_TO_ROLES GRANTS_TO_USERS LOAD_HISTORY LOCK_WAIT_HISTORY METERING_DAILY_HISTORY \
    METERING_HISTORY OBJECT_DEPENDENCIES QUERY_ATTRIBUTION_HISTORY QUERY_HISTORY ROLES SCHEMATA \
    SERVERLESS_ALERT_HISTORY SERVERLESS_TASK_HISTORY STAGE_STORAGE_USAGE_HISTORY \
    STORAGE_LIFECYCLE_POLICY_HISTORY STORAGE_USAGE TABLES TABLE_STORAGE_METRICS TASK_HISTORY USERS \
    VIEWS WAREHOUSE_EVENTS_HISTORY WAREHOUSE_LOAD_HISTORY WAREHOUSE_METERING_HISTORY";

#[test]
fn no_documented_statement_is_rejected() {
    let set_up = include_str!("../../fixtures/statements.sql");
    let mut rejected = vec![];
    let mut judge = |line: &str| {
        let Some((_, sql)) = line.split_once(' ').filter(|_| !line.starts_with('#')) else {
            return format!("{line}\n");
        };
        let outcome = Simulator::with(set_up).0.run(sql, false).remove(0);
        let verdict = match outcome.error {
            Some(error) if error.kind == ErrorKind::NotSimulated => "not_simulated",
            Some(error) => {
                rejected.push(format!("{}: {}", sql.trim(), error.message));
                "rejected"
            }
            None if outcome.notices.iter().any(|notice| notice.rule == "no_effect") => "no_effect",
            None => "runs",
        };
        format!("{verdict:14}{}\n", sql.trim())
    };
    let path = "fixtures/statements.txt";
    let fresh: String = read(path).lines().map(&mut judge).collect();
    assert!(rejected.is_empty(), "{}", rejected.join("\n"));
    compare(path, &fresh);
}

#[test]
fn the_coverage_page_is_up_to_date() {
    let path = "../docs/coverage.md";
    let saved = read(path);
    let (by_hand, _) = saved.split_once(MARKER).expect("the page has its marker");
    let sections = [objects(), properties(), parameters(), functions(), views()];
    compare(path, &format!("{by_hand}{MARKER}{}", sections.concat()));
}

fn read(path: &str) -> String {
    fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn compare(path: &str, fresh: &str) {
    if env::var_os("UPDATE_GOLDEN").is_some() {
        fs::write(format!("{}/{path}", env!("CARGO_MANIFEST_DIR")), fresh).unwrap();
    }
    let saved = read(path);
    let changed: Vec<_> =
        fresh.lines().filter(|line| !saved.lines().any(|it| it == *line)).collect();
    assert!(saved == fresh, "{path} is stale: run again with UPDATE_GOLDEN=1\n{changed:#?}");
}

fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    items.into_iter().map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(", ")
}

fn objects() -> String {
    let mut text = format!(
        "\n## Kinds of object\n\
         These are simulated: {}.\n\n\
         These are accepted, with no effect: {}.\n\n\
         No other kind is simulated. That includes variants such as HYBRID TABLE and \
         APPLICATION ROLE, instances\nof classes, and kinds whose names end in: {}.\n\n\
         | ALTER | Actions that are not simulated |\n| --- | --- |\n",
        list(coverage::kinds()),
        list(coverage::idle_kinds()),
        list(coverage::other_kinds()),
    );
    for (kind, actions) in coverage::other_actions() {
        writeln!(text, "| {kind} | {} |", list(*actions)).unwrap();
    }
    text
}

fn properties() -> String {
    let all = coverage::properties();
    let columns = |of: &coverage::Properties| {
        [of.running.clone(), of.without_effect.clone(), of.not_simulated.clone()]
    };
    let objects: Vec<_> = all.iter().filter(|of| of.holder != "ACCOUNT").map(columns).collect();
    let is_common =
        |column: usize, name: &String| objects.iter().all(|it| it[column].contains(name));
    let row = |holder: &str, columns: &[Vec<String>; 3], common: bool| {
        let cell = |at: usize| list(columns[at].iter().filter(|it| is_common(at, it) == common));
        let cells = [0, 1, 2].map(cell);
        let is_empty = cells.iter().all(String::is_empty);
        if is_empty { String::new() } else { format!("| {holder} | {} |\n", cells.join(" | ")) }
    };
    let rows: String = all.iter().map(|of| row(&of.holder, &columns(of), false)).collect();
    format!(
        "\n## Properties\n| Object | Runs | No effect | Not simulated |\n| --- | --- | --- | --- |\n{}{rows}",
        row("every kind", &objects[0], true)
    )
}

fn parameters() -> String {
    let named = |treatment| -> BTreeSet<_> {
        PARAMETERS.iter().filter(|it| it.treatment() == treatment).map(|it| it.name()).collect()
    };
    let running = named(Treatment::Runs);
    let at_some_levels = |name: &str| match running.contains(name) {
        true => format!("{name} (at some levels)"),
        false => name.to_owned(),
    };
    format!(
        "\n## Parameters\n**Run:** {}.\n\n**No effect:** {}.\n\n**Not simulated,** unless set to the default: {}.\n",
        list(&running),
        list(named(Treatment::NoEffect).into_iter().map(at_some_levels)),
        list(named(Treatment::NotSimulated).into_iter().map(at_some_levels)),
    )
}

fn functions() -> String {
    format!(
        "\n## Functions\n[Functions](functions.md) describes the {} that run, under {} names. \
         Below, `*` stands for any other ending.\n\n**Not simulated:** {}.\n",
        lagline_functions::all().count(),
        lagline_functions::names().count(),
        list(lagline_functions::not_simulated().map(|name| name.replace('*', "\\*"))),
    )
}

fn views() -> String {
    let mut text =
        "\n## System views\nAny other is not simulated.\n\n| Schema | Runs |\n| --- | --- |\n"
            .to_owned();
    let mut simulator = Simulator::default();
    for (place, names, source) in [
        ("INFORMATION_SCHEMA, as views", INFORMATION_VIEWS, "INFORMATION_SCHEMA.?"),
        (
            "INFORMATION_SCHEMA, as table functions",
            INFORMATION_FUNCTIONS,
            "TABLE(INFORMATION_SCHEMA.?())",
        ),
        ("SNOWFLAKE.ACCOUNT_USAGE", USAGE_VIEWS, "SNOWFLAKE.ACCOUNT_USAGE.?"),
    ] {
        // A function that asks for its arguments is simulated too.
        let runs = |name: &&str| {
            let outcome =
                simulator.try_run(&format!("SELECT * FROM {}", source.replace('?', name)));
            !outcome.is_err_and(|error| error.kind == ErrorKind::NotSimulated)
        };
        writeln!(text, "| {place} | {} |", list(names.split(' ').filter(runs))).unwrap();
    }
    text
}
