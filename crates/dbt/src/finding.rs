//! Errors and notices, each with a file and a line.

use std::cell::RefCell;

use lagline_views::DbtFinding;

pub type Result<T> = std::result::Result<T, DbtFinding>;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

impl Place {
    pub fn new(file: &str, line: u32) -> Self {
        Self { file: file.into(), line }
    }

    /// The first line of `text` that has `word` as a whole word, or else line 1.
    pub fn of_word(file: &str, text: &str, word: &str) -> Self {
        let has_word = |line: &str| {
            line.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == word)
        };
        Self::new(file, text.lines().position(has_word).map_or(1, |index| index as u32 + 1))
    }

    pub fn error(&self, message: impl Into<String>) -> DbtFinding {
        DbtFinding { is_error: true, ..self.notice(message) }
    }

    pub fn notice(&self, message: impl Into<String>) -> DbtFinding {
        let Self { file, line } = self.clone();
        DbtFinding { is_error: false, file, line, message: message.into() }
    }
}

#[derive(Default)]
pub struct Findings(RefCell<Vec<DbtFinding>>);

impl Findings {
    pub fn add(&self, finding: DbtFinding) {
        self.0.borrow_mut().push(finding);
    }

    /// Errors first, then by place. A folder's config is met once for each model, but told once.
    pub fn into_vec(self) -> Vec<DbtFinding> {
        let mut findings = self.0.into_inner();
        findings
            .sort_by_cached_key(|it| (!it.is_error, it.file.clone(), it.line, it.message.clone()));
        findings.dedup();
        findings
    }
}
