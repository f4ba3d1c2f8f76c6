//! Lists and mappings that `append`, `extend` and `update` can change, as Python's can be.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use minijinja::{
    Error, ErrorKind, State, Value,
    value::{Enumerator, Object, ObjectRepr, ValueKind},
};

pub const FUNCTION: &str = "__mutable";

#[derive(Debug)]
struct List(Mutex<Vec<Value>>);

#[derive(Debug)]
struct Mapping(Mutex<Vec<(Value, Value)>>);

/// Anything but a list or a mapping stays as it is.
pub fn mutable(value: Value) -> Result<Value, Error> {
    Ok(match value.kind() {
        ValueKind::Seq | ValueKind::Iterable => {
            Value::from_object(List(Mutex::new(value.try_iter()?.collect())))
        }
        ValueKind::Map => Value::from_object(Mapping(Mutex::new(entries(&value)))),
        _ => value,
    })
}

/// What is put into a list or mapping is put in as it is now, so that none can come to hold itself.
fn frozen(value: &Value, state: &State) -> Result<Value, Error> {
    state.consume_fuel(1)?;
    let pair = |(key, value)| Ok((key, frozen(&value, state)?));
    Ok(match value.kind() {
        ValueKind::Seq | ValueKind::Iterable => value
            .try_iter()?
            .map(|item| frozen(&item, state))
            .collect::<Result<Vec<_>, _>>()?
            .into(),
        ValueKind::Map => Value::from_pairs(
            entries(value).into_iter().map(pair).collect::<Result<Vec<_>, Error>>()?,
        ),
        _ => value.clone(),
    })
}

fn entries(value: &Value) -> Vec<(Value, Value)> {
    value.as_object().and_then(|object| object.try_iter_pairs()).into_iter().flatten().collect()
}

/// minijinja wants values that threads can share, though there is only one here.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Object for List {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        lock(&self.0).get(key.as_usize()?).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(lock(&self.0).len())
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State,
        method: &str,
        args: &[Value],
    ) -> Result<Value, Error> {
        let added = match (method, args) {
            ("append", [item]) => vec![frozen(item, state)?],
            ("extend", [items]) => frozen(items, state)?.try_iter()?.collect(),
            ("pop", []) => return Ok(lock(&self.0).pop().unwrap_or_default()),
            _ => return Err(ErrorKind::UnknownMethod.into()),
        };
        lock(&self.0).extend(added);
        Ok(().into())
    }
}

impl Object for Mapping {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        lock(&self.0).iter().find(|(own, _)| own == key).map(|(_, value)| value.clone())
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(lock(&self.0).iter().map(|(key, _)| key.clone()).collect())
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State,
        method: &str,
        args: &[Value],
    ) -> Result<Value, Error> {
        let ("update", [other]) = (method, args) else {
            return Err(ErrorKind::UnknownMethod.into());
        };
        for (key, value) in entries(&frozen(other, state)?) {
            let (key, mut own) = (frozen(&key, state)?, lock(&self.0));
            state.consume_fuel(own.len() as u64 / 16)?;
            match own.iter_mut().find(|(own, _)| *own == key) {
                Some((_, old)) => *old = value,
                None => own.push((key, value)),
            }
        }
        Ok(().into())
    }
}
