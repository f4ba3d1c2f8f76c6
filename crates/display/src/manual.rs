//! The place in the manual that explains an error, a notice or a finding, as an address relative to
//! the manual's folder.
//!
//! docs/errors.md has a row for each error code and each notice, and docs/check.md a heading for
//! each rule. So there is no table of them here: the code or the name is the anchor.

use lagline_views::{Error, ErrorKind, Finding, Notice, Severity};

pub const DBT: &str = "dbt.html";

const NOT_SIMULATED: &str = "errors.html#not-simulated";
const INSUFFICIENT_PRIVILEGE: &str = "42501";

pub fn of_error(error: &Error) -> String {
    let general = match error.kind {
        ErrorKind::NotSimulated => return NOT_SIMULATED.into(),
        ErrorKind::Limit => "errors.html#past-a-limit",
        ErrorKind::Internal => "errors.html#internal-error",
        ErrorKind::Rejected if error.sqlstate == INSUFFICIENT_PRIVILEGE => {
            "errors.html#missing-privilege"
        }
        ErrorKind::Rejected => "errors.html#rejected",
    };
    of_code(error.code.as_deref()).unwrap_or_else(|| general.into())
}

pub fn of_notice(notice: &Notice) -> String {
    format!("errors.html#{}", notice.rule)
}

pub fn of_finding(finding: &Finding) -> String {
    // That rule says only that the statement would fail. The error's own place says why.
    let error = match finding.severity {
        Severity::NotSimulated => Some(NOT_SIMULATED.into()),
        _ if finding.rule == "statement_fails" => of_code(finding.code.as_deref()),
        _ => None,
    };
    error.unwrap_or_else(|| format!("check.html#{}", finding.rule))
}

/// Snowflake's codes are digits. An exception that a script declares has a negative one of its own.
fn of_code(code: Option<&str>) -> Option<String> {
    code.filter(|code| !code.starts_with('-')).map(|code| format!("errors.html#{code}"))
}

#[cfg(test)]
mod tests {
    use lagline_views::{Error, ErrorKind, Finding, Severity};

    use super::{of_error, of_finding};

    #[test]
    fn an_error_leads_to_its_code_or_else_to_its_kind() {
        for (kind, code, sqlstate, anchor) in [
            (ErrorKind::Rejected, Some("002003"), "42S02", "002003"),
            (ErrorKind::Rejected, None, "42501", "missing-privilege"),
            (ErrorKind::Rejected, Some("-20001"), "P0001", "rejected"),
            (ErrorKind::NotSimulated, None, "0A000", "not-simulated"),
            (ErrorKind::Limit, None, "54000", "past-a-limit"),
            (ErrorKind::Internal, None, "XX000", "internal-error"),
        ] {
            let error = Error {
                kind,
                code: code.map(String::from),
                sqlstate: sqlstate.into(),
                missing: None,
                can_sample: false,
                message: String::new(),
                help: None,
                position: Default::default(),
                fixes: vec![],
            };
            assert_eq!(of_error(&error), format!("errors.html#{anchor}"));
        }
    }

    #[test]
    fn a_finding_leads_to_its_rule_unless_an_error_says_more() {
        for (rule, severity, code, place) in [
            ("input_removed", Severity::Notice, None, "check.html#input_removed"),
            ("statement_fails", Severity::Error, None, "check.html#statement_fails"),
            ("statement_fails", Severity::Error, Some("001003"), "errors.html#001003"),
            ("statement_fails", Severity::NotSimulated, None, "errors.html#not-simulated"),
        ] {
            let finding = Finding {
                rule: rule.into(),
                code: code.map(String::from),
                severity,
                message: String::new(),
                help: None,
                position: Default::default(),
                statement: Default::default(),
                fixes: vec![],
            };
            assert_eq!(of_finding(&finding), place);
        }
    }
}
