//! The names that binding looks up, kept so that a plan can be told to hold without binding again.

use lagline_diagnostic::Result;
use lagline_query::{Namespace, Source};
use lagline_syntax::{Name, ast::ObjectKind};

use crate::{
    catalog::{Catalog, Object, ObjectId, Path, Read},
    scope::Scope,
};

/// A name that binding looked up, and what it found. While it finds the same, the plan holds.
#[derive(Debug)]
pub struct Lookup {
    kind: ObjectKind,
    pub name: Name,
    namespace: Namespace,
    /// Each with its generation.
    pub found: Vec<(ObjectId, u64)>,
}

impl Lookup {
    pub fn holds(&self, catalog: &Catalog) -> bool {
        let found =
            find(catalog, self.kind, &self.name, &self.namespace, false).unwrap_or_default();
        found.iter().map(|object| (object.id, object.generation)).eq(self.found.iter().copied())
    }
}

fn find<'a>(
    catalog: &'a Catalog,
    kind: ObjectKind,
    name: &Name,
    namespace: &Namespace,
    in_session: bool,
) -> Result<Vec<&'a Object>> {
    Ok(match kind {
        ObjectKind::Function => {
            let schema = catalog.parent_for(kind, name, namespace)?;
            schema.into_iter().flat_map(|schema| catalog.overloads(schema, name.last())).collect()
        }
        _ => vec![catalog.lookup(kind, name, namespace, in_session)?],
    })
}

impl<'a> Scope<'a> {
    /// The relations that a definition in `home` names itself, each once.
    pub fn reads(&self, sources: &[Source], home: &Namespace) -> Vec<Read> {
        let (catalog, lookups) = (&self.account.catalog, self.lookups.borrow());
        let mut reads: Vec<(ObjectId, Read)> = vec![];
        for source in sources {
            let id = ObjectId::from_handle(source.views.first().map_or(source.table.id, |v| v.id));
            let Some(object) = catalog.get(id).filter(|_| self.subject.is_none_or(|s| s.id != id))
            else {
                continue;
            };
            if reads.iter().any(|(seen, _)| *seen == id) {
                continue;
            }
            let mentions = lookups
                .iter()
                .filter(|l| l.namespace == *home && l.found.iter().any(|f| f.0 == id));
            let parts = mentions.map(|lookup| lookup.name.parts.len()).min().unwrap_or(3);
            let Path { database, schema, name } = catalog.path(object);
            let (database, schema) =
                ((parts > 2).then_some(database), (parts > 1).then_some(schema));
            let (kind, boundary) = (object.input_kind(), source.boundary);
            reads.push((id, Read { database, schema, name, kind, boundary }));
        }
        reads.into_iter().map(|(_, read)| read).collect()
    }

    pub(super) fn find(
        &self,
        kind: ObjectKind,
        name: &Name,
        namespace: &Namespace,
    ) -> Result<Vec<&'a Object>> {
        let found = find(&self.account.catalog, kind, name, namespace, self.subject.is_none());
        let stamps = found.iter().flatten().map(|object| (object.id, object.generation)).collect();
        let (name, namespace) = (name.clone(), namespace.clone());
        self.lookups.borrow_mut().push(Lookup { kind, name, namespace, found: stamps });
        found
    }
}
