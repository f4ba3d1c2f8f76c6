//! dbt's parse: renders each model once, for its config and its refs, and puts the models in order.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use lagline_views::{DbtFinding, Inventory};
use minijinja::Value;

use crate::{
    config::Config,
    finding::{Findings, Place, Result},
    jinja::{Names, Referent, Scope},
    name::{Name, identifier_like, is_identifier},
    project::{Language, Model, Project},
};

const MATERIALIZATIONS: &[&str] = &["dynamic_table", "view", "table", "incremental", "ephemeral"];

pub struct Graph<'a> {
    /// Those that are enabled, each after all that it refers to.
    pub nodes: Vec<Node<'a>>,
    pub names: Arc<Names>,
}

pub struct Node<'a> {
    pub model: &'a Model,
    pub config: Config,
    pub materialized: &'static str,
    pub name: Name,
    pub refs: BTreeSet<String>,
    /// Why it cannot be built.
    pub error: Option<DbtFinding>,
}

impl<'a> Graph<'a> {
    pub fn of(project: &'a Project, inventory: &Inventory, findings: &Findings) -> Result<Self> {
        let mut models = BTreeMap::new();
        let mut nodes: Vec<Node> = vec![];
        let mut builders = BTreeMap::new();
        for model in &project.models {
            let mut node = Node::new(model, project);
            node.error = node.parse(project, findings).err();
            let referent = match node.materialized {
                _ if node.config.flag("enabled") == Ok(Some(false)) => Referent::Disabled,
                "ephemeral" => Referent::Ephemeral,
                _ => Referent::Relation(node.name.clone()),
            };
            if let Referent::Relation(name) = &referent
                && let Some(other) = builders.insert(name.stored(), &model.file)
            {
                let message =
                    format!("{other} builds {name} too. Give one another alias or schema.");
                return Err(Place::new(&model.file, 1).error(message));
            }
            nodes.extend((referent != Referent::Disabled).then_some(node));
            models.insert(model.name.clone(), referent);
        }
        let held = inventory.relations.iter().map(|relation| relation.path.clone());
        let names = Names {
            models,
            sources: project.sources.clone(),
            account: project.is_loose.then(|| held.collect()),
            target: project.target.clone(),
        };
        Ok(Self { nodes: in_order(nodes)?, names: Arc::new(names) })
    }
}

impl<'a> Node<'a> {
    fn new(model: &'a Model, project: &Project) -> Self {
        let mut name = project.target.clone();
        name.parts[2].clone_from(&model.name);
        let materialized = if model.language == Language::Csv { "seed" } else { "view" };
        let config = model.config.clone();
        Self { model, config, materialized, name, refs: BTreeSet::new(), error: None }
    }

    /// What a template of this model sees. Without `names`, it is only being parsed.
    pub fn scope(&self, names: Option<&Arc<Names>>, is_incremental: bool) -> Scope {
        let Self { model, config, name, .. } = self;
        let kind = if model.language == Language::Csv { "seed" } else { "model" };
        let described = Value::from_pairs([
            ("name", Value::from(model.name.as_str())),
            ("resource_type", kind.into()),
            ("original_file_path", model.file.as_str().into()),
            ("database", name.parts[0].as_str().into()),
            ("schema", name.parts[1].as_str().into()),
            ("alias", name.parts[2].as_str().into()),
            ("tags", config.texts("tags").into()),
            ("version", ().into()),
            ("config", config.to_value()),
        ]);
        let (this, names) = (Some(name.clone()), names.cloned());
        Scope { this, model: described, names, is_incremental, custom_name: None }
    }

