//! Base tables, and the DML that churns them.

use super::{BASE_TABLES, Generator, Relation, Round, Statement, Type, expressions::Columns, list};

impl Generator {
    /// The last table relies on a key, which the data is free to break.
    pub(super) fn base_table(&mut self, index: usize) -> [Statement; 2] {
        let mut types = vec![Type::Int, Type::Int];
        types.extend((0..2).map(|_| self.any_type()));
        let columns = list(types.iter().enumerate().map(|(c, ty)| format!("c{c} {}", ty.name())));
        let plain = format!("CREATE TABLE t{index} ({columns})");
        let create = match index == BASE_TABLES - 1 {
            true => Statement {
                sql: format!("CREATE TABLE t{index} ({columns}, PRIMARY KEY (c0) RELY)"),
                duckdb: Some(plain),
            },
            false => plain.into(),
        };
        self.tables.push(Relation { sql: format!("t{index}"), types });
        let rows = self.rows(index, 7);
        [create, format!("INSERT INTO t{index} {rows}").into()]
    }

    pub(super) fn round(&mut self) -> Round {
        let changes = (0..self.rng.usize(0..=5)).map(|_| self.change()).collect();
        Round { changes, wait_days: self.rng.u32(0..=2) }
    }

    fn change(&mut self) -> Statement {
        let index = self.rng.usize(..BASE_TABLES);
        let Relation { sql: table, types } = self.tables[index].clone();
        let columns = Columns::of(&table, &types);
        let other = format!("t{}", (index + 1) % BASE_TABLES);
        let sql = match self.rng.usize(..20) {
            0..6 => format!("INSERT INTO {table} {}", self.rows(index, 3)),
            6..12 => {
                let column = self.rng.usize(..types.len());
                // The first column may be a key, so it has to stay not null.
                let value = if column == 0 {
                    self.value(Type::Int)
                } else {
                    self.expr(types[column], &columns, 1)
                };
                format!(
                    "UPDATE {table} SET c{column} = {value} WHERE {}",
                    self.condition(&columns, 0)
                )
            }
            12..15 => format!(
                "DELETE FROM {table} WHERE {} AND {}",
                self.condition(&columns, 0),
                self.condition(&columns, 0)
            ),
            15 => format!(
                "INSERT INTO {table} SELECT * FROM {table} WHERE c0 = {}",
                self.value(Type::Int)
            ),
            16 => format!(
                "DELETE FROM {table} USING {other} WHERE {table}.c0 = {other}.c1 AND {table}.c1 = {other}.c0"
            ),
            17 => format!(
                "MERGE INTO {table} USING (SELECT c0, MAX(c1) AS c1 FROM {other} GROUP BY c0) s ON {table}.c0 = s.c0 \
                 WHEN MATCHED AND s.c1 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET c1 = s.c1 \
                 WHEN NOT MATCHED THEN INSERT (c0, c1) VALUES (s.c0, s.c1)"
            ),
            18 => {
                let rows = self.rows(index, 6);
                let duckdb = Some(format!("DELETE FROM {table}; INSERT INTO {table} {rows}"));
                return Statement { sql: format!("INSERT OVERWRITE INTO {table} {rows}"), duckdb };
            }
            _ if self.one_in(2) => format!("TRUNCATE TABLE {table}"),
            _ => format!("UPDATE {table} SET c1 = c1"),
        };
        sql.into()
    }

    fn rows(&mut self, table: usize, most: usize) -> String {
        let types = self.tables[table].types.clone();
        let mut rows: Vec<String> = Vec::new();
        for _ in 0..self.rng.usize(most.div_ceil(2)..=most) {
            let duplicate = rows.last().cloned().filter(|_| self.one_in(5));
            let cell = |(column, &ty): (usize, &Type)| {
                if column > 0 && self.one_in(5) { "NULL".to_owned() } else { self.value(ty) }
            };
            rows.push(
                duplicate
                    .unwrap_or_else(|| format!("({})", list(types.iter().enumerate().map(cell)))),
            );
        }
        format!("VALUES {}", list(rows))
    }
}

impl From<String> for Statement {
    fn from(sql: String) -> Self {
        Self { sql, duckdb: None }
    }
}
