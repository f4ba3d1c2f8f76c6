//! A table's rows in pages and as CSV, and the SQL that edits and feeds them.

use lagline_views::{
    CsvSource, FeedChanges, Mark, Request, Response, Rewrite, RowWrite, RowsRequest, Sort,
    TableRows, WriteRequest, WrittenSql,
};

use crate::{Lab, ask};

const EVERY_TYPE: &str = r#"
    CREATE TABLE "odd ""name""" (
      "select" TEXT, n NUMBER(10,2), f FLOAT, b BOOLEAN, x BINARY, d DATE, t TIME,
      ntz TIMESTAMP_NTZ, ltz TIMESTAMP_LTZ, tz TIMESTAMP_TZ, v VARIANT, o OBJECT, a ARRAY);
    ALTER SESSION SET TIMEZONE = 'Asia/Kolkata';
    INSERT INTO "odd ""name""" SELECT 'it''s \\ \r\n\0 $$ -- ;', -1.5, 0.1::FLOAT + 0.2, TRUE, X'00FF',
      '2024-02-29', '01:02:03.000000004', '2024-01-01 00:00:00.123456789',
      '2024-01-01 00:00:00.000001', '2024-01-01 10:00:00.5 -0330', TO_VARIANT('2024-01-01'::DATE),
      {'k': 'o''k\n'}, [1, 2.5];
    INSERT INTO "odd ""name""" (f) VALUES ('NaN'), (1e300), (NULL)"#;
const ODD: &str = r#""odd ""name""""#;

impl Lab {
    fn first_page(&mut self, table: &str) -> RowsRequest {
        RowsRequest { table_id: self.node(table).id, limit: 100, ..RowsRequest::default() }
    }

    fn page(&mut self, table: &str) -> TableRows {
        let request = self.first_page(table);
        ask!(self, Request::Rows(request) => Rows)
    }

    fn written(&mut self, table: &str, write: RowWrite) -> Result<WrittenSql, String> {
        let table_id = self.node(table).id;
        match self.0.handle(Request::WriteSql(WriteRequest { table_id, write })) {
            Response::Sql(written) => Ok(written),
            Response::Failed(error) => Err(error.message),
            other => panic!("unexpected {other:?}"),
        }
    }

    /// Each row as `Added 1,a`.
    fn marked(&mut self, request: RowsRequest) -> Vec<String> {
        let rows = ask!(self, Request::Rows(request) => Rows).grid.rows.into_iter();
        let text = |cells: Vec<_>| Vec::from_iter(cells.into_iter().flatten()).join(",");
        rows.map(|row| format!("{:?} {}", row.mark, text(row.cells))).collect()
    }

    #[track_caller]
    fn write(&mut self, table: &str, write: RowWrite) -> String {
        let WrittenSql { sql, twins } = self.written(table, write).unwrap();
        assert_eq!(twins, None);
        assert_eq!(self.run(&sql).notices, [], "{sql}");
        sql
    }

    fn csv(&mut self, source: &CsvSource) -> String {
        let (mut text, mut next) = (String::new(), Some(0));
        while let Some(offset) = next {
            let part = ask!(self, Request::Csv { source: source.clone(), offset } => Csv);
            text += &part.text;
            next = part.next;
        }
        text
    }
}

fn update(row: u64, column: u32, text: &str) -> RowWrite {
    RowWrite::Update { row, column, cell: Some(text.into()) }
}

#[test]
fn any_page_is_a_slice_of_the_whole_with_removed_rows_in_place() {
    let mut lab = Lab::with(
        "CREATE TABLE t AS SELECT SEQ4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 5000));
         DELETE FROM t WHERE n < 3 OR n BETWEEN 1000 AND 2100 OR n % 7 = 0 OR n > 4990",
    );
    let first = lab.first_page("t");
    for offset in [0, 2, 999, 1023, 1024, 2048, 2101, 4096, 4995, 5000, 9999] {
        let request = RowsRequest { offset, limit: 3, ..first.clone() };
        let rows = ask!(lab, Request::Rows(request) => Rows);
        assert_eq!(rows.ids, (offset..5000.min(offset + 3)).collect::<Vec<_>>());
        assert_eq!(rows.grid.total, 5000);
    }
}

