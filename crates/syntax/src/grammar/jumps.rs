//! Checks that each BREAK, CONTINUE and bare RAISE in a block has somewhere to go.
//!
//! A loop's label comes last, so this follows parsing.

use lagline_diagnostic::{Diagnostic, Result};

use crate::{
    Parsed,
    ast::{Block, Step},
};

pub(super) fn check(block: &Block) -> Result<()> {
    Context::default().block(block)
}

#[derive(Default)]
struct Context<'a> {
    /// The labels of the loops around the step.
    loops: Vec<Option<&'a str>>,
    handlers: usize,
}

impl<'a> Context<'a> {
    fn block(&mut self, block: &'a Block) -> Result<()> {
        self.steps(&block.steps)?;
        self.handlers += 1;
        block.handlers.iter().try_for_each(|handler| self.steps(&handler.steps))?;
        self.handlers -= 1;
        Ok(())
    }

    fn steps(&mut self, steps: &'a [Parsed<Step>]) -> Result<()> {
        steps.iter().try_for_each(|step| self.step(&step.ast).map_err(|error| error.at(step.span)))
    }

    fn step(&mut self, step: &'a Step) -> Result<()> {
        match step {
            Step::Block(block) => self.block(block),
            Step::If { branches, otherwise } => {
                branches.iter().try_for_each(|(_, steps)| self.steps(steps))?;
                self.steps(otherwise)
            }
            Step::Loop { steps, label, .. } => {
                self.loops.push(label.as_ref().map(|label| &*label.text));
                self.steps(steps)?;
                self.loops.pop();
                Ok(())
            }
            Step::Break(_) | Step::Continue(_) if self.loops.is_empty() => {
                Err(Diagnostic::compilation("BREAK and CONTINUE belong inside a loop."))
            }
            Step::Break(Some(label)) | Step::Continue(Some(label))
                if !self.loops.contains(&Some(&label.text)) =>
            {
                let message = format!("No loop around this has the label '{}'.", label.text);
                Err(Diagnostic::compilation(message).at(label.span))
            }
            Step::Raise(None) if self.handlers == 0 => {
                Err(Diagnostic::compilation("Outside a handler, RAISE needs an exception's name."))
            }
            _ => Ok(()),
        }
    }
}
