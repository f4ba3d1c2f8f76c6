//! Which privileges each kind of object has (user-guide/security-access-control-privileges).
//!
//! Some are over things that Lagline lacks. Scripts grant them among the others, and holding one
//! misleads nobody.

use crate::ast::ObjectKind;

/// Only a shared database has it, so ALL leaves it out.
pub(crate) const IMPORTED: &str = "IMPORTED PRIVILEGES";

#[rustfmt::skip]
const ACCOUNT: &[&str] = &[
    "APPLY MASKING POLICY", "APPLY ROW ACCESS POLICY", "APPLY STORAGE LIFECYCLE POLICY", "APPLY TAG",
    "CREATE DATABASE", "CREATE EXTERNAL VOLUME", "CREATE INTEGRATION", "CREATE ROLE", "CREATE SHARE",
    "CREATE USER", "CREATE WAREHOUSE", "EXECUTE ALERT", "EXECUTE MANAGED ALERT",
    "EXECUTE MANAGED TASK", "EXECUTE TASK", "IMPORT SHARE", "MANAGE GRANTS", "MANAGE WAREHOUSES",
    "MONITOR", "MONITOR EXECUTION", "MONITOR USAGE",
];

#[rustfmt::skip]
const SCHEMA: &[&str] = &[
    "CREATE ALERT", "CREATE DYNAMIC TABLE", "CREATE EXTERNAL TABLE", "CREATE FILE FORMAT",
    "CREATE FUNCTION", "CREATE ICEBERG TABLE", "CREATE MASKING POLICY", "CREATE MATERIALIZED VIEW",
    "CREATE PIPE", "CREATE PROCEDURE", "CREATE ROW ACCESS POLICY", "CREATE SEQUENCE", "CREATE STAGE",
    "CREATE STORAGE LIFECYCLE POLICY", "CREATE STREAM", "CREATE TABLE", "CREATE TAG", "CREATE TASK",
    "CREATE VIEW", "MODIFY", "MONITOR", "USAGE",
];

/// `None` is the account.
pub(crate) fn on(kind: Option<ObjectKind>) -> &'static [&'static str] {
    use ObjectKind as K;
    let Some(kind) = kind else { return ACCOUNT };
    match kind {
        K::Database => {
            &["CREATE DATABASE ROLE", "CREATE SCHEMA", IMPORTED, "MODIFY", "MONITOR", "USAGE"]
        }
        K::Schema => SCHEMA,
        K::Table => {
            &["DELETE", "EVOLVE SCHEMA", "INSERT", "REFERENCES", "SELECT", "TRUNCATE", "UPDATE"]
        }
        K::View | K::MaterializedView => &["REFERENCES", "SELECT"],
        K::DynamicTable => &["MONITOR", "OPERATE", "SELECT"],
        K::Warehouse => &["MODIFY", "MONITOR", "OPERATE", "USAGE"],
        K::Stream => &["SELECT"],
        K::Task | K::Alert => &["MONITOR", "OPERATE"],
        K::Stage => &["READ", "USAGE", "WRITE"],
        K::LifecyclePolicy => &["APPLY"],
        K::User => &["IMPERSONATE", "MONITOR"],
        K::Role => &[],
        K::Sequence
        | K::Function
        | K::Procedure
        | K::FileFormat
        | K::Integration
        | K::ExternalVolume => &["USAGE"],
    }
}
