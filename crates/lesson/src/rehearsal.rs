//! Asks a copy of the account whether a step would still come out as its text says.
//!
//! A learner may have done anything to the account. The page rehearses a step before it runs the
//! step's SQL, and starts the step over if that goes wrong.

use lagline_views::Outcome;

use crate::{Goal, Prediction, Sql, Step, script, single_value};

/// A script to peek with, and what it should give.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rehearsal<'a> {
    pub script: String,
    ending: Ending<'a>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Ending<'a> {
    NoError,
    GoalMet,
    Proves(&'a Prediction),
}

impl<'a> Rehearsal<'a> {
    /// Solves the step and asks for its goal. With `has_run`, its Run is left out.
    pub fn of_goal(step: &'a Step, has_run: bool) -> Self {
        match &step.goal {
            Some(goal) => Self::new(step, has_run, Some(&goal.query), Ending::GoalMet),
            None => Self::new(step, has_run, None, Ending::NoError),
        }
    }

    /// That of the goal, then that of the prediction. They are apart because a goal may write.
    pub fn all(step: &'a Step, has_run: bool) -> impl Iterator<Item = Self> {
        let proof = step.prediction.as_ref().and_then(|prediction| {
            let proof = prediction.proof.as_ref()?;
            Some(Self::new(step, has_run, Some(proof), Ending::Proves(prediction)))
        });
        let goal = (step.goal.is_some() || proof.is_none()).then(|| Self::of_goal(step, has_run));
        goal.into_iter().chain(proof)
    }

    fn new(step: &Step, has_run: bool, query: Option<&Sql>, ending: Ending<'a>) -> Self {
        Self { script: script(step.to_solve(has_run).chain(query)), ending }
    }

    /// Reads the outcomes of its script.
    pub fn went_well(&self, outcomes: &[Outcome]) -> bool {
        match self.ending {
            Ending::NoError => outcomes.iter().all(|outcome| outcome.ok),
            Ending::GoalMet => Goal::is_met(outcomes),
            Ending::Proves(prediction) => {
                single_value(outcomes).is_some_and(|value| prediction.is_proved_by(value))
            }
        }
    }
}
