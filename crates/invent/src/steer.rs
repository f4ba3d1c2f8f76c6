//! Runs expressions backwards: changes a row so that an expression has a wanted value.
//!
//! Each rule is a good guess and no more, since the search evaluates what comes of it. `None` says
//! that nothing could be changed.

use std::collections::BTreeMap;

use lagline_functions::to_json;
use lagline_query::{
    Datum,
    plan::{Comparison, Expr, Kind, Traits},
};
use lagline_value::{Type, Value, as_integer, compare};

use crate::{
    calculator::{text, variant, whole},
    route::Content,
    search::Search,
    shape::MAX_ELEMENTS,
};

/// How many expressions one move may go into. It bounds the stack too.
const FUEL: u32 = 150;

impl Search<'_, '_> {
    /// Works on a condition that does not hold, or on a cell that fails.
    pub fn mend_cell(&mut self, cell: usize) {
        let Content::Computed(expr) = &self.route.cells[cell].content else { return };
        self.fuel = FUEL;
        let steered = match self.value_of(expr) {
            Some(_) => self.make(expr, true),
            None => self.unfail(expr),
        };
        if steered.is_none() {
            self.fuel = FUEL;
            self.shake(expr);
        }
    }

    fn spend(&mut self) -> Option<()> {
        self.fuel = self.fuel.checked_sub(1)?;
        Some(())
    }

    fn is(&self, expr: &Expr, truth: bool) -> bool {
        self.value_of(expr).is_some_and(|it| matches!(it.value, Value::Bool(b) if b == truth))
    }

    /// Its value, after giving it one if it is NULL.
    fn present(&mut self, expr: &Expr) -> Option<Datum> {
        let value = |search: &Self| search.value_of(expr).filter(|it| !it.value.is_null());
        value(self).or_else(|| self.shake(expr).and_then(|()| value(self)))
    }

    /// Calls `steer` on each of `args`, from one at random, until it succeeds.
    fn any_of(
        &mut self,
        args: &[Expr],
        steer: &dyn Fn(&mut Self, &Expr) -> Option<()>,
    ) -> Option<()> {
        let (early, late) = args.split_at(self.calculator.roll(args.len()));
        let mut open = late.iter().chain(early).filter(|arg| arg.has(Traits::COLUMN));
        open.find_map(|arg| steer(self, arg))
    }

    /// Gives something that `expr` reads another plausible value.
    fn shake(&mut self, expr: &Expr) -> Option<()> {
        self.spend()?;
        let Kind::Column(cell) = expr.kind else { return self.any_of(&expr.args, &Self::shake) };
        let cell = Some(&self.route.cells[cell]).filter(|cell| cell.is_live)?;
        match &cell.content {
            Content::Computed(expr) => self.shake(expr),
            content => self.write(content, None),
        }
    }

    /// Gives the innermost part that fails an argument that it can take.
    fn unfail(&mut self, expr: &Expr) -> Option<()> {
        self.spend()?;
        if let Some(inner) = expr.args.iter().find(|arg| self.value_of(arg).is_none()) {
            return self.unfail(inner);
        }
        let dice = self.calculator;
        let fine = if expr.ty.is_temporal() { dice.now()? } else { whole(dice.between(1, 9)) };
        if dice.one_in(3) { None } else { self.set(expr, &fine) }
    }

