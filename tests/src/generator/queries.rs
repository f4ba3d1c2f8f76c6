//! Nested queries over the tables made so far.

use super::{Generator, Relation, Type, aliased, expressions::Columns, list};

impl Generator {
    /// A query that can be refreshed incrementally, of at most `depth` operators on any path.
    pub(super) fn query(&mut self, depth: usize) -> Relation {
        let (from, columns) = self.input("a", depth - 1);
        match self.rng.usize(..12) {
            0 | 1 => self.filtered(&from, &columns),
            2..5 => self.joined(&from, &columns, depth),
            5 | 6 => self.grouped(&from, &columns),
            7 => self.select("SELECT DISTINCT", &columns, &format!("FROM {from}")),
            8 => self.combined(&from, &columns, &["UNION ALL", "UNION"], depth),
            11 if !self.portable() => self.flattened(&from, &columns),
            _ => self.windowed(&from, &columns),
        }
    }

    /// A query with something at its top that only a full refresh can run.
    pub(super) fn untrackable_query(&mut self) -> Relation {
        let (from, columns) = self.input("a", 1);
        let (inner, inner_columns) = self.input("b", 1);
        let (key, ty) = self.pick(&columns.0);
        let other = self.expr(ty, &inner_columns, 0);
        let not = self.pick(&["", "NOT "]);
        let condition = match self.rng.usize(..9) {
            0 => format!("{key} {not}IN (SELECT {other} FROM {inner})"),
            1 => format!(
                "{not}EXISTS (SELECT 1 FROM {inner} WHERE {other} = {key} AND {})",
                self.condition(&columns.and(&inner_columns), 0)
            ),
            2 => format!("{key} >= {} (SELECT {other} FROM {inner})", self.pick(&["ANY", "ALL"])),
            3 => format!(
                "(SELECT COUNT(*) FROM {inner} WHERE {other} {} {key}) < 2",
                self.pick(&["=", "<"])
            ),
            4 => return self.combined(&from, &columns, &["INTERSECT", "EXCEPT"], 2),
            5 => {
                let (second, second_type) = self.pick(&columns.0);
                let sets = self.pick(&["ROLLUP", "CUBE"]);
                let sql = format!(
                    "SELECT k0 AS c0, k1 AS c1, GROUPING(k0, k1) AS c2, COUNT(*) AS c3 \
                     FROM (SELECT {key} AS k0, {second} AS k1 FROM {from}) GROUP BY {sets} (k0, k1)"
                );
                return Relation { sql, types: vec![ty, second_type, Type::Int, Type::Int] };
            }
            6 => {
                let order = self.total_order(&columns);
                return self.select(
                    "SELECT",
                    &columns,
                    &format!("FROM {from} ORDER BY {order} LIMIT 3 OFFSET 1"),
                );
            }
            _ => {
                let (both, kind) =
                    (columns.and(&inner_columns), self.pick(&["LEFT", "RIGHT", "INNER"]));
                let on = self.condition(&both, 1);
                return self.select(
                    "SELECT",
                    &both,
                    &format!("FROM {from} {kind} JOIN {inner} ON {on}"),
                );
            }
        };
        self.select("SELECT", &columns, &format!("FROM {from} WHERE {condition}"))
    }

    /// A FROM item under `alias`: a table, or a subquery if `depth` leaves room for one.
    fn input(&mut self, alias: &str, depth: usize) -> (String, Columns) {
        let Relation { sql, types } = match depth {
            1.. if !self.one_in(4) => {
                let query = self.query(depth);
                Relation { sql: format!("({})", query.sql), ..query }
            }
            // Later tables are dynamic, and chains of those are wanted.
            _ if self.one_in(3) => self.tables[self.tables.len() - 1].clone(),
            _ => self.pick(&self.tables.clone()),
        };
        (format!("{sql} {alias}"), Columns::of(alias, &types))
    }

    fn select(&mut self, keyword: &str, columns: &Columns, rest: &str) -> Relation {
        let (exprs, types): (Vec<_>, _) =
            (0..self.rng.usize(2..=4)).map(|_| self.any_expr(columns)).unzip();
        Relation { sql: format!("{keyword} {} {rest}", aliased(exprs)), types }
    }

