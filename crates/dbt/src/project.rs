//! Reads a project's models, seeds, sources and macros, and gives each model the config that the
//! YAML files have for it.

use std::collections::BTreeMap;

use lagline_views::{DbtRun, Inventory, TextFile};
use minijinja::Value;

use crate::{
    config::{self, Config},
    finding::{Findings, Place, Result},
    jinja::{Globals, Jinja, Macros},
    layout::{Layout, SETTINGS, extension, tidy},
    name::{Name, Quoting, spelt},
    yaml::{self, Node},
};

pub struct Project {
    /// There is no `dbt_project.yml`, so a name that no file defines means the account's.
    pub is_loose: bool,
    pub full_refresh: bool,
    pub jinja: Jinja,
    pub models: Vec<Model>,
    /// By the two arguments of `source()`.
    pub sources: BTreeMap<(String, String), Name>,
    pub target: Name,
    pub dynamic_tables_are_transient: bool,
    pub start_hooks: Vec<(String, Place)>,
    pub end_hooks: Vec<(String, Place)>,
}

/// Or a seed.
pub struct Model {
    pub name: String,
    pub file: String,
    pub text: String,
    pub language: Language,
    /// Without what `config()` says in its own file.
    pub config: Config,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Sql,
    Csv,
    Python,
}

impl Project {
    pub fn read(run: &DbtRun, inventory: &Inventory, findings: &Findings) -> Result<Self> {
        let files = tidy(&run.files)?;
        let own = files.iter().find(|file| file.path == SETTINGS);
        let settings = own.map_or(Ok(Node::default()), |file| yaml::parse(SETTINGS, &file.text))?;
        let layout = Layout { settings: &settings, files: &files, is_loose: own.is_none() };
        let name = match (settings.get("name").and_then(Node::text), own) {
            (None, Some(_)) => {
                return Err(Place::new(SETTINGS, 1).error("The project needs a name."));
            }
            (name, _) => name.unwrap_or("project"),
        };
        layout.check(findings);

        let target = target(inventory, quoting(&settings, Quoting::default()))?;
        let mut macros = Macros::built_in();
        for (file, _) in layout.under(&["macro-paths"], "macros", &["sql"]) {
            macros.read(&file.path, &file.text, findings);
        }
        let jinja = Jinja::new(Globals {
            project: name.into(),
            vars: vars(&settings, name, &run.vars)?,
            target: describe(&target, inventory, run.target.as_deref().unwrap_or("dev")),
            full_refresh: run.full_refresh,
            macros,
        });
        let hooks = |key| {
            let hooks = settings.get(key).map(|node| (config::hooks(&node.value()), node.line));
            let (hooks, line) = hooks.unwrap_or_default();
            hooks.into_iter().map(|sql| (sql, Place::new(SETTINGS, line))).collect()
        };
        let transient = "snowflake_default_transient_dynamic_tables";
        let transient = settings.get("flags").and_then(|flags| flags.get(transient));
        let mut project = Self {
            is_loose: layout.is_loose,
            full_refresh: run.full_refresh,
            jinja,
            models: vec![],
            sources: BTreeMap::new(),
            target,
            dynamic_tables_are_transient: transient.is_some_and(|flag| flag.value().is_true()),
            start_hooks: hooks("on-run-start"),
            end_hooks: hooks("on-run-end"),
        };
        project.read_models(&layout, name, findings)?;
        let properties = layout.seeds(&["yml", "yaml"]).chain(layout.models(&["yml", "yaml"]));
        let properties: BTreeMap<_, _> = properties.map(|(it, _)| (&it.path, &it.text)).collect();
        for (path, text) in properties {
            project.read_properties(path, &yaml::parse(path, text)?, findings)?;
        }
        Ok(project)
    }

