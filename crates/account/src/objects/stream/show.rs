//! How a stream is described: by SHOW and DESCRIBE, and on the page's graph.

use lagline_query::Rows;
use lagline_syntax::ast::ObjectKind;

use crate::{
    account::Account,
    catalog::{Body, Object, ObjectId},
    result::{Instant, Report},
    statement::show::{Listed, with_bodies},
};

pub fn show(account: &Account, listed: &[Listed]) -> Rows {
    let streams =
        with_bodies(listed, |body| if let Body::Stream(it) = body { Some(it) } else { None });
    let name = |id: ObjectId| Some(account.catalog.path(account.catalog.live(id)?).to_string());
    let offset = |stream: &Listed| account.offsets.get(stream.id);
    Report::of(&streams)
        .column("created_on", |(o, _)| Instant(o.created))
        .column("name", |(o, _)| &o.name)
        .column("database_name", |(o, _)| &o.path.database)
        .column("schema_name", |(o, _)| &o.path.schema)
        .column("owner", |(o, _)| &o.owner)
        .column("comment", |(o, _)| o.comment())
        .column("table_name", |(_, stream)| {
            name(stream.source).unwrap_or_else(|| "No privilege or table dropped".into())
        })
        .column("source_type", |(_, stream)| match stream.source_kind {
            ObjectKind::View => "View",
            ObjectKind::DynamicTable => "Dynamic Table",
            _ => "Table",
        })
        .column("base_tables", |(o, _)| {
            let marks = offset(o).into_iter().flat_map(|offset| offset.marks);
            marks.filter_map(|mark| name(mark.table)).collect::<Vec<_>>().join(", ")
        })
        .constant("type", "DELTA")
        .column("stale", |(o, _)| account.standing(o).is_err().to_string())
        .column("mode", |(_, stream)| if stream.append_only { "APPEND_ONLY" } else { "DEFAULT" })
        .column("stale_after", |(o, _)| account.stale_after(&offset(o)?).map(Instant))
        .column("invalid_reason", |(o, _)| match account.standing(o) {
            Ok(_) => "N/A".into(),
            Err(why) => format!("The stream is stale: {why}."),
        })
        .constant("owner_role_type", "ROLE")
        .finish()
}

impl Account {
    /// The rows added to and removed from a stream's tables since its offset. `None` if it is stale.
    pub fn stream_backlog(&self, stream: &Object) -> Option<(u64, u64)> {
        let (_, offset) = self.standing(stream).ok()?;
        let (added, removed) = self.rows_between(&offset, &self.end_of(&offset).ok()?);
        Some((added, if stream.stream()?.append_only { 0 } else { removed }))
    }

    /// One line on the state of a stream. `None` for any other object.
    pub fn stream_detail(&self, object: &Object) -> Option<String> {
        let mode = if object.stream()?.append_only { "append-only, " } else { "" };
        let state = match self.stream_backlog(object) {
            None => "stale",
            Some((0, 0)) => "empty",
            Some(_) => "has data",
        };
        Some(format!("{mode}{state}"))
    }
}
