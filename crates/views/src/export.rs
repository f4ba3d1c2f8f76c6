//! The account written out, for Snowflake or for dbt.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    /// One deployment script.
    Sql,
    /// A dbt project, with scripts for what dbt does not manage.
    Dbt,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Export {
    pub files: Vec<TextFile>,
    /// A sentence for each thing that is not carried over as it is. The files say the same.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TextFile {
    /// Relative, with `/` between its parts.
    pub path: String,
    pub text: String,
}