    fn read_models(&mut self, layout: &Layout, project: &str, findings: &Findings) -> Result<()> {
        let seeds = layout.seeds(&["csv"]).map(|file| ("seeds", file));
        let models = layout.models(&["sql", "py"]).map(|file| ("models", file));
        let mut used = vec![];
        for (section, (file, within)) in seeds.chain(models) {
            let stem = within.rsplit_once('.').map_or(within, |(stem, _)| stem);
            let name = stem.rsplit('/').next().unwrap_or(stem);
            if let Some(other) = self.models.iter().find(|other| other.name == name) {
                let message = format!("{} has the name {name} too. Rename one.", other.file);
                return Err(Place::new(&file.path, 1).error(message));
            }
            let mut config = Config::new(&file.path);
            let mut folders = [project].into_iter().chain(stem.split('/'));
            let mut level = layout.settings.get(section);
            while let Some(node) = level {
                used.push(node.line);
                let settings = node.entries().iter().filter(|(key, value)| !is_folder(key, value));
                self.configure(&mut config, SETTINGS, settings)?;
                level = folders.next().and_then(|name| node.get(name)).filter(|it| it.is_map());
            }
            let language = match &*extension(within) {
                "csv" => Language::Csv,
                "py" => Language::Python,
                _ => Language::Sql,
            };
            let TextFile { path: file, text } = file.clone();
            self.models.push(Model { name: name.into(), file, text, language, config });
        }
        if self.models.is_empty() {
            let file = layout.files.first().filter(|_| layout.is_loose);
            let place = Place::new(file.map_or(SETTINGS, |file| &file.path), 1);
            return Err(place.error("There is no model here. A model is a .sql file with a name."));
        }
        let mut pending =
            Vec::from_iter(["models", "seeds"].iter().filter_map(|it| layout.settings.get(it)));
        while let Some(node) = pending.pop() {
            for (key, folder) in node.entries().iter().filter(|(key, it)| is_folder(key, it)) {
                if used.contains(&folder.line) {
                    pending.push(folder);
                } else if folder.is_map() {
                    let message = format!("The configs under {key} match no folder or model.");
                    findings.add(Place::new(SETTINGS, folder.line).notice(message));
                }
            }
        }
        Ok(())
    }

    fn configure<'n>(
        &self,
        config: &mut Config,
        file: &str,
        settings: impl IntoIterator<Item = &'n (String, Node)>,
    ) -> Result<()> {
        for (key, node) in settings {
            let key = key.trim_start_matches('+');
            // A hook is rendered when it runs, with the model as `this`.
            let is_late = key.ends_with("hook") || key == "description";
            let value = if is_late { node.value() } else { self.rendered(file, node)? };
            config.set(key, value, Place::new(file, node.line));
        }
        Ok(())
    }

    fn rendered(&self, file: &str, node: &Node) -> Result<Value> {
        node.value_with(&|text, line| self.jinja.setting(text, &Place::new(file, line)))
    }

    fn read_properties(&mut self, file: &str, root: &Node, findings: &Findings) -> Result<()> {
        let notice = |line, message: &str| findings.add(Place::new(file, line).notice(message));
        for entry in root.list("models").iter().chain(root.list("seeds")) {
            let name = self.name_of(file, entry)?;
            let Some(index) = self.models.iter().position(|model| model.name == name) else {
                notice(entry.line, &format!("These properties are for {name}, which has no file."));
                continue;
            };
            let mut config = self.models[index].config.clone();
            self.configure(&mut config, file, entry.get("config").map_or(&[][..], Node::entries))?;
            self.models[index].config = config;
            for key in ["versions", "constraints"] {
                let message =
                    format!("A model's {key} are not supported, and have no effect here.");
                entry.get(key).iter().for_each(|node| notice(node.line, &message));
            }
        }
        for source in root.list("sources") {
            self.read_source(file, source)?;
        }
        if let Some(line) = first_test(root) {
            notice(line, "The tests in this file are not run.");
        }
        for key in ["snapshots", "functions"] {
            let message = format!("dbt's {key} are not supported, and are not built.");
            root.get(key).iter().for_each(|node| notice(node.line, &message));
        }
        Ok(())
    }

    fn read_source(&mut self, file: &str, source: &Node) -> Result<()> {
        let source_name = self.name_of(file, source)?;
        for table in source.list("tables") {
            let table_name = self.name_of(file, table)?;
            let part = |node: &Node, key, default: &String| match node.get(key) {
                Some(node) => self.rendered(file, node).map(|value| value.to_string()),
                None => Ok(default.clone()),
            };
            let parts = [
                part(source, "database", &self.target.parts[0])?,
                part(source, "schema", &source_name)?,
                part(table, "identifier", &table_name)?,
            ];
            // A project's quoting of databases does not reach its sources.
            let [_, schema, identifier] = self.target.quoting;
            let quoting = quoting(table, quoting(source, [false, schema, identifier]));
            self.sources.insert((source_name.clone(), table_name), Name { parts, quoting });
        }
        Ok(())
    }

    fn name_of(&self, file: &str, entry: &Node) -> Result<String> {
        let (place, name) = (Place::new(file, entry.line), entry.get("name").and_then(Node::text));
        let name = name.ok_or_else(|| place.error("This entry needs a name."))?;
        Ok(self.jinja.setting(name, &place)?.to_string())
    }
}

