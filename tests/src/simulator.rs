//! An engine with the conveniences that tests want.

use lagline_account::Engine;
use lagline_views::{Cell, Error, Options};

pub type Rows = Vec<Vec<Cell>>;

pub struct Simulator(pub Engine);

impl Default for Simulator {
    fn default() -> Self {
        Self(Engine::new(&Options::default()).expect("the default options are valid"))
    }
}

impl Simulator {
    /// The rows of the script's last statement, or its first error.
    pub fn try_run(&mut self, sql: &str) -> Result<Rows, Box<Error>> {
        let last = self.0.run(sql, false).pop().expect("the script has a statement");
        last.error.map_or(Ok(last.rows.unwrap_or_default()), |error| Err(error.into()))
    }

    #[track_caller]
    pub fn run(&mut self, sql: &str) -> Rows {
        match self.try_run(sql) {
            Ok(rows) => rows,
            Err(error) => panic!("{}\nin: {sql}", error.message),
        }
    }

    #[track_caller]
    pub fn sorted(&mut self, sql: &str) -> Rows {
        let mut rows = self.run(sql);
        rows.sort();
        rows
    }
}
