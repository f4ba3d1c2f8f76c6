//! Values that suit a field's shape and name, before any condition is looked at.

use lagline_functions::to_json;
use lagline_query::Datum;
use lagline_value::{Type, Value};

use crate::{
    calculator::{Calculator, fraction, text, variant, whole},
    shape::{Field, Shapes},
};

/// A field that points at another table's rows picks among the first so many.
const FEW: i64 = 5;
const HOUR: i64 = 3_600;

/// Parts of the names of moments that follow others.
const ENDINGS: &[&str] = &["UPDATE", "MODIF", "LOAD", "SHIP", "DELIVER", "CLOS", "COMPLET"];

/// Text for a field that has one of the words in its name.
const VOCABULARY: &[(&[&str], &[&str])] = &[
    (&["CITY", "TOWN"], &["Lisbon", "Osaka", "Nairobi", "Quito", "Tartu"]),
    (&["COUNTRY", "NATION"], &["Portugal", "Japan", "Kenya", "Ecuador", "Estonia"]),
    (&["REGION", "ZONE"], &["north", "south", "east", "west"]),
    (&["CURRENCY"], &["EUR", "JPY", "USD"]),
    (&["FIRST", "FIRSTNAME"], &["Ada", "Bruno", "Chidi", "Dana", "Emre", "Fen"]),
    (&["LAST", "LASTNAME", "SURNAME"], &["Abara", "Berg", "Costa", "Demir", "Endo"]),
];

fn says(name: &str, words: &[&str]) -> bool {
    name.split('_').any(|part| words.iter().any(|word| part.eq_ignore_ascii_case(word)))
}

pub fn is_id(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let ends = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    ends(&["ID", "KEY"]) && !ends(&["PAID", "VALID", "VOID"])
}

/// A roomy type for a column, from what a query needs of it and else from its name.
pub fn guess_type(name: &str, needed: Option<Type>) -> Type {
    let says = |words: &[&str]| says(name, words);
    let is_count = says(&["ID", "KEY", "QTY", "QUANTITY", "COUNT", "YEAR"]);
    match needed {
        _ if says(&["DATE", "DAY"]) && !needed.is_some_and(Type::is_semi_structured) => Type::Date,
        Some(Type::Number { .. }) if is_count => Type::INTEGER,
        Some(Type::Number { .. }) => Type::number(18, 2),
        Some(Type::Date) => Type::TIMESTAMP_NTZ,
        Some(ty) if !ty.is_text() => ty,
        _ if says(&["AT", "TS", "TIME", "TIMESTAMP"]) => Type::TIMESTAMP_NTZ,
        None if is_count => Type::INTEGER,
        None if says(&["AMOUNT", "PRICE", "TOTAL", "COST"]) => Type::number(18, 2),
        _ => Type::TEXT,
    }
}

pub struct Plausible<'a> {
    pub shapes: &'a Shapes,
    pub calculator: &'a Calculator<'a>,
    /// The number of the row in its table, from 1.
    pub nth: i64,
}

