//! The columns drafted for a table that is missing.

use lagline_invent::{Usage, draft_tables};
use lagline_query::Namespace;
use lagline_syntax::parse_query;

use crate::database::shop;

#[test]
fn a_draft_has_the_columns_that_the_query_uses_in_types_that_suit_it() {
    let sql =
        "SELECT r.store_id, UPPER(region), payload:sku, SUM(r.amount * qty), MAX(s.opened), segment
               FROM raw r JOIN stores s ON s.id = r.store_id JOIN customers c ON c.id = r.buyer
               WHERE is_paid AND DATE_TRUNC(month, sold_at) > '2025-01-01' GROUP BY ALL";
    let usage = Usage::Query(parse_query(sql).unwrap(), Namespace::default());
    let columns = draft_tables(&[usage], &[], &shop(10)).remove(0).columns;
    let columns: Vec<_> =
        columns.iter().map(|column| format!("{} {}", column.name, column.ty)).collect();
    assert_eq!(
        columns,
        [
            "STORE_ID NUMBER(38,0)",
            "BUYER NUMBER(18,2)",
            "REGION VARCHAR(16777216)",
            "PAYLOAD VARIANT",
            "AMOUNT NUMBER(18,2)",
            "QTY NUMBER(38,0)",
            "IS_PAID BOOLEAN",
            "SOLD_AT TIMESTAMP_NTZ(9)",
        ],
    );
}
