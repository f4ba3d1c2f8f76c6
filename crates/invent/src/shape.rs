//! How plans read each column: the JSON in it, what it is cast to, and what it is compared with.

use lagline_query::{
    Column, Datum, Table,
    plan::{Comparison, Expr, Kind},
};
use lagline_value::{Type, Value, as_decimal, as_integer, identical};

use crate::{
    plausible::is_id,
    route::{Content, Route, Scanned},
    rows::Wanted,
};

/// How many fields one expression is traced to, and how many literals a field remembers.
const MOST_KEPT: usize = 16;
/// How deep JSON is made, and how long an array.
const MAX_NESTING: usize = 12;
pub const MAX_ELEMENTS: usize = 20;

/// The functions whose result is much like their first argument.
const TRANSPARENT: &[&str] = &[
    "UPPER",
    "LOWER",
    "INITCAP",
    "TRIM",
    "LTRIM",
    "RTRIM",
    "REPLACE",
    "REGEXP_REPLACE",
    "ABS",
    "ROUND",
    "ZEROIFNULL",
    "STRIP_NULL_VALUE",
    "TO_CHAR",
    "TO_VARCHAR",
    "TO_VARIANT",
];

/// A column, or a part of the JSON in one.
pub struct Field {
    pub name: String,
    /// VARIANT within JSON.
    pub ty: Type,
    /// What plans convert it to.
    pub read_as: Option<Type>,
    /// The types of limited size that some plan puts it in.
    pub must_fit: Vec<Type>,
    /// It is read as a number, and that as a moment.
    pub is_epoch: bool,
    pub format: Option<String>,
    /// It is text that is cut up at this.
    pub delimiter: Option<String>,
    /// What it is tested for being equal to.
    pub choices: Vec<Datum>,
    /// What it is tested for being above or below.
    pub bounds: Vec<Datum>,
    pub members: Vec<usize>,
    /// The field for an array's elements, and the highest index that is read.
    pub element: Option<(usize, usize)>,
    /// Each row has its own value: a key, or what looks like one.
    pub is_serial: bool,
    /// It is serial, and joined with a field that is not.
    pub is_referred_to: bool,
    /// 0 for a column.
    pub depth: usize,
}

impl Field {
    fn new(name: &str, ty: Type, is_first: bool, depth: usize) -> Self {
        Self {
            name: name.into(),
            ty,
            read_as: None,
            must_fit: vec![],
            is_epoch: false,
            format: None,
            delimiter: None,
            choices: vec![],
            bounds: vec![],
            members: vec![],
            element: None,
            is_serial: is_first && is_id(name),
            is_referred_to: false,
            depth,
        }
    }

    /// Anything can be read as text, and a number is all that `date + 1` shows of a date.
    fn read(&mut self, ty: Type) {
        let rank = |ty: Type| match ty {
            Type::Null => 0,
            Type::Text { .. } => 1,
            Type::Date if self.ty != Type::Null => 3,
            _ if ty.is_numeric() => 2,
            _ if ty.is_semi_structured() => 5,
            _ => 4,
        };
        self.is_epoch |= ty.is_temporal() && self.read_as.is_some_and(Type::is_numeric);
        if rank(ty) > self.read_as.map_or(0, rank) {
            self.read_as = Some(ty);
        }
    }
}

pub struct Shapes {
    pub fields: Vec<Field>,
    /// For each table, the field of each column.
    pub tables: Vec<Vec<usize>>,
}