    fn make(&mut self, expr: &Expr, truth: bool) -> Option<()> {
        self.spend()?;
        match (&expr.kind, &expr.args[..]) {
            (Kind::Not, [inner]) => self.make(inner, !truth),
            (Kind::And | Kind::Or, args) if truth == matches!(expr.kind, Kind::And) => {
                for arg in args {
                    if !self.is(arg, truth) {
                        self.make(arg, truth)?;
                    }
                }
                Some(())
            }
            (Kind::And | Kind::Or, args) => self.any_of(args, &|it, arg| it.make(arg, truth)),
            (Kind::IsNull, [arg]) if truth => {
                self.set(arg, &Datum { value: Value::Null, ty: Type::Null })
            }
            (Kind::IsNull, [arg]) => self.shake(arg),
            (&Kind::Compare(op), [a, b]) => {
                self.compare(a, if truth { op } else { op.negated() }, b)
            }
            (Kind::NotDistinct, [a, b]) => {
                self.compare(a, if truth { Comparison::Eq } else { Comparison::Ne }, b)
            }
            (Kind::InSet(set), [arg]) => {
                let member = Datum { value: self.calculator.pick(set)?.clone(), ty: arg.ty };
                if truth { self.set(arg, &member) } else { self.differ(arg, &member) }
            }
            (Kind::Call(call), [a, b, ..]) if truth => self.matches(call.function().name(), a, b),
            (Kind::Column(_) | Kind::Case | Kind::Coalesce | Kind::Cast | Kind::TryCast, _) => {
                self.set(expr, &Datum { value: Value::Bool(truth), ty: Type::Boolean })
            }
            (Kind::Collated(..), [a, b, ..]) if truth => self.compare(a, Comparison::Eq, b),
            _ => self.shake(expr),
        }
    }

    /// Makes a function such as LIKE true.
    fn matches(&mut self, name: &str, a: &Expr, b: &Expr) -> Option<()> {
        if name == "ARRAY_CONTAINS" {
            let element = self.present(a)?.value;
            return self.set(b, &variant(Value::List(vec![element])));
        }
        let Value::Str(pattern) = self.present(b)?.value else { return None };
        let digit = self.calculator.between(1, 9).to_string();
        let matching = match name {
            "LIKE" | "ILIKE" => {
                pattern.replace('%', if self.calculator.one_in(2) { "" } else { &digit })
            }
            "STARTSWITH" | "CONTAINS" => format!("{pattern}{digit}"),
            "ENDSWITH" => format!("{digit}{pattern}"),
            "REGEXP_LIKE" | "RLIKE" => regex_example(&pattern),
            _ => return None,
        };
        self.set(a, &text(matching))
    }

    fn differ(&mut self, expr: &Expr, from: &Datum) -> Option<()> {
        match self.calculator.roll(3) {
            0 => self.set(expr, &self.calculator.beyond(from, true)?),
            _ => self.shake(expr),
        }
    }

    /// How little is lost by changing what `expr` reads.
    fn freedom_of(&mut self, expr: &Expr) -> u8 {
        if self.spend().is_none() {
            return 0;
        }
        match expr.as_column().map(|cell| &self.route.cells[cell].content) {
            Some(Content::Computed(expr)) => self.freedom_of(expr),
            Some(content) => self.freedom(content),
            None => expr.args.iter().map(|arg| self.freedom_of(arg)).max().unwrap_or(0),
        }
    }

    fn compare(&mut self, a: &Expr, op: Comparison, b: &Expr) -> Option<()> {
        let (dice, fuel) = (self.calculator, self.fuel);
        let [left, right] = [a, b].map(|side| {
            let freedom = self.freedom_of(side);
            self.fuel = fuel;
            freedom
        });
        let least = left.min(right);
        let may_swap = least == 1 || least > 1 && self.is_last_start;
        let is_open = left == right || may_swap && dice.one_in(3);
        let moves_left = if is_open { dice.one_in(2) } else { left > right };
        let (subject, op, other) = if moves_left { (a, op, b) } else { (b, op.flipped(), a) };
        let bound = self.present(other)?;
        let target = match op {
            Comparison::Ne => return self.differ(subject, &bound),
            Comparison::Eq => bound,
            Comparison::Le | Comparison::Ge if dice.one_in(3) => bound,
            Comparison::Gt | Comparison::Ge => dice.beyond(&bound, true)?,
            Comparison::Lt | Comparison::Le => dice.beyond(&bound, false)?,
        };
        self.set(subject, &target)
    }

