//! `lagline export` and `lagline dbt`, run as a user runs them.

use std::{fs, path::PathBuf, process::Command};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// The exit code, standard output and standard error.
fn lagline(arguments: &[&str]) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lagline"));
    let output = command.args(arguments).current_dir(ROOT).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn scratch(name: &str) -> String {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder.to_str().unwrap().into()
}

#[test]
fn the_sample_project_falls_behind_only_where_the_scheduler_is_disabled() {
    let then = format!("{}/then.sql", scratch("sample"));
    let counts =
        "SELECT (SELECT SUM(trips) FROM by_dbt), (SELECT SUM(trips) FROM by_snowflake) > 5";
    fs::write(&then, format!("SELECT SYSTEM$WAIT(10, 'MINUTES'); {counts}")).unwrap();
    let arguments = ["dbt", "examples/dbt", "--setup", "examples/dbt/setup.sql"];
    let (code, out, _) = lagline(&arguments);
    assert!(code == 0 && out.starts_with("-- dbt: create routes\n"), "{out}");
    let (code, out, err) =
        lagline(&[&arguments[..], &["--then", &then, "--format", "csv"]].concat());
    assert_eq!((code, out.lines().last()), (0, Some("2,TRUE")), "{err}");
}

#[test]
fn an_exported_project_runs_and_is_never_written_over() {
    let folder = scratch("exported");
    let export = ["export", "examples/orders.sql", "--as", "dbt", "--out", &folder];
    let (code, _, err) = lagline(&export);
    assert!(code == 0 && err.contains("Rows are not exported"), "{err}");
    let (code, _, err) =
        lagline(&["dbt", &folder, "--setup", &format!("{folder}/setup.sql"), "--run"]);
    assert!(code == 0 && err.contains("create  revenue"), "{err}");
    assert_eq!([lagline(&export).0, lagline(&export[..4]).0], [2, 2]);
    let (code, out, _) = lagline(&export[..2]);
    assert!(code == 0 && out.contains("create dynamic table PLAYGROUND.PUBLIC.REVENUE"), "{out}");
}

#[test]
fn a_model_in_utf_16_is_read_and_its_error_has_a_line() {
    let path = format!("{}/m.sql", scratch("utf-16"));
    let text = "\u{feff}select 'é'\r\nfrom {{ elsewhere() }}";
    fs::write(&path, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    let (code, _, err) = lagline(&["dbt", &path]);
    assert!(
        code == 1 && err.contains("elsewhere is not defined") && err.contains("m.sql:2"),
        "{err}"
    );
}

#[test]
fn only_a_downstream_model_that_no_later_one_reads_is_called_a_dead_end() {
    let folder = scratch("dead-ends");
    for (name, lag, input) in [
        ("early", "downstream", "ref('numbers')"),
        ("late", "1 minute", "ref('early')"),
        ("unread", "downstream", "ref('numbers')"),
    ] {
        let config = format!("config(materialized='dynamic_table', target_lag='{lag}')");
        let model = format!("{{{{ {config} }}}} select n from {{{{ {input} }}}}");
        fs::write(format!("{folder}/{name}.sql"), model).unwrap();
    }
    fs::write(format!("{folder}/numbers.csv"), "n\n1\n").unwrap();
    let (code, _, err) = lagline(&["dbt", &folder, "--run"]);
    assert!(code == 0 && err.contains("unread has a lag of DOWNSTREAM"), "{err}");
    assert!(!err.contains("early has a lag of DOWNSTREAM"), "{err}");
}
