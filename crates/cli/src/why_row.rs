//! `lagline why --row`: the rows that made some rows of a dynamic table, a level at a time.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use lagline_views::{LineageTable, Operation, Request, Response, RowChoice, RowLineage};

use crate::{BadUsage, STATEMENT_FAILED, excerpt::printable, subject::Subject, table};

pub fn run(
    subject: &Subject,
    table: String,
    predicate: String,
    limit: u32,
) -> Result<ExitCode, BadUsage> {
    let request = Request::WhyRow { row: RowChoice::Matching { table, predicate }, limit };
    let Some(Response::RowLineage(lineage)) = subject.ask(request)? else {
        return Ok(STATEMENT_FAILED.into());
    };
    Ok(subject.print(&lineage, 0, |lineage| write_levels(&mut io::stdout().lock(), lineage)))
}

fn write_levels(out: &mut impl Write, lineage: &RowLineage) -> io::Result<()> {
    for (index, table) in lineage.tables.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        write_table(out, table)?;
    }
    match lineage.total_tables - lineage.tables.len() as u64 {
        0 => Ok(()),
        more => writeln!(out, "\nTables further back, not shown: {more}"),
    }
}

fn write_table(out: &mut impl Write, of: &LineageTable) -> io::Result<()> {
    let rows: u64 = of.groups.iter().map(|group| group.grid.total).sum();
    let version = of.version.map(|number| format!(", version {number}")).unwrap_or_default();
    let (level, name, all) = (of.level, printable(&of.name), of.total_rows);
    writeln!(out, "Level {level}: {name}{version}, rows: {rows} of {all}")?;
    for group in &of.groups {
        group.note.iter().try_for_each(|note| writeln!(out, "{}", printable(note)))?;
        let shown: Vec<_> = group.grid.rows.iter().map(|row| row.cells.clone()).collect();
        table::write(out, &group.grid.columns, &shown)?;
        match group.grid.total - shown.len() as u64 {
            0 => {}
            more => writeln!(out, "and {more} more: raise --limit to see them")?,
        }
    }
    of.sentence.iter().try_for_each(|sentence| writeln!(out, "{}", printable(sentence)))?;
    of.operations.iter().try_for_each(|Operation { title, sql, remark }| {
        let sql = sql.as_ref().map(|sql| format!(": {sql}")).unwrap_or_default();
        let remark = remark.as_ref().map(|remark| format!(" ({remark})")).unwrap_or_default();
        writeln!(out, "  {}", printable(&format!("{title}{sql}{remark}")))
    })
}
