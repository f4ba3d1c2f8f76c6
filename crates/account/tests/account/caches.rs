//! Which tables keep their operators' state when there is not room for all of them.

use lagline_account::Account;
use lagline_diagnostic::Limits;

use crate::{USER, account, run};

fn refresh(account: &mut Account, tables: &[usize]) {
    run(account, USER, "INSERT INTO t VALUES (-1)");
    for table in tables {
        run(account, USER, &format!("ALTER DYNAMIC TABLE d{table} REFRESH"));
    }
}

fn with_state(account: &Account) -> Vec<usize> {
    let state = account.state();
    let tables = state.catalog.oldest_first(|object| object.dynamic_table().is_some());
    (0..tables.len()).filter(|&it| state.caches.borrow().has_state_of(tables[it].id)).collect()
}

#[test]
fn those_that_fit_keep_it_until_they_fall_idle() {
    let mut account =
        account("CREATE TABLE t AS SELECT SEQ4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 300))");
    account.set_limits(Limits { memory_bytes: 4 << 20, ..Limits::default() });
    // Each holds a seventh of the limit, so three fit in half of it.
    for table in 0..5 {
        let sql = format!(
            "CREATE DYNAMIC TABLE d{table} TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh
             REFRESH_MODE = INCREMENTAL AS SELECT n, LENGTH(wide) AS length FROM (SELECT n, LPAD(n, 1900, '0') AS wide FROM t)
             QUALIFY ROW_NUMBER() OVER (ORDER BY n DESC) = 1"
        );
        run(&mut account, USER, &sql);
    }
    for _ in 0..3 {
        refresh(&mut account, &[0, 1, 2, 3, 4]);
        assert_eq!(with_state(&account), [0, 1, 2]);
    }
    refresh(&mut account, &[0, 3, 4]);
    assert_eq!(with_state(&account), [0, 3, 4]);
}