    fn set(&mut self, expr: &Expr, to: &Datum) -> Option<()> {
        self.spend()?;
        let to = &self.calculator.convert(to, expr.ty)?;
        match (&expr.kind, &expr.args[..], &to.value) {
            (&Kind::Column(cell), ..) => {
                let cell = Some(&self.route.cells[cell]).filter(|cell| cell.is_live)?;
                match &cell.content {
                    Content::Computed(expr) => self.set(expr, to),
                    content => self.write(content, Some(to)),
                }
            }
            (Kind::Literal(value), ..) => compare(value, &to.value).is_eq().then_some(()),
            (Kind::Cast | Kind::TryCast | Kind::AsNumber, [arg], _) => self.set(arg, to),
            (Kind::Coalesce, args, Value::Null) => {
                args.iter().filter_map(|arg| self.set(arg, to)).last()
            }
            (Kind::Coalesce, args, _) => args.iter().find_map(|arg| self.set(arg, to)),
            (Kind::Case, args, _) => self.set_case(args, to),
            (Kind::Call(call), args, _) if expr.ty != Type::Boolean => {
                let inverted = self.invert(call.function().name(), expr, to);
                // Many functions leave most values as they are, and nearly all a NULL.
                let alike = args.iter().rev().filter(|arg| arg.has(Traits::COLUMN));
                let mut alike: Vec<_> = alike.collect();
                if !self.calculator.one_in(3) {
                    alike.reverse();
                }
                inverted.or_else(|| alike.into_iter().find_map(|arg| self.set(arg, to)))
            }
            (_, _, &Value::Bool(truth)) => self.make(expr, truth),
            (_, args, _) => self.any_of(args, &|it, arg| it.set(arg, to)),
        }
    }

    /// Sets the result of some branch, and makes that the one that is taken.
    fn set_case(&mut self, args: &[Expr], to: &Datum) -> Option<()> {
        let branches = args.len().div_ceil(2);
        let first = self.calculator.roll(branches);
        let result = |branch: usize| &args[(2 * branch + 1).min(args.len() - 1)];
        let taken =
            (first..branches).chain(0..first).find(|&it| self.set(result(it), to).is_some())?;
        for (branch, pair) in args.chunks_exact(2).enumerate().take(taken + 1) {
            if self.is(&pair[0], true) != (branch == taken) {
                self.make(&pair[0], branch == taken)?;
            }
        }
        Some(())
    }

    fn invert(&mut self, name: &str, expr: &Expr, to: &Datum) -> Option<()> {
        let dice = self.calculator;
        let prefers_first =
            |a: &Expr, b: &Expr| !b.has(Traits::COLUMN) || a.has(Traits::COLUMN) && dice.one_in(2);
        let (subject, value) = match (name, &expr.args[..]) {
            ("GET", [container, key]) => {
                let (old, key) = (self.value_of(container)?.value, self.present(key)?.value);
                (container, variant(with_part(old, &key, to.value.clone())?))
            }
            _ if to.value.is_null() => return None,
            ("PARSE_JSON" | "TRY_PARSE_JSON", [json, ..]) => (json, text(to_json(&to.value))),
            ("+" | "-" | "*" | "/", [a, b]) => {
                let opposite = match name {
                    "+" => "-",
                    "-" => "+",
                    "*" => "/",
                    _ => "*",
                };
                match prefers_first(a, b) {
                    true => (a, dice.apply(opposite, &[to, &self.present(b)?])?),
                    false if matches!(name, "+" | "*") => {
                        (b, dice.apply(opposite, &[to, &self.present(a)?])?)
                    }
                    false => (b, dice.apply(name, &[&self.present(a)?, to])?),
                }
            }
            ("OBJECT_KEYS", [object]) => {
                let (Value::Map(old), Value::List(keys)) = (self.present(object)?.value, &to.value)
                else {
                    return None;
                };
                let keys = keys.iter().filter_map(|it| {
                    if let Value::Str(key) = it { Some(key.clone()) } else { None }
                });
                (object, variant(Value::Map(keys.zip(old.into_values()).collect())))
            }
            ("NEGATE", [a]) => (a, dice.apply(name, &[to])?),
            ("DATEADD", [part, count, moment]) => {
                let back = dice.apply("NEGATE", &[&self.present(count)?])?;
                (moment, dice.apply(name, &[&self.present(part)?, &back, to])?)
            }
            ("DATEDIFF", [part, from, until]) => {
                let (subject, anchor, count) = match prefers_first(from, until) {
                    true => (from, until, dice.apply("NEGATE", &[to])?),
                    false => (until, from, to.clone()),
                };
                (
                    subject,
                    dice.apply("DATEADD", &[&self.present(part)?, &count, &self.present(anchor)?])?,
                )
            }
            (_, [.., moment]) if moment.ty.is_temporal() && expr.ty.is_numeric() => {
                // YEAR, HOUR, DATE_PART and their kin.
                let part = match &expr.args[..] {
                    [part, _] => self.present(part)?,
                    _ => text(if name.starts_with("DAY") { "DAY" } else { name }),
                };
                let count = dice.apply("-", &[to, &self.present(expr)?])?;
                (moment, dice.apply("DATEADD", &[&part, &count, &self.present(moment)?])?)
            }
            (_, [written, format])
                if expr.ty.is_temporal() && written.ty.is_text() && name.contains("TO_") =>
            {
                (written, dice.apply("TO_CHAR", &[to, &self.present(format)?])?)
            }
            ("SPLIT_PART", [whole, delimiter, position]) => {
                let [Value::Str(old), Value::Str(delimiter), position] =
                    [whole, delimiter, position]
                        .map(|it| self.present(it).map_or(Value::Null, |it| it.value))
                else {
                    return None;
                };
                let Value::Str(new) = &to.value else { return None };
                let at = usize::try_from(as_integer(&position)? - 1)
                    .ok()
                    .filter(|&it| it < MAX_ELEMENTS)?;
                let mut parts: Vec<_> = old.split(&delimiter).collect();
                parts.resize(parts.len().max(at + 1), "1");
                parts[at] = new;
                (whole, text(parts.join(&delimiter)))
            }
            ("LENGTH", [subject]) => {
                (subject, text("x".repeat(dice.float(to)?.min(200.0) as usize)))
            }
            _ => return None,
        };
        self.set(subject, &value)
    }
}

