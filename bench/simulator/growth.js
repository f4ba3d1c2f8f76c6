/** @file Everyday work that is easily quadratic. Each is run at its size, and at ten times that. */

/**
 * @typedef {object} Growth
 * @property {number} size
 * @property {string} unit
 * @property {(size: number) => string} setup SQL that is not timed.
 * @property {(size: number) => string} work
 */

const EVERY_MINUTE = "TARGET_LAG = '1 minute' WAREHOUSE = compute_wh REFRESH_MODE = INCREMENTAL";

/** @param {number} rows */
const series = (rows) => `(SELECT SEQ4() AS n FROM TABLE(GENERATOR(ROWCOUNT => ${rows})))`;

/** @param {number} rows */
const twoTables = (rows) => `CREATE TABLE a AS SELECT n AS id, n AS v FROM ${series(rows)}; CREATE TABLE b CLONE a`;

/**
 * A dynamic table over a feed of ten rows a minute.
 * @param {string} query
 * @returns {Growth}
 */
const fed = (query) => ({
  size: 6,
  unit: "hours",
  setup: () => `CREATE TABLE t (id INT AUTOINCREMENT, k INT, at TIMESTAMP_LTZ);
    CREATE DYNAMIC TABLE d ${EVERY_MINUTE} AS ${query};
    CREATE TASK feed SCHEDULE = '1 minute' AS INSERT INTO t (k, at)
      SELECT UNIFORM(1, 3, RANDOM()), CURRENT_TIMESTAMP() FROM ${series(10)};
    ALTER TASK feed RESUME`,
  work: (hours) => `SELECT SYSTEM$WAIT(${hours}, 'HOURS')`,
});

/** @type {Record<string, Growth>} */
export const GROWTH = {
  "The latest row of each key": fed("SELECT * FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY id DESC) = 1"),
  "LAG and a running sum": fed(`SELECT id, LAG(id) OVER (PARTITION BY k ORDER BY id) AS earlier,
    SUM(id) OVER (PARTITION BY k ORDER BY id) AS total FROM t`),
  "A clock filter with DATEDIFF": fed("SELECT * FROM t WHERE DATEDIFF(minute, at, CURRENT_TIMESTAMP()) < 60"),
  "ARRAY_AGG of a busy group": fed("SELECT k, ARRAY_AGG(id) AS ids FROM t GROUP BY k"),
  "FLATTEN beside a field of its parent": {
    size: 10_000,
    unit: "items",
    setup: (items) => `CREATE TABLE j AS SELECT {'id': 1, 'items': ARRAY_AGG({'a': n})} AS doc FROM ${series(items)}`,
    work: () => `CREATE DYNAMIC TABLE d ${EVERY_MINUTE} AS
      SELECT doc:id::INT AS id, f.value:a::INT AS a FROM j, LATERAL FLATTEN(doc:items) f`,
  },
  "A null-safe MERGE written with OR": {
    size: 10_000,
    unit: "rows",
    setup: twoTables,
    work: () => `MERGE INTO a USING b ON a.id = b.id OR (a.id IS NULL AND b.id IS NULL)
      WHEN MATCHED THEN UPDATE SET v = b.v + 1`,
  },
  "`>= ALL (subquery)`": {
    size: 50_000,
    unit: "rows",
    setup: twoTables,
    work: () => "SELECT COUNT(*) FROM a WHERE id >= ALL (SELECT id FROM b)",
  },
  "Creating a chain": {
    size: 90,
    unit: "tables",
    setup: () => "CREATE TABLE d0 AS SELECT 1 AS n",
    work: (length) =>
      Array.from({ length }, (_, n) => `CREATE DYNAMIC TABLE d${n + 1} ${EVERY_MINUTE} AS SELECT n FROM d${n};`).join("\n"),
  },
};
