//! Asks for the values of a script's template variables, and writes them into it before it runs.

use std::rc::Rc;

use lagline_display::text;
use lagline_views::{Edit, Fix, Range};

use super::{CommandResult, Failure, Session};
use crate::engine::calls;
use crate::state::{Action, Template, Tool};

impl Session {
    /// Calls the run off if `range` has variables, and opens the form that goes on with it.
    pub(super) async fn ask_for_variables(&self, script: &Rc<str>, range: Range) -> CommandResult {
        // A widget has no dialogs, and the statement's error names the variable.
        if self.is_embedded() {
            return Ok(());
        }
        let variables =
            self.engine().ask(calls::variables(text::slice(script, range).into())).await?;
        if variables.is_empty() {
            return Ok(());
        }
        let template = Template { script: script.clone(), range, variables };
        self.dispatch(Action::OpenTool(Tool::Variables(template.into())));
        Err(Failure::Cancelled)
    }

    /// Puts a value in place of each variable, as one step of undo, and runs the result.
    pub fn fill_in_and_run(&self, template: &Template, values: &[String]) {
        let Template { script, range, variables } = template;
        let edits = variables.iter().zip(values).flat_map(|(variable, value)| {
            variable.places.iter().map(move |place| {
                let range =
                    Range { start: range.start + place.start, end: range.start + place.end };
                // What is in a string may be meant as text.
                let text = if value.is_empty() {
                    text::slice(script, range).into()
                } else {
                    value.clone()
                };
                Edit { range, text }
            })
        });
        let fix = Fix { title: "Fill in".into(), edits: edits.collect(), sets_up: false };
        let editor = self.editor();
        editor.track(script);
        if !editor.apply_fix(&fix, *range) {
            return self.trouble("The script has changed. Run it again.".into());
        }
        let filled = editor.selection();
        editor.track(&editor.text());
        editor.reveal(Range { end: filled.start, ..filled });
        self.run_part(filled);
    }
}
