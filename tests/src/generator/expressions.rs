//! Well-typed expressions that cannot fail.

use super::{Generator, Type};

/// The columns that an expression may read, by their qualified names.
#[derive(Clone)]
pub struct Columns(pub Vec<(String, Type)>);

impl Columns {
    pub fn of(alias: &str, types: &[Type]) -> Self {
        Self(
            types
                .iter()
                .enumerate()
                .map(|(index, &ty)| (format!("{alias}.c{index}"), ty))
                .collect(),
        )
    }

    pub fn and(&self, other: &Self) -> Self {
        Self([&self.0[..], &other.0].concat())
    }
}

impl Type {
    pub fn name(self) -> &'static str {
        match self {
            Self::Int => "BIGINT",
            Self::Text => "VARCHAR",
            Self::Decimal => "DECIMAL(18,2)",
            Self::Float => "DOUBLE",
            Self::Date => "DATE",
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Int | Self::Decimal | Self::Float)
    }
}

impl Generator {
    pub(super) fn any_type(&mut self) -> Type {
        self.pick(&[Type::Int, Type::Text, Type::Decimal, Type::Float, Type::Date])
    }

    /// A constant other than NULL.
    pub(super) fn value(&mut self, ty: Type) -> String {
        match ty {
            Type::Int => self.rng.i32(0..4).to_string(),
            Type::Text => self.pick(&["'a'", "'b'", "'ab'", "'B'", "''"]).to_owned(),
            Type::Decimal => {
                format!("{}::DECIMAL(18,2)", self.pick(&["0.10", "1.25", "2.00", "'-3.50'"]))
            }
            // Sums of these are exact, so they do not depend on how an engine adds them up.
            Type::Float if self.portable() => {
                format!("{}::DOUBLE", self.pick(&["0.5", "1.25", "2", "'-3'"]))
            }
            Type::Float => {
                format!("'{}'::DOUBLE", self.pick(&["0.1", "0.7", "1e17", "-1e17", "0", "-0"]))
            }
            Type::Date => format!("'2026-01-{:02}'::DATE", self.rng.u32(2..=11)),
        }
    }

    pub(super) fn column(&mut self, ty: Type, columns: &Columns) -> Option<String> {
        let fitting: Vec<_> = columns.0.iter().filter(|(_, own)| *own == ty).collect();
        (!fitting.is_empty()).then(|| self.pick(&fitting).0.clone())
    }

    /// An expression that reads at least one column.
    pub(super) fn any_expr(&mut self, columns: &Columns) -> (String, Type) {
        let (column, ty) = self.pick(&columns.0);
        (if self.one_in(3) { self.around(column, ty, columns, 1) } else { column }, ty)
    }

    pub(super) fn expr(&mut self, ty: Type, columns: &Columns, depth: usize) -> String {
        let column = self.column(ty, columns).filter(|_| !self.one_in(5));
        let leaf = column.unwrap_or_else(|| self.value(ty));
        if depth == 0 || self.one_in(2) { leaf } else { self.around(leaf, ty, columns, depth) }
    }

    fn around(&mut self, inner: String, ty: Type, columns: &Columns, depth: usize) -> String {
        let other = self.expr(ty, columns, depth - 1);
        match (self.rng.usize(..5), ty) {
            (0, _) => format!("COALESCE({inner}, {other})"),
            (1, _) => format!("NULLIF({inner}, {other})"),
            (2, _) => {
                format!("CASE WHEN {} THEN {inner} ELSE {other} END", self.condition(columns, 0))
            }
            (3, Type::Int) => format!("(({inner} * {other}) % 3)"),
            (3, Type::Text) => format!("UPPER({inner})"),
            (3, Type::Decimal | Type::Float) => format!("ABS({inner})"),
            (_, Type::Text) => format!("SUBSTR({inner} || {other}, 1, 3)"),
            (_, Type::Date) => format!("({inner} + 1)"),
            _ => format!("({inner} {} {other})", self.pick(&["+", "-"])),
        }
    }

    pub(super) fn condition(&mut self, columns: &Columns, depth: usize) -> String {
        if depth > 0 && self.one_in(2) {
            let (a, b) = (self.condition(columns, depth - 1), self.condition(columns, depth - 1));
            return format!("({a} {} {b})", self.pick(&["AND", "OR", "OR", "AND NOT"]));
        }
        let (subject, ty) = self.pick(&columns.0);
        let not = self.pick(&["", "NOT "]);
        let other = self.expr(ty, columns, 0);
        let test = match self.rng.usize(..9) {
            0 => format!("IS {not}NULL"),
            1 => format!("IS {not}DISTINCT FROM {other}"),
            2 => format!("{not}IN ({}, {})", self.value(ty), self.value(ty)),
            3 => format!("{not}BETWEEN {} AND {other}", self.value(ty)),
            4 if ty == Type::Text => format!("{not}LIKE 'a%'"),
            _ => format!("{} {other}", self.pick(&["=", "<>", "<", "<=", ">", ">=", "<>", ">="])),
        };
        format!("({subject} {test})")
    }

    /// A condition that rows cross as the days pass, in the forms that are and are not indexed.
    pub(super) fn clock_condition(&mut self, columns: &Columns) -> String {
        let (date, days) = (self.expr(Type::Date, columns, 1), self.rng.i32(-2..3));
        match self.rng.usize(..5) {
            0 => format!("{date} BETWEEN CURRENT_DATE() - 3 AND CURRENT_DATE() + {days}"),
            1 => format!("DATEDIFF(day, {date}, CURRENT_DATE()) < {days}"),
            2 => format!("({date} < CURRENT_DATE() OR DAY(CURRENT_DATE()) % 2 = 0)"),
            _ => format!("{date} {} CURRENT_DATE() + {days}", self.pick(&["<", ">=", "=", "<>"])),
        }
    }
}
