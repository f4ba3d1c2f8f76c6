//! The shortest name that tells each node of the graph from all the others.

use std::collections::BTreeMap;

use lagline_catalog::{Catalog, Object, ObjectId, Path, spoken};

pub type Labels = BTreeMap<ObjectId, String>;

/// `orders`, or `raw.orders` if there is another `orders`, or else `shop.raw.orders`.
pub fn labels(catalog: &Catalog, objects: &[&Object]) -> Labels {
    let mut namesakes = BTreeMap::<&str, Vec<(ObjectId, Path)>>::new();
    for object in objects {
        namesakes.entry(&object.name).or_default().push((object.id, catalog.path(object)));
    }
    let mut labels = Labels::new();
    for group in namesakes.values() {
        for (id, path) in group {
            let others = || group.iter().map(|(_, other)| other).filter(|&other| other != path);
            let parts: &[&str] = if others().any(|other| other.schema == path.schema) {
                &[&path.database, &path.schema, &path.name]
            } else if others().next().is_some() {
                &[&path.schema, &path.name]
            } else {
                &[&path.name]
            };
            labels.insert(*id, Vec::from_iter(parts.iter().map(|part| spoken(part))).join("."));
        }
    }
    labels
}