/// In `dbt_project.yml`, a mapping is a folder unless a `+` or its name says that it is a config.
fn is_folder(key: &str, value: &Node) -> bool {
    let is_config = key.ends_with("hook")
        || ["column_types", "grants", "meta", "docs", "persist_docs", "quoting"].contains(&key);
    !key.starts_with('+') && !is_config && (value.is_map() || value.is_null())
}

fn first_test(node: &Node) -> Option<u32> {
    let mut within = node.entries().iter().filter_map(|(key, value)| match &**key {
        "tests" | "data_tests" | "unit_tests" => Some(value.line),
        _ => first_test(value),
    });
    within.next().or_else(|| node.items().iter().find_map(first_test))
}

fn quoting(node: &Node, outer: Quoting) -> Quoting {
    let own = |key| Some(node.get("quoting")?.get(key)?.value().is_true());
    let own = ["database", "schema", "identifier"].map(own);
    [0, 1, 2].map(|index| own[index].unwrap_or(outer[index]))
}

/// The session's database and schema, as a profile would give them.
fn target(inventory: &Inventory, quoting: Quoting) -> Result<Name> {
    let part = |name: &Option<String>, is_quoted| match name {
        Some(name) if is_quoted => Ok(name.replace('"', "\"\"")),
        Some(name) => Ok(spelt(name)),
        None => Err(Place::new(SETTINGS, 1)
            .error("The session's schema is dbt's target, and it has none. Run USE SCHEMA.")),
    };
    let (database, schema) = (&inventory.database, &inventory.schema);
    Ok(Name {
        parts: [part(database, quoting[0])?, part(schema, quoting[1])?, String::new()],
        quoting,
    })
}

/// The variable `target`.
fn describe(target: &Name, inventory: &Inventory, name: &str) -> Value {
    Value::from_pairs([
        ("name", Value::from(name)),
        ("type", "snowflake".into()),
        ("database", target.parts[0].as_str().into()),
        ("schema", target.parts[1].as_str().into()),
        ("warehouse", inventory.warehouse.as_deref().map(spelt).into()),
        ("role", spelt(&inventory.role).into()),
        ("user", "LEARNER".into()),
        ("account", "LAGLINE".into()),
        ("threads", 1.into()),
    ])
}

/// The project's, then those that it scopes to itself, then the caller's.
fn vars(settings: &Node, project: &str, given: &str) -> Result<BTreeMap<String, Value>> {
    let given = yaml::parse("vars", given)?;
    if !given.is_map() && !given.is_null() {
        return Err(Place::new("vars", 1).error("Write vars as YAML, such as {days: 7}."));
    }
    let global = settings.get("vars");
    let layers = [global, global.and_then(|vars| vars.get(project)), Some(&given)];
    let entries = layers.into_iter().flatten().flat_map(Node::entries);
    Ok(entries.map(|(name, node)| (name.clone(), node.value())).collect())
}