    fn filtered(&mut self, from: &str, columns: &Columns) -> Relation {
        let mut condition = self.condition(columns, 1);
        if !self.portable() && self.one_in(2) {
            condition = format!(
                "{} {} {condition}",
                self.clock_condition(columns),
                self.pick(&["AND", "OR"])
            );
        }
        self.select("SELECT", columns, &format!("FROM {from} WHERE {condition}"))
    }

    fn joined(&mut self, left: &str, left_columns: &Columns, depth: usize) -> Relation {
        let (right, right_columns) = self.input("b", depth - 1);
        let both = left_columns.and(&right_columns);
        let on = self.equalities(left_columns, &right_columns);
        let condition = self.condition(&both, 1);
        let rest = match self.rng.usize(..8) {
            0 => format!("FROM {left} JOIN {right} ON {on} AND {condition}"),
            1 => format!("FROM {left}, {right} WHERE {on}"),
            2 => {
                let (third, third_columns) = self.input("c", 0);
                let links = [left_columns, &right_columns]
                    .map(|side| self.equalities(side, &third_columns));
                format!("FROM {left}, {right}, {third} WHERE {}", links.join(" AND "))
            }
            3 => format!(
                "FROM {left} {} JOIN {right} ON {on} WHERE {condition}",
                self.pick(&["LEFT", "RIGHT", "FULL"])
            ),
            _ => format!(
                "FROM {left} {} JOIN {right} ON {on}",
                self.pick(&["INNER", "LEFT", "RIGHT", "FULL"])
            ),
        };
        self.select("SELECT", &both, &rest)
    }

    fn equalities(&mut self, left: &Columns, right: &Columns) -> String {
        let count = if self.one_in(5) { 2 } else { 1 };
        let equality = |_| {
            let (key, ty) = self.any_expr(left);
            let other = self.column(ty, right).unwrap_or_else(|| self.value(ty));
            format!("({key} {} {other})", self.pick(&["=", "=", "IS NOT DISTINCT FROM"]))
        };
        (0..count).map(equality).collect::<Vec<_>>().join(" AND ")
    }

    fn grouped(&mut self, from: &str, columns: &Columns) -> Relation {
        let keys = self.pick(&[0, 1, 1, 1, 2]);
        let mut items: Vec<_> = (0..keys).map(|_| self.any_expr(columns)).collect();
        items.extend((0..self.rng.usize(1..=3)).map(|_| self.aggregate(columns, false)));
        let (exprs, types): (Vec<_>, _) = items.into_iter().unzip();
        let mut sql = format!("SELECT {} FROM {from}", aliased(exprs));
        if keys > 0 {
            sql += &format!(" GROUP BY {}", list((1..=keys).map(|key| key.to_string())));
        }
        if self.one_in(4) {
            sql += " HAVING COUNT(*) > 1";
        }
        Relation { sql, types }
    }

    fn aggregate(&mut self, columns: &Columns, windowed: bool) -> (String, Type) {
        let (arg, ty) = self.any_expr(columns);
        let (key, _) = self.pick(&columns.0);
        match self.rng.usize(..if self.portable() || windowed { 7 } else { 11 }) {
            0 => ("COUNT(*)".to_owned(), Type::Int),
            1 => (format!("COUNT({arg})"), Type::Int),
            2 if !windowed => (format!("COUNT(DISTINCT {arg})"), Type::Int),
            3 | 4 if ty.is_numeric() => (
                format!("SUM({}{arg})", if windowed || self.rng.bool() { "" } else { "DISTINCT " }),
                ty,
            ),
            7 => (format!("LISTAGG({arg}, '') WITHIN GROUP (ORDER BY {key} DESC)"), Type::Text),
            8 => (format!("{}({arg}, {key})", self.pick(&["MIN_BY", "MAX_BY"])), ty),
            9 if ty.is_numeric() => {
                (format!("{}({arg}::DOUBLE)", self.pick(&["AVG", "STDDEV"])), Type::Float)
            }
            10 => (format!("TO_JSON(ARRAY_AGG(DISTINCT {arg}))"), Type::Text),
            _ => (format!("{}({arg})", self.pick(&["MIN", "MAX"])), ty),
        }
    }

