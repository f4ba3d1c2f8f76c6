//! The rules that judge the objects that the scripts leave, since a later statement can clear each.

use lagline_account::dead_end;
use lagline_catalog::{
    Body, Object,
    clock::{self, MINUTE, SECOND},
    spoken,
    task::BY_USER,
    task_graph,
};
use lagline_diagnostic::{Edit, Notice};
use lagline_syntax::{
    Parsed,
    ast::{AlterAction, Key, Property, Statement},
    mentions,
};
use lagline_views::Millis;

use crate::check::{
    changes::property,
    pass::Pass,
    step::{Found, Step},
};

type History<'a> = [(Step<'a>, Parsed<Statement>)];

/// The last statement that gives a property.
fn last_stated<'a, 'h>(history: &'h History<'a>, key: Key) -> Option<(Step<'a>, &'h Property)> {
    history.iter().rev().find_map(|(step, statement)| Some((*step, property(statement, key)?)))
}

fn suspends(statement: &Parsed<Statement>) -> bool {
    matches!(&*statement.ast, Statement::Alter(alter) if matches!(alter.action, AlterAction::Suspend))
}

impl<'a> Pass<'a> {
    /// What the scripts have created or altered, and that still exists.
    fn handiwork(&self) -> impl Iterator<Item = (&Object, &History<'a>)> {
        let history = self.history.iter();
        history.filter_map(|(&id, history)| Some((self.account.catalog().live(id)?, &history[..])))
    }