/// An object or array with one part changed. A NULL takes a member away.
fn with_part(container: Value, key: &Value, part: Value) -> Option<Value> {
    if let Value::Str(key) = key {
        let mut members =
            if let Value::Map(members) = container { members } else { BTreeMap::new() };
        members.remove(key);
        members.extend((!part.is_null()).then(|| (key.clone(), part)));
        return Some(Value::Map(members));
    }
    let at = usize::try_from(as_integer(key)?).ok().filter(|&at| at < MAX_ELEMENTS)?;
    let mut elements = if let Value::List(elements) = container { elements } else { vec![] };
    elements.resize(elements.len().max(at + 1), part.clone());
    elements[at] = part;
    elements.retain(|element| !element.is_null());
    Some(Value::List(elements))
}

/// Text that a simple pattern matches: the first of every choice, and the least of every repeat.
fn regex_example(pattern: &str) -> String {
    let (mut example, mut chars) = (vec![], pattern.chars());
    while let Some(c) = chars.next() {
        match c {
            '^' | '$' | '(' | ')' | '+' | '*' | '?' => {}
            '|' => _ = chars.find(|&c| c == ')'),
            '.' => example.push('x'),
            '\\' => example.extend(chars.next().map(escaped)),
            '[' => {
                let class: Vec<_> = chars.by_ref().take_while(|&c| c != ']').collect();
                example.push(match class[..] {
                    ['\\', c, ..] => escaped(c),
                    ['^', ..] | [] => 'x',
                    [c, ..] => c,
                });
            }
            '{' => {
                let counts: String = chars.by_ref().take_while(|&c| c != '}').collect();
                let least = counts.split(',').next().and_then(|it| it.parse().ok()).unwrap_or(1);
                let last = example.pop();
                example.extend(last.into_iter().cycle().take(usize::min(least, 100)));
            }
            c => example.push(c),
        }
    }
    example.into_iter().collect()
}

fn escaped(c: char) -> char {
    match c {
        'd' => '1',
        'w' | 'S' | 'D' => 'a',
        's' | 'W' => ' ',
        c => c,
    }
}
