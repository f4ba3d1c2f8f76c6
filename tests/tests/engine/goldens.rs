//! Pins the wording and the counts of the step-through and of row lineage, in `tests/goldens/`.
//!
//! A file is one account. `#` begins a comment and `>` a line of SQL. `? steps TABLE` shows the
//! table's latest refresh that had work, or with a number so many refreshes before its latest.
//! `? why TABLE PREDICATE` shows the lineage of rows. All other lines are what those gave:
//! `UPDATE_GOLDEN=1` writes them again.

use std::{env, fs, mem};

use lagline_tests::Simulator;
use lagline_views::{
    Effort, Grid, Mark, Millis, NamedRefresh, Request, Response, RowChoice, RowLineage, StepThrough,
};

const ROWS_PRINTED: usize = 4;

#[test]
fn each_kind_of_refresh_is_told_as_before() {
    check("refreshes");
}

#[test]
fn each_operator_is_told_as_before() {
    check("operators");
}

#[test]
fn each_row_is_traced_as_before() {
    check("lineage");
}

fn check(name: &str) {
    let path = format!("{}/goldens/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    let saved = fs::read_to_string(&path).unwrap();
    let (mut lab, mut sql, mut fresh) = (Simulator::default(), String::new(), vec![]);
    for line in saved.lines().filter(|line| !line.starts_with(' ')) {
        fresh.push(line.to_owned());
        sql.extend(line.strip_prefix("> ").map(|line| format!("{line}\n")));
        let Some(question) = line.strip_prefix("? ") else { continue };
        if !sql.is_empty() {
            lab.run(&mem::take(&mut sql));
        }
        fresh.extend(answer(&mut lab, question).iter().map(|line| format!("  {line}")));
    }
    let fresh = fresh.join("\n") + "\n";
    if env::var_os("UPDATE_GOLDEN").is_some() {
        return fs::write(path, fresh).unwrap();
    }
    for (number, (saved, fresh)) in (1..).zip(saved.lines().zip(fresh.lines())) {
        assert_eq!(saved, fresh, "{name}.txt:{number}; UPDATE_GOLDEN=1 accepts the change");
    }
    assert_eq!(saved.len(), fresh.len(), "{name}.txt ends differently");
}

fn answer(Simulator(engine): &mut Simulator, question: &str) -> Vec<String> {
    let request = match question.splitn(3, ' ').collect::<Vec<_>>()[..] {
        ["why", table, predicate] => {
            let row = RowChoice::Matching { table: table.into(), predicate: predicate.into() };
            Request::WhyRow { row, limit: ROWS_PRINTED as u32 }
        }
        ["steps", table, ref back @ ..] => {
            let Response::Overview(overview) = engine.handle(Request::Overview) else { panic!() };
            let table_id = overview.nodes.iter().find(|node| node.name == table).unwrap().id;
            let request =
                Request::Refreshes { table_id, limit: 100, hide_no_data: back.is_empty() };
            let Response::Refreshes(history) = engine.handle(request) else { panic!() };
            let back = back.first().map_or(0, |back| back.parse().unwrap());
            Request::Steps { table_id, data_timestamp: history[back].data_timestamp }
        }
        _ => panic!("no such question: {question}"),
    };
    match engine.handle(request) {
        Response::Steps(through) => steps(&through),
        Response::RowLineage(lineage) => levels(&lineage),
        Response::Failed(error) => vec![format!("error: {}", error.message.replace('\n', " "))],
        other => panic!("unexpected {other:?}"),
    }
}

fn steps(through: &StepThrough) -> Vec<String> {
    let named = |NamedRefresh { name, refresh }: &NamedRefresh| {
        format!("{name} {} {:?} {:?}", time(refresh.data_timestamp), refresh.state, refresh.action)
    };
    let pipeline: Vec<_> = through.pipeline.iter().map(named).collect();
    let mut lines = vec![format!("pipeline: {}", pipeline.join(", "))];
    for step in &through.steps {
        lines.push(format!("{}: {}", step.title, step.sentence));
        lines.extend(step.note.iter().map(|note| format!("  {note}")));
        lines.extend(step.since.map(|since| format!("  since {}", time(since))));
        let sql = step.sql.map(|sql| &through.definition[sql.start as usize..sql.end as usize]);
        lines.extend(sql.map(|sql| format!("  sql: {}", sql.replace('\n', " "))));
        lines.extend(step.grids.iter().map(grid));
    }
    let effort = |(label, effort): (&str, &Option<Effort>)| {
        let Effort { rows_read, rows_written, prices } = effort.as_ref()?;
        let prices = prices
            .iter()
            .map(|p| format!("; x{} {} ms {:.6}", p.data_scale, p.duration, p.credits));
        Some(format!(
            "{label}: read {rows_read}, wrote {rows_written}{}",
            prices.collect::<String>()
        ))
    };
    lines.extend(
        [("effort", &through.effort), ("in full", &through.effort_in_full)]
            .into_iter()
            .filter_map(effort),
    );
    lines.extend(through.cause.iter().map(|cause| format!("cause: {}", named(cause))));
    lines
}

fn levels(lineage: &RowLineage) -> Vec<String> {
    let mut lines = vec![];
    for table in &lineage.tables {
        let version = table.version.map(|number| format!(" v{number}")).unwrap_or_default();
        lines.push(format!("{} {}{version}, of {}", table.level, table.name, table.total_rows));
        for group in &table.groups {
            lines.push(grid(&Grid { label: format!("{:?}", group.role), ..group.grid.clone() }));
            lines.extend(group.note.iter().map(|note| format!("    {note}")));
        }
        lines.extend(table.sentence.iter().map(|sentence| format!("  {sentence}")));
        lines.extend(table.last_written.map(|at| format!("  last written at {}", time(at))));
        for operation in &table.operations {
            let parts: Vec<_> =
                [operation.sql.clone(), operation.remark.clone()].into_iter().flatten().collect();
            lines.push(format!("  {}: {}", operation.title, parts.join(" -- ")));
        }
    }
    lines
}

fn grid(grid: &Grid) -> String {
    let columns: Vec<_> = grid.columns.iter().map(|column| column.name.to_lowercase()).collect();
    let rows = grid.rows.iter().take(ROWS_PRINTED).map(|row| {
        let mark = match row.mark {
            Mark::Same => "",
            Mark::Added => "+",
            Mark::Removed => "-",
            Mark::Changed => "~",
        };
        let cells: Vec<_> =
            row.cells.iter().map(|cell| cell.as_deref().unwrap_or("NULL")).collect();
        let cells = cells.join(", ").split_whitespace().collect::<Vec<_>>().join(" ");
        format!(" {mark}{}({cells})", if row.frozen { "*" } else { "" })
    });
    format!("  {} [{}] {}:{}", grid.label, columns.join(", "), grid.total, rows.collect::<String>())
}

/// Minutes and seconds into the day.
fn time(at: Millis) -> String {
    format!("{:02}:{:02}", at % 86_400_000 / 60_000, at % 60_000 / 1000)
}
