//! Long chains of operators.

use lagline_tests::{Simulator, on_large_stack};

#[test]
fn a_chain_cut_into_stages_computes_what_it_would_whole() {
    let chain = |links: usize| {
        (1..=links)
            .map(|n| format!(" {} x * {n}", if n % 3 == 0 { '-' } else { '+' }))
            .collect::<String>()
    };
    let total =
        |links: i64| (1..=links).map(|n| if n % 3 == 0 { -2 * n } else { 2 * n }).sum::<i64>();
    let (long, short) = (chain(600), chain(40));
    let sql = format!(
        "SELECT 0{long}, (0{short}){short} - (0{short}), SUM(0{short}) FROM (SELECT 2::INT AS x)
         WHERE 0{short} = {} AND x > 0 GROUP BY x",
        total(40),
    );
    let rows = on_large_stack(|| Simulator::default().run(&sql));
    assert_eq!(rows, [[total(600), total(40), total(40)].map(|n| Some(n.to_string()))]);
}
