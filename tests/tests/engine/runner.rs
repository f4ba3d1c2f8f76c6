//! The scenario runner fails what it should, so that a passing scenario means something.

use lagline_tests::{on_large_stack, run_scenario};

fn passes(text: &str) -> bool {
    on_large_stack(|| run_scenario("inline.slt", text).is_ok())
}

#[test]
fn a_query_must_match_in_cells_and_in_width() {
    assert!(passes("query TTT\nSELECT NULL, '', 'a  b'\n----\nNULL (empty) a b\n"));
    assert!(!passes("query I\nSELECT 1\n----\n2\n"));
    assert!(!passes("query II\nSELECT '1 2'\n----\n1 2\n"));
}

#[test]
fn order_matters_unless_rows_are_sorted() {
    let query = "SELECT column1 FROM VALUES (9), (10) ORDER BY 1\n----\n";
    assert!(!passes(&format!("query I\n{query}10\n9\n")));
    assert!(passes(&format!("query I rowsort\n{query}10\n9\n")));
    assert!(passes(&format!("query I rowsort\n{query}9\n10\n")));
}

#[test]
fn an_expected_error_must_be_a_rejection_with_that_message() {
    assert!(passes("statement error does not exist\nSELECT * FROM nowhere\n"));
    assert!(!passes("statement error out of cheese\nSELECT * FROM nowhere\n"));
    assert!(!passes("statement error .\nSELECT 1\n"));
    let past_a_limit = format!("{}1{}", "(".repeat(500), ")".repeat(500));
    assert!(!passes(&format!("statement error .\nSELECT {past_a_limit}\n")));
}

#[test]
fn each_scenario_has_a_fresh_account() {
    on_large_stack(|| {
        for _ in 0..2 {
            assert_eq!(
                run_scenario("inline.slt", "statement ok\nCREATE TABLE t (a INT)\n"),
                Ok(())
            );
        }
    });
}