impl Shapes {
    pub fn of<'a>(tables: impl Iterator<Item = &'a [Column]>) -> Self {
        let mut shapes = Self { fields: vec![], tables: vec![] };
        for columns in tables {
            let first = shapes.fields.len();
            let field = |(at, it): (usize, &Column)| Field::new(&it.name, it.ty, at == 0, 0);
            shapes.fields.extend(columns.iter().enumerate().map(field));
            shapes.tables.push((first..shapes.fields.len()).collect());
        }
        shapes
    }

    pub fn column(&self, table: usize, column: usize) -> &Field {
        &self.fields[self.tables[table][column]]
    }

    /// Settles which columns are serial: those of declared keys, else one that is named for its
    /// table. A first id that is named for another table is that one's.
    pub fn settle_keys(&mut self, wanted: &[Wanted]) {
        let names = |table: &Table, column: &str| {
            let stem = column.trim_end_matches("ID").trim_end_matches("KEY").trim_end_matches('_');
            is_id(column) && table.name.trim_end_matches('S').ends_with(stem)
        };
        for (Wanted { table, keys }, fields) in wanted.iter().zip(&self.tables) {
            let mut serial: Vec<_> = keys.iter().filter_map(|key| key.first().copied()).collect();
            if serial.is_empty() {
                serial.extend(table.columns.iter().position(|it| names(table, &it.name)));
            }
            for (at, &field) in fields.iter().enumerate() {
                let field = &mut self.fields[field];
                let is_foreign = wanted.iter().any(|other| names(&other.table, &field.name));
                field.is_serial =
                    serial.contains(&at) || field.is_serial && serial.is_empty() && !is_foreign;
            }
        }
    }

    /// Whether rows of other tables point at its rows.
    pub fn is_parent(&self, table: usize) -> bool {
        self.tables[table].iter().any(|&field| self.fields[field].is_referred_to)
    }

    pub fn learn(&mut self, route: &Route) {
        let mut origins: Vec<Vec<usize>> = vec![];
        for cell in &route.cells {
            origins.push(match &cell.content {
                &Content::Read { scan, column } => match route.scans[scan].0 {
                    Scanned::Made(table) => Vec::from_iter(self.tables[table].get(column).copied()),
                    Scanned::Stored(_) => vec![],
                },
                Content::Computed(expr) => self.trace(expr, &origins),
                Content::Count(_) | Content::Unknown => vec![],
            });
        }
    }

    /// Notes what `expr` does with fields, and gives those that its value is much like.
    fn trace(&mut self, expr: &Expr, origins: &[Vec<usize>]) -> Vec<usize> {
        let mut args = vec![];
        for arg in &expr.args {
            args.push(self.trace(arg, origins));
        }
        let mut fields = match &expr.kind {
            &Kind::Column(cell) => origins[cell].clone(),
            Kind::Cast if expr.ty.is_text() || expr.ty.is_numeric() => {
                self.note(args.concat(), |field| {
                    if !field.must_fit.contains(&expr.ty) {
                        field.must_fit.push(expr.ty);
                    }
                })
            }
            Kind::Cast | Kind::TryCast | Kind::Coalesce => args.concat(),
            Kind::AsNumber => self.note(args.concat(), |field| field.read(Type::number(18, 2))),
            Kind::Case => {
                let otherwise = args.pop().unwrap_or_default();
                args.into_iter().skip(1).step_by(2).flatten().chain(otherwise).collect()
            }
            Kind::Call(call) => return self.call(call.function().name(), expr, args),
            _ => {
                self.test(expr, &args);
                vec![]
            }
        };
        fields.sort_unstable();
        fields.dedup();
        fields.truncate(MOST_KEPT);
        // Anything can be put in a variant, so only what is then taken out of it tells.
        self.note(fields, |field| {
            field.read(if expr.ty == Type::Variant { Type::Null } else { expr.ty })
        })
    }

    fn note(&mut self, fields: Vec<usize>, note: impl Fn(&mut Field)) -> Vec<usize> {
        fields.iter().for_each(|&field| note(&mut self.fields[field]));
        fields
    }

    fn test(&mut self, expr: &Expr, args: &[Vec<usize>]) {
        let is_equality = match &expr.kind {
            Kind::InSet(set) => {
                for value in set.iter() {
                    let literal = Datum { value: value.clone(), ty: expr.args[0].ty };
                    self.note(args[0].clone(), |field| remember(&mut field.choices, &literal));
                }
                return;
            }
            Kind::NotDistinct | Kind::Compare(Comparison::Eq) => true,
            Kind::Compare(Comparison::Ne) => return,
            Kind::Compare(_) => false,
            _ => return,
        };
        for (own, other) in [(0, 1), (1, 0)] {
            if let Some(value) = expr.args[other].as_literal() {
                let literal = Datum { value: value.clone(), ty: expr.args[other].ty };
                self.note(args[own].clone(), |Field { choices, bounds, .. }| {
                    remember(if is_equality { choices } else { bounds }, &literal);
                });
            }
            if is_equality && args[other].iter().any(|&field| !self.fields[field].is_serial) {
                self.note(args[own].clone(), |field| field.is_referred_to = field.is_serial);
            }
        }
    }

    fn call(&mut self, name: &str, expr: &Expr, args: Vec<Vec<usize>>) -> Vec<usize> {
        let first = args.into_iter().next().unwrap_or_default();
        let second = expr.args.get(1).and_then(Expr::as_literal);
        let text = second.and_then(|it| if let Value::Str(text) = it { Some(text) } else { None });
        let converts = ["TO_", "TRY_TO_", "AS_"].iter().any(|prefix| name.starts_with(prefix));
        match name {
            "GET" => {
                let wholes = self.note(first, |field| {
                    if field.ty == Type::Null {
                        field.read(Type::Variant);
                    }
                });
                wholes.into_iter().filter_map(|field| self.part(field, second?)).collect()
            }
            "PARSE_JSON" | "TRY_PARSE_JSON" => self.note(first, |field| {
                if field.ty.is_text() {
                    field.read(Type::Object);
                }
            }),
            "SPLIT" | "SPLIT_PART" | "STRTOK_TO_ARRAY" => {
                self.note(first, |field| field.delimiter = text.cloned());
                vec![]
            }
            _ if TRANSPARENT.contains(&name) => first,
            _ if converts || name == "DATE" => self.note(first, |field| {
                field.read(expr.ty);
                field.format =
                    text.filter(|_| expr.ty.is_temporal()).cloned().or(field.format.take());
            }),
            _ => vec![],
        }
    }

    /// The member or element that `key` picks from a field.
    fn part(&mut self, whole: usize, key: &Value) -> Option<usize> {
        let (next, Field { name, members, element, depth, .. }) =
            (self.fields.len(), &self.fields[whole]);
        if *depth == MAX_NESTING {
            return None;
        }
        if let Value::Str(key) = key {
            if let Some(&known) = members.iter().find(|&&it| self.fields[it].name == *key) {
                return Some(known);
            }
            let is_first = *depth == 0 && !members.iter().any(|&it| self.fields[it].is_serial);
            self.fields.push(Field::new(key, Type::Variant, is_first, depth + 1));
            self.fields[whole].members.push(next);
            return Some(next);
        }
        let index = usize::try_from(as_integer(key)?).ok().filter(|&it| it < MAX_ELEMENTS)?;
        let (part, highest) = element.unwrap_or((next, 0));
        if part == next {
            self.fields.push(Field::new(
                name.trim_end_matches(['s', 'S']),
                Type::Variant,
                false,
                depth + 1,
            ));
        }
        self.fields[whole].element = Some((part, highest.max(index)));
        Some(part)
    }
}

/// Zero and the empty string are left out. They are tested for as what a value should not be.
fn remember(literals: &mut Vec<Datum>, literal: &Datum) {
    let is_blank = match &literal.value {
        Value::Str(text) => text.trim().is_empty(),
        Value::F64(number) => *number == 0.0,
        value => value.is_null() || as_decimal(value).is_some_and(|it| it.0 == 0),
    };
    let is_known = literals.iter().any(|known| identical(&known.value, &literal.value));
    if !is_blank && !is_known && literals.len() < MOST_KEPT {
        literals.push(literal.clone());
    }
}
