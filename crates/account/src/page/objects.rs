//! The object browser's list, and the session's context.

use lagline_syntax::{ast::ObjectKind, quote};
use lagline_views::{CatalogEntry, Context};

use crate::{
    access,
    account::Account,
    catalog::{Object, spoken},
    objects::sample,
    page::{relations, tasks},
    sort,
};

/// Every object, in order of its qualified name.
pub fn objects(account: &Account) -> Vec<CatalogEntry> {
    let nodes: Vec<_> = relations(account).iter().map(|object| object.id).collect();
    let entry = |object: &Object| {
        let mut names: Vec<&str> = account.catalog.lineage(object).map(|o| &*o.name).collect();
        names.reverse();
        let container = |depth: usize| names[..names.len() - 1].get(depth).map(|name| spoken(name));
        let stored = || Some(account.stored(object.id).ok()?.snapshot().row_count());
        let rows = sample::row_count(object).or_else(stored);
        CatalogEntry {
            kind: object.kind().to_string(),
            database: container(0),
            schema: container(1),
            name: spoken(&object.name),
            qualified_name: account.catalog.full_name(object),
            detail: rows
                .map(|rows| format!("{rows} {}", if rows == 1 { "row" } else { "rows" }))
                .or_else(|| account.stage_detail(object))
                .or_else(|| tasks::detail(account, object)),
            node: nodes.binary_search(&object.id).is_ok().then_some(object.id.0),
        }
    };
    let is_listed = |object: &&Object| !access::is_built_in(object.id);
    let mut entries: Vec<_> =
        account.catalog.within(None).into_iter().filter(is_listed).map(entry).collect();
    sort::by(&mut entries, |a, b| a.qualified_name.cmp(&b.qualified_name));
    entries
}

pub fn context(account: &Account) -> Context {
    let name = |object: &Object| quote(&object.name).into_owned();
    let warehouses = account.catalog.children(None).filter(|o| o.kind() == ObjectKind::Warehouse);
    let actor = account.actor();
    Context {
        role: quote(account.catalog.name_of(account.session.identity.role)).into_owned(),
        roles: account.available_roles().map(name).collect(),
        warehouse: account.session.warehouse.and_then(|id| account.catalog.live(id)).map(name),
        warehouses: warehouses.filter(|o| actor.holds(o, "USAGE")).map(name).collect(),
        credits: account.compute.credits(account.now),
        outbox: account.outbox.borrow().messages().len() as u32,
    }
}