impl Plausible<'_> {
    pub fn row(&self, table: usize) -> Vec<Value> {
        self.shapes.tables[table].iter().map(|&it| self.value(&self.shapes.fields[it])).collect()
    }

    /// Of the field's own type.
    pub fn value(&self, field: &Field) -> Value {
        let wanted =
            self.container(field).or_else(|| self.choice(field)).or_else(|| self.scalar(field));
        // For a column too narrow for that.
        let modest = [whole(self.nth), whole(self.nth % 10), fraction(0.1), text("00")];
        let convert = |datum: &Datum, ty| self.calculator.convert(datum, ty);
        let storable = || wanted.iter().chain(&modest).filter_map(|it| convert(it, field.ty));
        // JSON that is made for its parts cannot give way to a number.
        let is_whole = field.members.is_empty() && field.element.is_none();
        let fits =
            |it: &Datum| !is_whole || field.must_fit.iter().all(|&ty| convert(it, ty).is_some());
        storable().find(fits).or_else(|| storable().next()).map_or(Value::Null, |datum| datum.value)
    }

    fn container(&self, field: &Field) -> Option<Datum> {
        let (fields, dice) = (&self.shapes.fields, self.calculator);
        let is = |ty| field.ty == ty || field.read_as == Some(ty);
        let json = match field.element {
            Some((element, highest)) if field.members.is_empty() || field.ty == Type::Array => {
                // Arrays within arrays multiply, so only the outer ones have spare elements.
                let spare = if field.depth > 2 { 0 } else { dice.roll(3) };
                let first = self.value(&fields[element]);
                let rest = (0..highest + spare).map(|_| match field.depth > 2 {
                    true => Value::Null,
                    false => self.value(&fields[element]),
                });
                Value::List([first].into_iter().chain(rest).collect())
            }
            _ if !field.members.is_empty() => {
                let members = field.members.iter().map(|&member| &fields[member]);
                Value::Map(members.map(|it| (it.name.clone(), self.value(it))).collect())
            }
            _ if is(Type::Array) => Value::List(vec![whole(dice.between(1, FEW)).value]),
            _ if is(Type::Object)
                || field.depth == 0 && field.ty == Type::Variant && field.read_as.is_none() =>
            {
                Value::Map([("value".to_owned(), whole(dice.between(1, 100)).value)].into())
            }
            _ => return None,
        };
        Some(if field.ty.is_text() { text(to_json(&json)) } else { variant(json) })
    }

    /// Mostly one of the literals that it is compared with, so that each branch of a CASE is taken.
    fn choice(&self, field: &Field) -> Option<Datum> {
        let dice = self.calculator;
        let choice =
            dice.pick(&field.choices).filter(|_| !field.is_serial && field.format.is_none())?;
        let survives = field.read_as.is_none_or(|ty| dice.convert(choice, ty).is_some());
        (survives && !dice.one_in(field.choices.len() + 1)).then(|| choice.clone())
    }

    fn scalar(&self, field: &Field) -> Option<Datum> {
        let dice = self.calculator;
        let ty = match (field.ty, field.read_as) {
            (Type::Variant, None) => guess_type(&field.name, None),
            (Type::Variant | Type::Text { .. }, Some(ty)) if !ty.is_text() => ty,
            (Type::Variant | Type::Text { .. }, _) => {
                match guess_type(&field.name, Some(Type::TEXT)) {
                    ty if field.delimiter.is_none() => ty,
                    _ => Type::TEXT,
                }
            }
            (Type::Number { .. }, Some(ty)) if ty.is_temporal() => ty,
            (ty, _) => ty,
        };
        let datum = match ty {
            Type::Boolean => Datum { value: Value::Bool(dice.one_in(2)), ty },
            Type::Number { .. } | Type::Float => self.number(field, ty)?,
            Type::Date | Type::Time { .. } | Type::Timestamp { .. } => self.moment(field, ty)?,
            Type::Binary { .. } => text(format!("{:04X}", self.nth)),
            _ => return Some(self.words(field)),
        };
        match &field.format {
            Some(format) => dice.apply("TO_CHAR", &[&datum, &text(format)]),
            None => dice.convert(&datum, if field.is_epoch { Type::INTEGER } else { ty }),
        }
    }

    fn ordinal(&self, field: &Field) -> i64 {
        if field.is_serial { self.nth } else { self.calculator.between(1, FEW) }
    }

    fn number(&self, field: &Field, ty: Type) -> Option<Datum> {
        let (dice, says) = (self.calculator, |words: &[&str]| says(&field.name, words));
        let has_fraction = !matches!(ty, Type::Number { scale: 0, .. });
        let bound = dice.pick(&field.bounds).and_then(|bound| dice.float(bound));
        Some(match bound {
            _ if field.is_serial || is_id(&field.name) => whole(self.ordinal(field)),
            _ if says(&["YEAR"]) => dice.apply("YEAR", &[&dice.now()?])?,
            Some(bound) => fraction(bound * dice.between(50, 200) as f64 / 100.0),
            _ if says(&["QTY", "QUANTITY", "COUNT", "UNITS", "RATING", "MONTH", "DAY"]) => {
                whole(dice.between(1, 5))
            }
            _ if has_fraction && says(&["RATE", "RATIO", "DISCOUNT", "TAX"]) => {
                fraction(dice.between(1, 30) as f64 / 100.0)
            }
            _ if has_fraction => fraction(dice.between(100, 9_999) as f64 / 100.0),
            _ => whole(dice.between(1, 99)),
        })
    }

    /// Within the last three days, and what ends after what begins.
    fn moment(&self, field: &Field, ty: Type) -> Option<Datum> {
        let (dice, says) = (self.calculator, |words: &[&str]| says(&field.name, words));
        let name = field.name.to_ascii_uppercase();
        let is_end = says(&["END", "ENDED"]) || ENDINGS.iter().any(|stem| name.contains(stem));
        let seconds = match ty {
            Type::Date if field.is_serial => self.nth * 24 * HOUR,
            _ if says(&["BIRTH", "BORN", "DOB", "BIRTHDATE"]) => {
                dice.between(7_000, 25_000) * 24 * HOUR
            }
            _ if is_end => dice.between(1, HOUR),
            _ => dice.between(HOUR, 72 * HOUR),
        };
        dice.later(&dice.now()?, -seconds, "SECOND")
    }

    fn words(&self, field: &Field) -> Datum {
        let (dice, name) = (self.calculator, field.name.to_lowercase());
        let known = VOCABULARY.iter().find(|(words, _)| !field.is_serial && says(&name, words));
        let ordinal = self.ordinal(field);
        let words = match (&field.delimiter, known.and_then(|(_, words)| dice.pick(words))) {
            _ if name.contains("email") => format!("person{}@example.com", self.nth),
            (Some(delimiter), _) => [ordinal, dice.between(1, 9), dice.between(1, 9)]
                .map(|it| it.to_string())
                .join(delimiter),
            _ if field.is_serial || is_id(&name) => {
                format!("{}-{ordinal:03}", name.chars().next().unwrap_or('k').to_ascii_uppercase())
            }
            (None, Some(word)) => (*word).into(),
            _ if name.ends_with("name") && field.depth == 0 => {
                format!("{} {}", name.replace('_', " "), self.nth)
            }
            _ => format!("{} {ordinal}", name.replace('_', " ")),
        };
        text(words)
    }
}
