//! The names that dbt gives a template, and what calling each does.

use std::sync::{Arc, Mutex};

use minijinja::{
    Error, State, Value,
    value::{Object, ObjectRepr},
};

use super::{Globals, Names, mutable::lock, refusal, source::BODY};
use crate::{config::pairs, name::Name};

/// Holds [`Scope::custom_name`].
pub const CUSTOM_NAME: &str = "__custom_name";
const DEEPEST_CALLS: usize = 24;

/// The functions, and the objects whose methods are functions. Those of dbt's that query the
/// warehouse are here to be refused by name.
#[rustfmt::skip]
const CALLABLE: &[&str] = &[
    "ref", "source", "var", "env_var", "config", "is_incremental", "return", "log", "print",
    "exceptions", "adapter", "run_query", "statement", "load_result", "api",
];

/// What differs from one template to the next.
#[derive(Debug, Default)]
pub struct Scope {
    pub this: Option<Name>,
    pub model: Value,
    /// `None` while parsing, when no name is settled and `execute` is false.
    pub names: Option<Arc<Names>>,
    pub is_incremental: bool,
    /// The argument of a macro that generates a name.
    pub custom_name: Option<String>,
}

/// What a template asked for as it was rendered.
#[derive(Debug, Default)]
pub struct Calls {
    pub configs: Vec<(String, Value)>,
    pub refs: Vec<String>,
    /// With the refs that mean a table of the account.
    pub sources: Vec<Name>,
    pub warnings: Vec<String>,
    /// Set by `return()`, which then fails so as to leave the macro.
    returned: Option<Value>,
    depth: usize,
}

#[derive(Debug)]
pub struct Context {
    globals: Arc<Globals>,
    scope: Scope,
    calls: Mutex<Calls>,
}

/// A function or macro by its dotted name, or the start of such a name.
#[derive(Debug)]
struct Callable {
    context: Arc<Context>,
    name: String,
}

impl Context {
    pub fn new(globals: &Arc<Globals>, scope: Scope) -> Arc<Self> {
        Arc::new(Self { globals: globals.clone(), scope, calls: Mutex::default() })
    }

    pub fn to_value(self: &Arc<Self>) -> Value {
        Value::from_dyn_object(self.clone())
    }

    pub fn take_calls(&self) -> Calls {
        std::mem::take(&mut lock(&self.calls))
    }

    fn callable(self: &Arc<Self>, name: String) -> Value {
        Value::from_object(Callable { context: self.clone(), name })
    }

    /// The project's own macro of this name, or else dbt's.
    fn find_macro(&self, name: &str) -> Option<String> {
        let own = name.strip_prefix(&self.globals.project).and_then(|it| it.strip_prefix('.'));
        let names = [name.to_owned(), own.unwrap_or(name).to_owned(), format!("dbt.{name}")];
        names.into_iter().find(|name| self.globals.macros.get(name).is_some())
    }

    fn invoke(
        self: &Arc<Self>,
        state: &mut State,
        name: &str,
        args: &[Value],
    ) -> Result<Value, Error> {
        if let Some(name) = self.find_macro(name) {
            return self.call_macro(state, &name, args);
        }
        let (named, given) = match args {
            [given @ .., named] if named.is_kwargs() => (pairs(named), given),
            _ => (vec![], args),
        };
        let texts: Vec<_> = given.iter().map_while(Value::as_str).collect();
        let named_default = named.iter().find(|(key, _)| key == "default").map(|(_, value)| value);
        let default = given.get(1).or(named_default).cloned();
        Ok(match (name, &texts[..]) {
            ("ref", _) if !named.is_empty() => {
                return Err(refusal("Model versions are not supported."));
            }
            ("ref", [package, _]) if *package != self.globals.project => {
                return Err(refusal(format!("A ref to the package {package} is not supported.")));
            }
            ("ref", [model] | [_, model]) => self.reference(model)?,
            ("source", [source, table]) => self.source(source, table)?,
            ("var", [name, ..]) => self.var(state, name, default)?,
            ("var.has_var", [name]) => self.globals.vars.contains_key(*name).into(),
            ("env_var", [name, ..]) => default.ok_or_else(|| {
                refusal(format!("env_var('{name}') needs a default: there is no environment here."))
            })?,
            ("config", []) => {
                let settings: Vec<_> = given.iter().flat_map(pairs).chain(named).collect();
                lock(&self.calls).configs.extend(settings);
                "".into()
            }
            ("config.get" | "config.require", [key, ..]) => {
                let value = self.scope.model.get_attr("config")?.get_attr(key)?;
                if value.is_undefined() { default.unwrap_or(().into()) } else { value }
            }
            ("is_incremental", []) => self.scope.is_incremental.into(),
            ("return", _) => {
                lock(&self.calls).returned = Some(given.first().cloned().unwrap_or(().into()));
                return Err(refusal("return() can only be used in a macro under macros/."));
            }
            ("log" | "print", _) => "".into(),
            ("exceptions.warn", [warning]) => {
                lock(&self.calls).warnings.push((*warning).to_owned());
                "".into()
            }
            ("exceptions.raise_compiler_error", [message, ..]) => {
                return Err(refusal(format!("{}.", message.trim().trim_end_matches('.'))));
            }
            ("adapter.quote", [name]) => format!("\"{name}\"").into(),
            ("adapter.dispatch", [name, ..]) => {
                let own = |adapter| self.find_macro(&format!("{adapter}__{name}"));
                let found = own("snowflake").or(own("default"));
                let missing =
                    || refusal(format!("There is no macro snowflake__{name} or default__{name}."));
                self.callable(found.ok_or_else(missing)?)
            }
            _ => return Err(unsupported(name)),
        })
    }

