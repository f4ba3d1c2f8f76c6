//! The README's example runs, and gives what its comment says.

use lagline_tests::{Simulator, on_large_stack};

#[test]
fn the_readme_script_gives_the_row_that_it_promises() {
    let readme = include_str!("../../../README.md");
    let (_, script) = readme.split_once("```sql").unwrap();
    let (script, _) = script.split_once("```").unwrap();
    let (_, promised) = script.rsplit_once("-- ").unwrap();
    let rows = on_large_stack(|| Simulator::default().run(script));
    let cells: Vec<_> = rows.into_iter().flatten().flatten().collect();
    assert_eq!(cells.join(", "), promised.trim());
}