    fn combined(
        &mut self,
        from: &str,
        columns: &Columns,
        operators: &[&str],
        depth: usize,
    ) -> Relation {
        let first = self.select("SELECT", columns, &format!("FROM {from}"));
        let (other, other_columns) = self.input("b", depth - 1);
        let exprs = list(first.types.iter().map(|&ty| self.expr(ty, &other_columns, 1)));
        Relation {
            sql: format!("{} {} SELECT {exprs} FROM {other}", first.sql, self.pick(operators)),
            ..first
        }
    }

    fn windowed(&mut self, from: &str, columns: &Columns) -> Relation {
        let (key, key_type) = self.pick(&columns.0);
        let partition = if self.one_in(5) { String::new() } else { format!("PARTITION BY {key}") };
        let peers = format!("{partition} ORDER BY {}", self.sort_key(columns));
        // Snowflake leaves ties open. Lagline settles them, and must do so the same way each time.
        let rows = if self.portable() {
            format!("{peers}, {}", self.total_order(columns))
        } else {
            peers.clone()
        };
        let (arg, arg_type) = self.any_expr(columns);
        let frame = self.pick(&[
            "UNBOUNDED PRECEDING AND CURRENT ROW",
            "1 PRECEDING AND 1 FOLLOWING",
            "1 FOLLOWING AND UNBOUNDED FOLLOWING",
            "3 PRECEDING AND 2 PRECEDING",
        ]);
        let (call, ty) = match self.rng.usize(..8) {
            0 | 1 => {
                let test = self.pick(&["= 1", "<= 2"]);
                return self.select(
                    "SELECT",
                    columns,
                    &format!("FROM {from} QUALIFY ROW_NUMBER() OVER ({rows}) {test}"),
                );
            }
            2 => (format!("{} OVER ({peers})", self.pick(&["RANK()", "DENSE_RANK()"])), Type::Int),
            3 => (format!("{} OVER ({rows})", self.pick(&["ROW_NUMBER()", "NTILE(2)"])), Type::Int),
            4 => (format!("{}({arg}) OVER ({rows})", self.pick(&["LAG", "LEAD"])), arg_type),
            5 => (
                format!(
                    "{}({arg}) OVER ({rows} ROWS BETWEEN {frame})",
                    self.pick(&["FIRST_VALUE", "LAST_VALUE"])
                ),
                arg_type,
            ),
            _ => {
                let over = self.pick(&[partition, peers, format!("{rows} ROWS BETWEEN {frame}")]);
                let (call, ty) = self.aggregate(columns, true);
                (format!("{call} OVER ({over})"), ty)
            }
        };
        Relation {
            sql: format!("SELECT {} FROM {from}", aliased([key, arg, call])),
            types: vec![key_type, arg_type, ty],
        }
    }

    fn flattened(&mut self, from: &str, columns: &Columns) -> Relation {
        let (a, b) = (self.expr(Type::Int, columns, 1), self.expr(Type::Int, columns, 1));
        let (kept, ty) = self.any_expr(columns);
        let outer = self.rng.bool();
        let sql = format!(
            "SELECT {kept} AS c0, f.index AS c1, f.value::BIGINT AS c2 \
             FROM {from}, LATERAL FLATTEN(input => ARRAY_CONSTRUCT_COMPACT({a}, {b}), outer => {outer}) f"
        );
        Relation { sql, types: vec![ty, Type::Int, Type::Int] }
    }

    fn sort_key(&mut self, columns: &Columns) -> String {
        let (column, _) = self.pick(&columns.0);
        format!("{column} {} NULLS {}", self.pick(&["ASC", "DESC"]), self.pick(&["FIRST", "LAST"]))
    }

    /// An order in which only identical rows tie.
    fn total_order(&mut self, columns: &Columns) -> String {
        list(columns.0.iter().map(|(column, _)| format!("{column} NULLS LAST")))
    }
}