    fn reference(&self, model: &str) -> Result<Value, Error> {
        lock(&self.calls).refs.push(model.into());
        let Some(names) = &self.scope.names else { return Ok(self.placeholder()) };
        let relation = names.model(model)?;
        if !names.models.contains_key(model) {
            lock(&self.calls).sources.extend(relation.downcast_object_ref::<Name>().cloned());
        }
        Ok(relation)
    }

    fn source(&self, source: &str, table: &str) -> Result<Value, Error> {
        let Some(names) = &self.scope.names else { return Ok(self.placeholder()) };
        let name = names.source(source, table)?;
        lock(&self.calls).sources.push(name.clone());
        Ok(Value::from_object(name))
    }

    /// As in dbt, every relation is the model's own while it is parsed.
    fn placeholder(&self) -> Value {
        Value::from_object(self.scope.this.clone().unwrap_or_default())
    }

    fn var(
        self: &Arc<Self>,
        state: &State,
        name: &str,
        default: Option<Value>,
    ) -> Result<Value, Error> {
        let Some(value) = self.globals.vars.get(name) else {
            let advice = "Give it under vars, or give var() a default";
            return default
                .ok_or_else(|| refusal(format!("The var {name} has no value. {advice}.")));
        };
        let Some(template) = value.as_str().filter(|text| text.contains("{{")) else {
            return Ok(value.clone());
        };
        self.nested(|| {
            let rendered =
                state.env().template_from_str(template)?.render_captured(self.to_value())?;
            state.consume_fuel(fuel_used(rendered.state()))?;
            Ok(rendered.into_output().into())
        })
    }

    fn call_macro(
        self: &Arc<Self>,
        state: &State,
        name: &str,
        args: &[Value],
    ) -> Result<Value, Error> {
        let result = self.nested(|| {
            let mut module = state.env().get_template(name)?.render_captured(self.to_value())?;
            let result =
                module.with_state_mut(|own| own.lookup(BODY).unwrap_or_default().call(own, args));
            let result = lock(&self.calls).returned.take().map_or(result, Ok)?;
            state.consume_fuel(fuel_used(module.state()))?;
            Ok(result)
        });
        // A macro of dbt's has no file, so its error is placed at the call.
        result.map_err(|error| match name.contains('.') {
            true => refusal(format!("{name} was called with arguments that it does not take.")),
            false => error,
        })
    }

    /// Each nested template has limits of its own, so the nesting is limited here.
    fn nested(&self, render: impl FnOnce() -> Result<Value, Error>) -> Result<Value, Error> {
        if lock(&self.calls).depth >= DEEPEST_CALLS {
            return Err(refusal(format!("Macros may call each other only {DEEPEST_CALLS} deep.")));
        }
        lock(&self.calls).depth += 1;
        let result = render();
        lock(&self.calls).depth -= 1;
        result
    }
}

fn fuel_used(state: &State) -> u64 {
    state.fuel_levels().map_or(0, |(used, _)| used)
}

fn unsupported(name: &str) -> Error {
    refusal(match name.split('.').next().unwrap_or(name) {
        "adapter" | "api" | "run_query" | "statement" | "load_result" => {
            format!("{name} is not supported: here a template cannot query the account.")
        }
        _ if CALLABLE.contains(&name) => format!("{name}() was given the wrong arguments."),
        _ => format!("The macro {name} is not supported. Write its SQL, or a macro of your own."),
    })
}

impl Object for Context {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let (name, Scope { this, model, names, custom_name, .. }) = (key.as_str()?, &self.scope);
        let globals = &self.globals;
        Some(match name {
            "this" => Value::from_object(this.clone()?),
            "database" => this.as_ref()?.parts[0].as_str().into(),
            "schema" => this.as_ref()?.parts[1].as_str().into(),
            "model" => model.clone(),
            "target" => globals.target.clone(),
            "project_name" => globals.project.as_str().into(),
            "execute" => names.is_some().into(),
            "flags" => Value::from_pairs([
                ("FULL_REFRESH", Value::from(globals.full_refresh)),
                ("WHICH", "run".into()),
            ]),
            CUSTOM_NAME => custom_name.clone().into(),
            _ if CALLABLE.contains(&name)
                || ["dbt", "dbt_utils", &globals.project].contains(&name)
                || self.find_macro(name).is_some() =>
            {
                self.callable(name.into())
            }
            _ => return None,
        })
    }
}

impl Object for Callable {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn call(self: &Arc<Self>, state: &mut State, args: &[Value]) -> Result<Value, Error> {
        self.context.invoke(state, &self.name, args)
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State,
        method: &str,
        args: &[Value],
    ) -> Result<Value, Error> {
        self.context.invoke(state, &format!("{}.{method}", self.name), args)
    }

    fn render(self: &Arc<Self>, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "<macro {}>", self.name)
    }
}
