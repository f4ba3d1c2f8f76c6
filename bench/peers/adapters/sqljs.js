/** @file sql.js (SQLite): the view is recomputed in full after each change. */

/** @import { View } from "../workload.js" */
import initSqlJs from "sql.js";
import { FIRST_SQL, NEWEST_FIRST, VIEW_SQL, changeSql, loadSql, moveSql, readSql } from "../workload.js";

/** @param {number} count */
const series = (count) =>
  `(WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < ${count}) SELECT n FROM s)`;

const QUERY = {
  ...VIEW_SQL,
  // SQLite has no QUALIFY.
  latest: `SELECT id, customer_id, amount, status, day
    FROM (SELECT *, ${NEWEST_FIRST} AS position FROM orders) WHERE position = 1`,
};

/** @type {Record<View, string>} */
const COVERING = {
  join_agg: "status, customer_id, day, amount",
  latest: "customer_id, day DESC, id DESC, amount, status",
  per_customer: "customer_id, amount",
  large_orders: "amount, customer_id",
};

/** @param {View} view */
const recompute = (view) => `DROP TABLE IF EXISTS ${view}; CREATE TABLE ${view} AS ${QUERY[view]};`;

/** @returns {Promise<import("../page.js").Engine>} */
export async function open() {
  const db = new (await initSqlJs()).Database();
  /** @param {string} sql */
  const run = (sql) => db.exec(sql).at(-1)?.values;
  run("PRAGMA journal_mode = OFF; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -262144;");
  return {
    first: () => run(FIRST_SQL),
    load: (rows, view) => run(`${loadSql(rows, series)} CREATE INDEX covering ON orders (${COVERING[view]}); ANALYZE;`),
    build: (view) => run(recompute(view)),
    apply: (view, change) => run(`BEGIN; ${changeSql(change)} ${recompute(view)} COMMIT;`),
    move: (view, ids) => run(`BEGIN; ${moveSql(ids)} ${recompute(view)} COMMIT;`),
    read: (view) => run(readSql(view)),
  };
}