#[test]
fn rows_sort_by_value_and_download_in_that_order() {
    let mut lab = Lab::with(
        "CREATE TABLE t (n INT, note TEXT);
         INSERT INTO t VALUES (9, '=A1'), (NULL, ''), (10, NULL), (-2, 'a,b'), (5, 'gone');
         DELETE FROM t WHERE n = 5",
    );
    let sorted = |descending| Some(Sort { column: 0, descending });
    let request = RowsRequest { sort: sorted(false), ..lab.first_page("t") };
    let rows = ask!(lab, Request::Rows(request.clone()) => Rows);
    assert_eq!((rows.ids, rows.row_count), (vec![3, 4, 0, 2, 1], 4));
    assert_eq!(rows.grid.rows[1].mark, Mark::Removed);

    let down = RowsRequest { sort: sorted(true), limit: 1, ..request.clone() };
    assert_eq!(lab.csv(&CsvSource::Table(down)), "N,NOTE\n,\"\"\n10,\n9,'=A1\n-2,\"a,b\"\n");
    let changes = RowsRequest { changes_only: true, ..request.clone() };
    assert_eq!(lab.csv(&CsvSource::Table(changes)), "CHANGE,N,NOTE\nremoved,5,gone\n");
    let earlier = RowsRequest { version: Some(rows.version.number - 1), ..request };
    assert!(lab.csv(&CsvSource::Table(earlier)).contains("\n5,gone\n"));
}

#[test]
fn a_result_that_was_cut_downloads_whole_days_later_and_changes_nothing() {
    let mut lab = Lab::with("SELECT 1");
    let script = "SELECT SEQ4() AS n, REPEAT('x', 2000) FROM TABLE(GENERATOR(ROWCOUNT => 3000));
                  SELECT SYSTEM$WAIT(2, 'DAYS')";
    let run = serde_json::json!({"run": {"script": script, "keep_going": false, "max_rows": 2}});
    let outcomes = ask!(lab, serde_json::from_value(run).unwrap() => Ran);
    assert_eq!(outcomes[1].query_id, None);
    let saved = lab.save();
    let csv = lab.csv(&CsvSource::Result { query_id: outcomes[0].query_id.clone().unwrap() });
    let numbers = csv.lines().skip(1).map(|line| line.split(',').next().unwrap().parse().ok());
    assert!(numbers.eq((0..3000).map(Some)));
    assert_eq!(lab.save(), saved);
}

#[test]
fn a_row_is_found_by_its_values_whatever_their_types() {
    let mut lab = Lab::with(EVERY_TYPE);
    for row in [2, 1, 0, 3] {
        lab.write(ODD, update(row, 1, "7"));
        assert_eq!(lab.node(ODD).added, 1);
    }
    for row in 0..4 {
        lab.write(ODD, RowWrite::Delete { row });
        assert_eq!(lab.node(ODD).rows, 3 - row);
    }
}

#[test]
fn what_is_typed_arrives_as_it_was_typed() {
    let mut lab = Lab::with(EVERY_TYPE);
    let mut cells = lab.page(ODD).grid.rows.remove(0).cells;
    cells[0] = Some("'); DROP TABLE t; -- \\' \u{2028}“é”\n".into());
    lab.write(ODD, RowWrite::Insert(cells.clone()));
    assert_eq!(lab.page(ODD).grid.rows[4].cells, cells);
    for (column, cell) in (0..).zip(&cells) {
        lab.write(ODD, RowWrite::Update { row: 3, column, cell: cell.clone() });
    }
    assert_eq!(lab.page(ODD).grid.rows[3].cells, cells);
    let error = lab.written(ODD, update(0, 1, "1 OR 1=1")).unwrap_err();
    assert!(error.starts_with("n is NUMBER(10,2). Numeric value"), "{error}");
}

#[test]
fn a_key_names_a_row_only_while_it_is_unique() {
    let mut lab = Lab::with(
        "CREATE TABLE t (note TEXT NOT NULL, k INT PRIMARY KEY, at INT DEFAULT 4);
         INSERT INTO t VALUES ('a', 1, 0), ('b', 2, 0), ('c', 2, NULL)",
    );
    assert_eq!(lab.write("t", update(0, 0, "z")), "UPDATE t SET note = 'z'\n  WHERE k = 1;");
    assert_eq!(
        lab.write("t", RowWrite::Delete { row: 2 }),
        "DELETE FROM t\n  WHERE note = 'c' AND k = 2 AND at IS NULL;"
    );
    let insert =
        |note: Option<&str>| RowWrite::Insert(vec![note.map(Into::into), Some("9".into()), None]);
    assert_eq!(lab.written("t", insert(None)).unwrap_err(), "note needs a value: it is NOT NULL.");
    let sql = lab.written("t", insert(Some("d"))).unwrap().sql;
    assert_eq!(sql, "INSERT INTO t (note, k)\n  VALUES ('d', 9);");
}