    fn parse(&mut self, project: &Project, findings: &Findings) -> Result<()> {
        let (Model { file, text, language, .. }, jinja) = (self.model, &project.jinja);
        let start = Place::new(file, 1);
        match language {
            Language::Python => return Err(start.error("Python models are not supported.")),
            Language::Csv => {}
            Language::Sql => {
                let (_, calls) = jinja.render(text, &start, self.scope(None, false))?;
                for (key, value) in calls.configs {
                    self.config.set(&key, value, Place::of_word(file, text, &key));
                }
                self.refs = calls.refs.into_iter().collect();
            }
        }
        if self.config.flag("enabled")? == Some(false) {
            return Ok(());
        }
        if *language == Language::Sql {
            self.materialized =
                self.config.choice("materialized", MATERIALIZATIONS)?.unwrap_or("view");
        }
        self.config.check(self.materialized, findings);

        let mut parts = self.name.parts.clone();
        for (part, key) in parts.iter_mut().zip(["database", "schema", "alias"]) {
            let (scope, place) = (self.scope(None, false), self.config.place(key));
            *part = jinja.generate_name(key, self.config.text(key), scope, place)?;
        }
        self.name.parts = parts;
        let alias = &mut self.name.parts[2];
        if !self.name.quoting[2] && !is_identifier(alias) && self.materialized != "ephemeral" {
            let problem = format!("Snowflake would refuse the name {alias}");
            // A model on its own is named after whatever file it was saved in.
            if !project.is_loose {
                return Err(start.error(format!("{problem}. Rename the file, or set an alias.")));
            }
            *alias = identifier_like(alias);
            findings.add(start.notice(format!("{problem}, so it is built as {alias}.")));
        }
        for (sql, place) in self.config.pre_hooks.iter().chain(&self.config.post_hooks) {
            let (_, calls) = jinja.render(sql, place, self.scope(None, false))?;
            self.refs.extend(calls.refs.into_iter().filter(|name| *name != self.model.name));
        }
        Ok(())
    }
}

/// In the order given, as far as their refs allow.
fn in_order(nodes: Vec<Node>) -> Result<Vec<Node>> {
    let index: BTreeMap<_, _> = nodes.iter().zip(0..).map(|(it, i)| (&it.model.name, i)).collect();
    let inputs = |node: &Node| node.refs.iter().filter_map(|it| index.get(it)).copied().collect();
    let mut waiting_for: Vec<BTreeSet<usize>> = nodes.iter().map(inputs).collect();
    let mut readers = vec![vec![]; nodes.len()];
    for (reader, inputs) in waiting_for.iter().enumerate() {
        inputs.iter().for_each(|&input| readers[input].push(reader));
    }
    let mut ready: BTreeSet<_> = (0..nodes.len()).filter(|&i| waiting_for[i].is_empty()).collect();
    let mut order = vec![];
    while let Some(done) = ready.pop_first() {
        order.push(done);
        for &reader in &readers[done] {
            waiting_for[reader].remove(&done);
            ready.extend(waiting_for[reader].is_empty().then_some(reader));
        }
    }
    if let Some(stuck) = waiting_for.iter().position(|inputs| !inputs.is_empty()) {
        return Err(cycle(&nodes, &waiting_for, stuck));
    }
    let mut nodes: Vec<_> = nodes.into_iter().map(Some).collect();
    Ok(order.into_iter().filter_map(|i| nodes[i].take()).collect())
}

/// Whatever is stuck waits for something that is stuck, so following the waits comes round.
fn cycle(nodes: &[Node], waiting_for: &[BTreeSet<usize>], stuck: usize) -> DbtFinding {
    let next = |i: usize| waiting_for[i].first().copied().unwrap_or(i);
    let start = (0..nodes.len()).fold(stuck, |i, _| next(i));
    let around = std::iter::successors(Some(next(start)), |&i| (i != start).then(|| next(i)));
    let names: Vec<_> = [start].into_iter().chain(around).map(|i| &*nodes[i].model.name).collect();
    let Model { file, text, .. } = nodes[start].model;
    let message = format!("These models refer to each other in a cycle: {}.", names.join(" → "));
    Place::of_word(file, text, names[1]).error(message)
}