    pub(super) fn dead_ends(&self) -> Vec<Found<'a>> {
        let objects = self.account.catalog().within(None);
        let bodies = objects.iter().filter_map(|object| match &object.body {
            Body::Procedure(procedure) => Some(procedure.body.text()),
            _ => Some(object.task()?.body.text()),
        });
        let refreshers = bodies.filter(|body| mentions(body).any(|name| name.last() == "REFRESH"));
        let refreshed: Vec<_> = refreshers.flat_map(mentions).collect();
        let judge = |(object, history): (&Object, &History<'a>)| {
            let (step, lag) = last_stated(history, Key::TargetLag)?;
            let notice = dead_end(self.account.catalog(), object.id, lag.span, lag.value_span)?;
            let is_excused = self.unbuilt.contains(&*object.name)
                || self.has_consumer_outside(object)
                || refreshed.iter().any(|name| *name.last() == *object.name);
            (!is_excused).then(|| Found::new(step, notice))
        };
        self.handiwork().filter_map(judge).collect()
    }

    pub(super) fn idle_tasks(&self) -> Vec<Found<'a>> {
        self.handiwork().filter_map(|(object, history)| self.idle_task(object, history)).collect()
    }

    fn idle_task(&self, object: &Object, history: &History<'a>) -> Option<Found<'a>> {
        let task = object.task()?;
        let can_resume = !task.is_root() || task.options.schedule.is_some() || task.is_triggered();
        let stopped_itself = task.suspension.is_some_and(|(_, reason)| reason != BY_USER);
        if task.is_started || stopped_itself || !can_resume || self.unbuilt.contains(&*object.name)
        {
            return None;
        }
        // A graph cannot be changed once its root runs, so the root is resumed last.
        let members = if task.is_root() {
            task_graph::members(self.account.catalog(), object)
        } else {
            vec![object]
        };
        let statements = members.iter().filter_map(|member| self.history.get(&member.id)).flatten();
        let changes = statements.clone().filter(|(_, it)| !suspends(it)).map(|(step, _)| step);
        let place = |step: &Step| (step.script, step.offset);
        // To suspend it and change nothing more is to mean it.
        let suspension = history.iter().rfind(|(_, it)| suspends(it)).map(|(step, _)| place(step));
        let latest = changes.max_by_key(|step| place(step));
        let latest = latest.filter(|step| Some(place(step)) > suspension)?;

        let name = spoken(&object.name);
        let (step, span, message) = match history.first() {
            Some((step, first)) if task.committed.is_none() => {
                let Statement::Create(create) = &*first.ast else { return None };
                (
                    step,
                    create.name.span(),
                    format!("{name} is never resumed, so it never runs on its own."),
                )
            }
            _ => {
                suspension?;
                (
                    latest,
                    latest.first_line(),
                    format!("{name} is suspended for this change, and never resumed."),
                )
            }
        };
        let in_script =
            statements.map(|(other, _)| other).filter(|other| other.script == step.script);
        let last = in_script.max_by_key(|other| other.offset).unwrap_or(step);
        let sql =
            format!("ALTER {} {} RESUME", object.kind(), last.name_for(&self.account, object));
        let Edit { span: end, text } = last.followed_by(&sql);
        let edit = Edit::insert(end.start + last.offset - step.offset, text);
        let notice = Notice::new("task_never_resumed", message).at(span);
        Some(Found::new(*step, notice.fix(format!("Resume {name}"), edit)))
    }

    pub(super) fn wakeful_warehouses(&self) -> Vec<Found<'a>> {
        let judge = |(object, history)| self.wakeful_warehouse(object, history);
        self.handiwork().filter_map(judge).collect()
    }

    /// Only one whose AUTO_SUSPEND the scripts decide: that of any other is not known.
    fn wakeful_warehouse(&self, object: &Object, history: &History<'a>) -> Option<Found<'a>> {
        let (_, seconds) = self.account.compute().sizing(object.id.handle())?;
        let (name, idle) = (spoken(&object.name), Millis::from(seconds) * SECOND);
        let message = if idle == 0 {
            format!("{name} never suspends.")
        } else {
            // Every start bills a minute, so nothing is gained below that.
            let is_awake = |&(period, _): &(Millis, &Object)| idle > MINUTE && period <= idle;
            let (period, visitor) = self.most_frequent_visitor(object).filter(is_awake)?;
            let (who, period, idle) =
                (spoken(&visitor.name), clock::describe(period), clock::describe(idle));
            let work = match visitor.task() {
                Some(_) => format!("{who} runs every {period}"),
                None => format!("{who} refreshes every {period} while its sources change"),
            };
            format!("{name} stays awake: it suspends after {idle} idle, but {work}.")
        };
        let (step, span, edit) = match last_stated(history, Key::AutoSuspend) {
            Some((step, stated)) => (step, stated.span, Edit::replace(stated.value_span, "60")),
            None => {
                let (step, first) = history.first()?;
                let Statement::Create(create) = &*first.ast else { return None };
                (*step, create.name.span(), Edit::insert(first.span.end, " AUTO_SUSPEND = 60"))
            }
        };
        let notice = Notice::new("warehouse_kept_awake", message).at(span);
        Some(Found::new(step, notice.fix("Suspend after 60 seconds", edit)))
    }

    /// The dynamic table or task that comes to a warehouse most often, and how often.
    fn most_frequent_visitor(&self, warehouse: &Object) -> Option<(Millis, &Object)> {
        let (account, graph) = (&self.account, self.account.graph());
        let period = |object: &Object| {
            if let Some(table) = object.dynamic_table() {
                return graph
                    .node(object.id)
                    .filter(|_| table.warehouse == warehouse.name)?
                    .period();
            }
            let task = object.task().filter(|task| task.is_started && task.when.is_none())?;
            let is_here = task.options.warehouse.as_ref() == Some(&warehouse.name);
            let schedule = task.options.schedule.as_ref().filter(|_| is_here)?;
            let next = schedule.next(account.now(), account.now())?;
            Some(schedule.next(account.now(), next)? - next)
        };
        let visitors = account.catalog().within(None).into_iter();
        visitors
            .filter_map(|object| Some((period(object)?, object)))
            .min_by_key(|&(period, _)| period)
    }
}