#[test]
fn one_of_several_equal_rows_changes_only_when_that_is_chosen() {
    let mut lab = Lab::with("CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (1), (1), (2)");
    let listed = "SELECT LISTAGG(n) WITHIN GROUP (ORDER BY n) FROM t";
    let twins = lab.written("t", update(1, 0, "5")).unwrap().twins.unwrap();
    assert_eq!(twins.count, 3);
    lab.run(&twins.only_one.unwrap());
    assert_eq!(lab.value(listed), "1125");
    let row = *lab.page("t").ids.last().unwrap();
    let twins = lab.written("t", RowWrite::Delete { row }).unwrap().twins.unwrap();
    lab.run(&twins.only_one.unwrap());
    assert_eq!(lab.value(listed), "125");
}

fn feed(rows: u32, seconds: u32) -> RowWrite {
    RowWrite::Feed { rows, seconds, changes: FeedChanges::default() }
}

#[test]
fn a_feed_keeps_keys_unique_and_values_like_those_held() {
    let mut lab = Lab::with(
        "CREATE TABLE shops (id INT PRIMARY KEY); INSERT INTO shops VALUES (10), (90);
         CREATE TABLE sales (sale_id INT, code TEXT UNIQUE, shop INT REFERENCES shops, item TEXT,
           price NUMBER(6,2), n INT AUTOINCREMENT, gone DATE, at TIMESTAMP_NTZ UNIQUE);
         INSERT INTO sales (sale_id, code, shop, item, price)
           VALUES (1, 'S-009', 10, 'o''clock', 1.5), (2, 'S-010', 10, 'fig', 4);
         CREATE TASK feed_sales SCHEDULE = '1 MINUTE' AS SELECT 1; CREATE SCHEMA elsewhere",
    );
    lab.write("sales", feed(1, 600));
    let sql = lab.write("sales", feed(5, 10));
    assert!(sql.ends_with("public.feed_sales_ RESUME;"), "{sql}");
    lab.run("USE SCHEMA public; SELECT SYSTEM$WAIT(65)");
    let facts = "SELECT CONCAT_WS(' ', COUNT(*), COUNT(DISTINCT sale_id), COUNT(DISTINCT n),
                   COUNT(DISTINCT code), MAX(code), COUNT(DISTINCT at), COUNT(gone),
                   LISTAGG(DISTINCT shop) WITHIN GROUP (ORDER BY shop), COUNT(DISTINCT item),
                   MIN(price), MAX(price)) FROM sales";
    assert_eq!(lab.value(facts), "32 32 32 32 S-040 30 0 1090 2 1.50 4.00");
}

#[test]
fn every_type_can_be_fed_with_or_without_rows_to_go_by() {
    let mut lab = Lab::with(EVERY_TYPE);
    lab.run(&format!(
        "CREATE TABLE empty LIKE {ODD};
         CREATE TABLE tight (a CHAR(1), b NUMBER(1), c NUMBER(2,2), d DATE UNIQUE, e CHAR(3) UNIQUE,
           f TEXT UNIQUE, g TIME UNIQUE, h BINARY UNIQUE, i VARIANT UNIQUE)"
    ));
    for table in [ODD, "empty", "tight"] {
        lab.write(table, feed(20, 60));
    }
    lab.run("SELECT SYSTEM$WAIT(150)");
    let history = "SELECT COALESCE(MAX(error_message), '')
                   FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY())";
    assert_eq!(lab.value(history), "");
    assert_eq!([ODD, "empty", "tight"].map(|table| lab.node(table).rows), [44, 40, 40]);
}

