//! `lagline lesson check`, run as an author runs it.

use std::{fs, process::Command};

const SAMPLE: &str = include_str!("../../lesson/fixtures/lesson-1.md");

#[test]
fn errors_fail_the_check_and_warnings_do_so_when_it_is_strict() {
    let folder = env!("CARGO_TARGET_TMPDIR");
    for (name, text) in [
        ("good.md", SAMPLE.into()),
        ("bold.md", SAMPLE.replace("Empty the", "<b>Empty the")),
        ("wrong.md", SAMPLE.replace("COUNT(*) = 0", "COUNT(*) = 9")),
    ] {
        fs::write(format!("{folder}/{name}"), text).unwrap();
    }
    let check = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lagline"));
        let output =
            command.current_dir(folder).args(["lesson", "check"]).args(arguments).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    };
    let warning = "bold.md:47: warning: HTML is shown as it is written.\n";
    assert_eq!(check(&["bold.md"]), (0, warning.into()));
    assert_eq!(check(&["--strict", "bold.md"]), (1, warning.into()));
    let error =
        "wrong.md:60: error: The goal is not met once the step is solved: its query gives FALSE.\n";
    assert_eq!(check(&["wrong.md", "good.md"]), (1, format!("{error}good.md: ok\n")));
    assert_eq!(check(&["absent.md"]), (2, String::new()));
}
