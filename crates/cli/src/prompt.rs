//! The prompt: statements typed one at a time into one account.

use std::io::{self, IsTerminal};

use lagline_account::Engine;
use lagline_syntax::is_complete;
use rustyline::{DefaultEditor, error::ReadlineError};

use crate::{BadUsage, arguments::Format, printer::Printer, stop_writing, tell};

const GREETING: &str = "\
Lagline, in a fresh simulated account. End a statement with a semicolon.
SELECT SYSTEM$WAIT(5, 'MINUTES'); moves the clock. Ctrl-D or exit leaves.";

pub fn converse(mut engine: Engine) -> Result<(), BadUsage> {
    let unreadable = |error| BadUsage(format!("cannot read from the terminal: {error}"));
    let mut editor = DefaultEditor::new().map_err(unreadable)?;
    let is_typed = io::stdin().is_terminal();
    if is_typed {
        tell(GREETING);
    }
    let mut entry = String::new();
    loop {
        let prompt = if entry.is_empty() { "lagline> " } else { "    ...> " };
        match editor.readline(if is_typed { prompt } else { "" }) {
            Ok(line) if entry.is_empty() && is_farewell(&line) => return Ok(()),
            Ok(line) => {
                entry.push_str(&line);
                entry.push('\n');
                let may_be_complete = line.contains(';') || entry.len() == line.len() + 1;
                if may_be_complete && is_complete(&entry) {
                    editor.add_history_entry(entry.trim_end()).map_err(unreadable)?;
                    run(&mut engine, &std::mem::take(&mut entry));
                }
            }
            Err(ReadlineError::Interrupted) => entry.clear(),
            Err(ReadlineError::Eof) => {
                run(&mut engine, &entry);
                return Ok(());
            }
            Err(error) => return Err(unreadable(error)),
        }
    }
}

fn run(engine: &mut Engine, entry: &str) {
    let mut printer = Printer::new(Format::Table, "<prompt>", entry);
    engine.run_each(entry, false, &mut |outcome| {
        printer.print(&outcome).unwrap_or_else(|error| stop_writing(&error, 0));
    });
}

fn is_farewell(line: &str) -> bool {
    let word = line.trim().trim_end_matches(';');
    ["exit", "quit", "!exit", "!quit"].iter().any(|farewell| word.eq_ignore_ascii_case(farewell))
}