#[test]
fn an_earlier_version_keeps_the_values_of_a_column_that_has_since_changed_its_type() {
    let mut lab = Lab::with(
        "CREATE TABLE t AS SELECT 30 AS n;
         CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' WAREHOUSE = compute_wh AS SELECT n FROM t;
         SET earlier = CURRENT_TIMESTAMP();
         CREATE OR REPLACE TABLE t AS SELECT 'thirty' AS n;
         ALTER DYNAMIC TABLE d REFRESH",
    );
    let table_id = lab.node("d").id;
    let mut shown = |version| {
        let request = RowsRequest { table_id, version, limit: 9, ..RowsRequest::default() };
        let rows = ask!(lab, Request::Rows(request) => Rows).grid.rows;
        rows.into_iter().map(|row| (row.before, row.cells[0].clone().unwrap())).collect::<Vec<_>>()
    };
    assert_eq!(shown(Some(1)), [(None, "30".into())]);
    assert_eq!(shown(None), [(None, "thirty".into())]);
    assert_eq!(lab.error("SELECT * FROM d AT (TIMESTAMP => $earlier)").code.unwrap(), "000707");
}

#[test]
fn a_rewritten_table_marks_only_what_differs_copy_for_copy() {
    let mut lab = Lab::with(
        "CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (1), (1), (2), (3), (NULL);
         CREATE DYNAMIC TABLE whole TARGET_LAG = '1 hour' WAREHOUSE = compute_wh
           REFRESH_MODE = FULL AS SELECT n FROM t;
         CREATE TABLE refilled CLONE t;
         INSERT OVERWRITE INTO t VALUES (1), (1), (2), (2), (NULL), (4);
         ALTER DYNAMIC TABLE whole REFRESH;
         BEGIN; DELETE FROM refilled; INSERT INTO refilled SELECT n FROM t; COMMIT",
    );
    let expected =
        ["Same 1", "Same 1", "Same 2", "Added 2", "Same ", "Added 4", "Removed 1", "Removed 3"];
    for table in ["t", "whole", "refilled"] {
        let first = lab.first_page(table);
        for offset in 0..=expected.len() {
            let request = RowsRequest { offset: offset as u64, ..first.clone() };
            assert_eq!(lab.marked(request), expected[offset..], "{table}");
        }
        let changes = lab.marked(RowsRequest { changes_only: true, ..first });
        assert_eq!(changes, ["Added 2", "Added 4", "Removed 1", "Removed 3"]);
        let rewrite = Rewrite { deleted: 6, inserted: 6, added: 2, changed: 0, removed: 2 };
        assert_eq!(lab.page(table).rewrite, Some(rewrite));
    }
}

#[test]
fn a_rewritten_row_with_the_key_of_an_old_one_is_changed() {
    let mut lab = Lab::with(
        "CREATE TABLE t (day INT, n INT); INSERT INTO t VALUES (1, 10), (2, 20), (3, 30);
         CREATE DYNAMIC TABLE whole TARGET_LAG = '1 hour' WAREHOUSE = compute_wh
           REFRESH_MODE = FULL AS SELECT day, SUM(n) AS n FROM t GROUP BY day;
         CREATE DYNAMIC TABLE rebuilt TARGET_LAG = '1 hour' WAREHOUSE = compute_wh
           AS SELECT day, SUM(n) AS n FROM t GROUP BY day;
         CREATE OR REPLACE TABLE t (day INT, n INT); INSERT INTO t VALUES (1, 10), (2, 25);
         ALTER DYNAMIC TABLE whole REFRESH; ALTER DYNAMIC TABLE rebuilt REFRESH",
    );
    for table in ["whole", "rebuilt"] {
        let request = RowsRequest { changes_only: true, ..lab.first_page(table) };
        assert_eq!(lab.marked(request), ["Changed 2,25", "Removed 3,30"], "{table}");
    }
    lab.run("DELETE FROM t WHERE day = 1; ALTER DYNAMIC TABLE rebuilt REFRESH");
    assert_eq!(lab.page("rebuilt").rewrite, None);
}

#[test]
fn rewritten_rows_are_not_matched_by_a_key_that_they_lack() {
    let mut lab = Lab::with(
        "CREATE TABLE t (k INT UNIQUE, n INT); INSERT INTO t VALUES (NULL, 1);
         INSERT OVERWRITE INTO t VALUES (NULL, 2)",
    );
    let rewrite = Rewrite { deleted: 1, inserted: 1, added: 1, changed: 0, removed: 1 };
    assert_eq!(lab.page("t").rewrite, Some(rewrite));
}
