//! Which stored rows made some rows of a query's result, found by running the query.

use std::{borrow::Cow, collections::BTreeMap};

use lagline_diagnostic::Result;
use lagline_storage::{RowId, Snapshot};
use lagline_value::Row;

use crate::{
    FrozenRegion, Query, Runtime,
    operators::{self, Exact, Passage, Role, Tracer},
    plan::{Plan, Traits},
    run::Run,
};

/// A query as one refresh saw it.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub query: &'a Query,
    /// Its rows are left out of the result.
    pub region: Option<&'a FrozenRegion>,
    pub runtime: &'a dyn Runtime,
    /// One for each of the query's sources.
    pub inputs: &'a [Snapshot],
}

#[derive(Debug)]
pub struct Origins {
    /// For each row that was asked about, whether the query gives it.
    pub found: Vec<bool>,
    /// For each of the query's sources, the rows that are needed of it.
    pub sources: Vec<BTreeMap<RowId, Role>>,
    /// The operators on the way, from the sources to the result.
    pub passages: Vec<Passage>,
}

impl Reading<'_> {
    pub fn rows(&self) -> Result<Vec<Row>> {
        let run = Run::new(self.runtime, self.query.sources(), self.inputs);
        Ok(operators::collect(&self.plan(), &run.env())?.into_iter().map(|row| row.row).collect())
    }

    /// Whether another run may give other rows.
    pub fn is_volatile(&self) -> bool {
        self.query.plan.traits().any(Traits::VOLATILE)
    }

    /// Rows that are identical cannot be told apart, so asking about one asks about them all.
    pub fn origins(&self, rows: &[(Row, Role)]) -> Result<Origins> {
        let plan = self.plan();
        let run = Run::new(self.runtime, self.query.sources(), self.inputs).witnessed();
        let mut copies: BTreeMap<_, _> =
            rows.iter().map(|(row, _)| (Exact(Row::clone(row)), vec![])).collect();
        operators::each(&plan, &run.env(), &mut |given| {
            copies.get_mut(&Exact(given.row)).into_iter().for_each(|ids| ids.push(given.id));
            Ok(())
        })?;

        let mut roles = BTreeMap::new();
        for (row, role) in rows {
            let known = roles.entry(Exact(Row::clone(row))).or_insert(*role);
            *known = (*role).max(*known);
        }
        let with_role = |(row, &role)| copies[row].iter().map(move |&id| (id, role));
        let wanted: Vec<_> = roles.iter().flat_map(with_role).collect();
        let Tracer { sources, passages, .. } = Tracer::trace(&plan, &wanted, &run.env())?;
        let found = rows.iter().map(|(row, _)| !copies[&Exact(Row::clone(row))].is_empty());
        Ok(Origins { found: found.collect(), sources, passages })
    }

    fn plan(&self) -> Cow<'_, Plan> {
        match self.region {
            Some(region) => Cow::Owned(region.exclude_from(self.query.plan.clone())),
            None => Cow::Borrowed(&self.query.plan),
        }
    }
}
