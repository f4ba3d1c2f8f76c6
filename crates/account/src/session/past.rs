//! The statements that have run: their query ids, their times and, for a day, their results.

use std::{fmt, rc::Rc};

use imbl::Vector;
use lagline_diagnostic::{Diagnostic, Result};
use lagline_query::Rows;
use lagline_value::row_bytes;

use crate::{
    catalog::ObjectId,
    clock::{DAY, Millis},
};

/// A query id is shaped like Snowflake's, and spells out what it names, so none need be stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum QueryId {
    /// Counting from 1.
    Statement(u64),
    Refresh {
        table: ObjectId,
        data_timestamp: Millis,
    },
}

const STATEMENT_PREFIX: &str = "01c00000-0000";
const REFRESH_PREFIX: &str = "01c00000-0001";

impl QueryId {
    pub fn parse(text: &str) -> Result<Self> {
        let fields = |prefix| {
            let digits = text.to_ascii_lowercase().strip_prefix(prefix)?.replace('-', "");
            let bits = u128::from_str_radix(&digits, 16).ok().filter(|_| digits.len() == 20)?;
            Some(((bits >> 48) as u32, bits as u64 & ((1 << 48) - 1)))
        };
        let refresh = |(table, time): (u32, u64)| Self::Refresh {
            table: ObjectId(table),
            data_timestamp: time.cast_signed(),
        };
        let statement = fields(STATEMENT_PREFIX).filter(|&(high, _)| high == 0);
        statement
            .map(|(_, number)| Self::Statement(number))
            .or_else(|| fields(REFRESH_PREFIX).map(refresh))
            .ok_or_else(|| not_found(text))
    }

    pub fn not_found(self) -> Diagnostic {
        not_found(self)
    }
}

fn not_found(id: impl fmt::Display) -> Diagnostic {
    Diagnostic::rejected(format!("Statement {id} not found")).code("000709")
}

impl fmt::Display for QueryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (prefix, high, low) = match *self {
            Self::Statement(number) => (STATEMENT_PREFIX, 0, number),
            Self::Refresh { table, data_timestamp } => {
                (REFRESH_PREFIX, table.0, data_timestamp.cast_unsigned())
            }
        };
        write!(f, "{prefix}-{:04x}-{:04x}-{low:012x}", high >> 16, high & 0xffff)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Past {
    statements: Vector<Statement>,
    /// Its statements are numbered from one past this.
    base: u64,
    /// How many of the earliest statements have given up their results.
    forgotten: usize,
    result_bytes: u64,
}

#[derive(Debug, Clone)]
pub struct Statement {
    pub started: Millis,
    pub ended: Millis,
    /// From when its writes can be seen: its end, or the commit of its transaction.
    pub visible: Millis,
    /// `None` if it failed, or the result has been forgotten.
    result: Option<(Rc<Rows>, u64)>,
}

impl Past {
    /// For the session of a task's run, whose numbers are apart from all others.
    pub fn of_run(serial: u64) -> Self {
        Self { base: (1 << 47) + (serial << 17), ..Self::default() }
    }

    pub fn next_number(&self) -> u64 {
        self.base + self.statements.len() as u64 + 1
    }

    /// Adds a statement, and forgets the results that are a day old or beyond `budget` bytes.
    pub fn push(&mut self, started: Millis, ended: Millis, result: Option<Rc<Rows>>, budget: u64) {
        let bytes = result.iter().flat_map(|result| &result.rows).map(|row| row_bytes(row)).sum();
        self.result_bytes += bytes;
        while let Some(oldest) = self.statements.get_mut(self.forgotten) {
            if self.result_bytes <= budget && ended - oldest.ended <= DAY {
                break;
            }
            self.result_bytes -= oldest.result.take().map_or(0, |(_, bytes)| bytes);
            self.forgotten += 1;
        }
        let result = result.map(|result| (result, bytes));
        self.statements.push_back(Statement { started, ended, visible: ended, result });
    }

    /// Records when the transaction committed in which statement `number` wrote.
    pub fn note_commit(&mut self, number: u64, time: Millis) {
        if let Some(statement) = self.index(number).and_then(|i| self.statements.get_mut(i)) {
            statement.visible = time;
        }
    }

    fn index(&self, number: u64) -> Option<usize> {
        usize::try_from(number.checked_sub(self.base + 1)?).ok()
    }

    /// As LAST_QUERY_ID counts: from the first if `index` is positive, otherwise from the last.
    pub fn id(&self, index: i128) -> Option<QueryId> {
        let next = i128::from(self.next_number());
        let base = i128::from(self.base);
        let number = if index > 0 { base } else { next }.checked_add(index)?;
        (base + 1..next).contains(&number).then_some(QueryId::Statement(number as u64))
    }

    pub fn statement(&self, id: QueryId) -> Result<&Statement> {
        let index = match id {
            QueryId::Statement(number) => self.index(number),
            QueryId::Refresh { .. } => None,
        };
        index.and_then(|index| self.statements.get(index)).ok_or_else(|| id.not_found())
    }

    pub fn result(&self, id: QueryId, now: Millis) -> Result<Rc<Rows>> {
        let statement = self.statement(id)?;
        match &statement.result {
            _ if now - statement.ended > DAY => {
                Err(Diagnostic::rejected(format!("Result for query {id} has expired")))
            }
            Some((rows, _)) => Ok(rows.clone()),
            None if matches!(id, QueryId::Statement(n) if n <= self.base + self.forgotten as u64) => {
                Err(Diagnostic::limit(format!(
                    "The result of query {id} was forgotten: past results may hold only an eighth \
                     of the memory limit."
                )))
            }
            None => {
                Err(Diagnostic::rejected(format!("Query {id} has no result because it failed")))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::QueryId;
    use crate::{catalog::ObjectId, clock::END_OF_TIME};

    #[test]
    fn a_query_id_reads_back_as_what_it_names() {
        let refresh = QueryId::Refresh { table: ObjectId(u32::MAX), data_timestamp: END_OF_TIME };
        for id in [QueryId::Statement(7), refresh] {
            assert_eq!(id.to_string().len(), 36);
            assert_eq!(QueryId::parse(&id.to_string()), Ok(id));
        }
        assert!(QueryId::parse("01c00000-0000-é").is_err());
    }
}
