//! Arithmetic on typed values by SQL's own functions, and the dice of a search.

use lagline_diagnostic::Span;
use lagline_functions::{Argument, Context, cast, lookup};
use lagline_query::{
    Datum,
    plan::{Expr, Kind},
};
use lagline_value::{Type, Value, as_integer, integer};

/// A call of a built-in function, if it takes such arguments.
pub fn call(name: &str, args: Vec<Expr>) -> Option<Expr> {
    let described = args.iter().map(|arg| Argument { ty: arg.ty, constant: arg.as_literal() });
    let call = lookup(name)?.call(&described.collect::<Vec<_>>()).ok()?;
    let converted = args.into_iter().zip(call.parameters()).map(|(arg, &ty)| match arg.ty == ty {
        true => arg,
        false => Expr::new(Kind::Cast, vec![arg], ty, Span::default()),
    });
    let (args, ty) = (converted.collect(), call.returns());
    Some(Expr::new(Kind::Call(call), args, ty, Span::default()))
}

pub fn text(text: impl Into<String>) -> Datum {
    Datum { value: Value::Str(text.into()), ty: Type::TEXT }
}

pub fn whole(number: i64) -> Datum {
    Datum { value: integer(number), ty: Type::INTEGER }
}

/// To the cent.
pub fn fraction(number: f64) -> Datum {
    Datum { value: Value::F64((number * 100.0).round() / 100.0), ty: Type::Float }
}

pub fn variant(value: Value) -> Datum {
    Datum { value, ty: Type::Variant }
}

pub struct Calculator<'a> {
    pub context: &'a Context,
}

impl<'a> Calculator<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context }
    }

    /// From 0 up to, but without, `sides`.
    pub fn roll(&self, sides: usize) -> usize {
        ((self.context.random() >> 16) % sides.max(1) as u64) as usize
    }

    pub fn between(&self, low: i64, high: i64) -> i64 {
        low + ((self.context.random() >> 16) % (high.abs_diff(low) + 1)) as i64
    }

    pub fn one_in(&self, times: usize) -> bool {
        self.roll(times) == 0
    }

    pub fn pick<'t, T>(&self, choices: &'t [T]) -> Option<&'t T> {
        choices.get(self.roll(choices.len()))
    }

    pub fn apply(&self, name: &str, args: &[&Datum]) -> Option<Datum> {
        let literals = args.iter().map(|arg| Expr::literal(arg.value.clone(), arg.ty));
        let expr = call(name, literals.collect())?;
        Some(Datum { value: expr.value_at(self.context)?, ty: expr.ty })
    }

    /// As a cast, but with moments as data has them: in JSON as text, in a number as seconds.
    pub fn convert(&self, datum: &Datum, ty: Type) -> Option<Datum> {
        if datum.ty.is_temporal() && ty == Type::Variant {
            return self.convert(&self.convert(datum, Type::TEXT)?, ty);
        }
        if datum.ty.is_temporal() && ty.is_numeric() {
            return self.convert(&self.apply("DATE_PART", &[&text("EPOCH_SECOND"), datum])?, ty);
        }
        Some(Datum { value: cast(&datum.value, datum.ty, ty, self.context).ok()?, ty })
    }

    pub fn float(&self, datum: &Datum) -> Option<f64> {
        let Value::F64(number) = self.convert(datum, Type::Float)?.value else { return None };
        Some(number)
    }

    /// On the session's wall clock, to the second.
    pub fn now(&self) -> Option<Datum> {
        let now = self.convert(&self.apply("CURRENT_TIMESTAMP", &[])?, Type::TIMESTAMP_NTZ)?;
        self.apply("DATE_TRUNC", &[&text("SECOND"), &now])
    }

    pub fn later(&self, moment: &Datum, count: i64, unit: &str) -> Option<Datum> {
        self.apply("DATEADD", &[&text(unit), &whole(count), moment])
    }

    /// Some value above `bound`, or below it. How far is left to chance, so that trying again
    /// finds a narrow range. Numbers lean to be positive, and moments to be recent.
    pub fn beyond(&self, bound: &Datum, is_above: bool) -> Option<Datum> {
        let sign = if is_above { 1 } else { -1 };
        match (&bound.value, bound.ty) {
            (Value::Bool(_), _) => Some(Datum { value: Value::Bool(is_above), ty: Type::Boolean }),
            (Value::Str(bound), _) if is_above => Some(text(format!("{bound}a"))),
            (Value::Str(bound), _) => {
                Some(text(bound.chars().take(self.roll(bound.chars().count())).collect::<String>()))
            }
            (_, Type::Date) => self.later(bound, sign * self.between(1, 3), "DAY"),
            (_, Type::Time { .. }) => self.later(bound, sign * self.between(1, 90), "MINUTE"),
            (_, Type::Timestamp { .. }) => {
                let age = self.apply("DATEDIFF", &[&text("SECOND"), bound, &self.now()?])?;
                let age = i64::try_from(as_integer(&age.value)?).ok()?;
                match is_above && age > 1 && !self.one_in(4) {
                    true => self.later(bound, self.between(age / 2, age), "SECOND"),
                    false => {
                        let unit = self.pick(&["MINUTE", "HOUR", "DAY"])?;
                        self.later(bound, sign * self.between(1, 9), unit)
                    }
                }
            }
            _ => {
                let bound = self.float(bound)?;
                let step = match self.roll(6) {
                    0 => 0.01,
                    1 => 1.0,
                    2 if is_above || bound <= 0.0 => self.between(2, 9) as f64,
                    _ => bound.abs().max(1.0) * self.between(5, 90) as f64 / 100.0,
                };
                Some(fraction(bound + sign as f64 * step))
            }
        }
    }
}
