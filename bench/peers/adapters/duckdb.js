/** @file DuckDB-Wasm in its worker: the view is recomputed in full after each change. */

import { AsyncDuckDB, VoidLogger } from "@duckdb/duckdb-wasm";
import { FIRST_SQL, VIEW_SQL, changeSql, loadSql, moveSql, range, readSql } from "../workload.js";

/** @param {number} count */
const series = (count) => `generate_series(1, ${count}) AS s(n)`;
/** @param {import("../workload.js").View} view */
const recompute = (view) => `CREATE OR REPLACE TABLE ${view} AS ${VIEW_SQL[view]};`;

/** @returns {Promise<import("../page.js").Engine>} */
export async function open() {
  const db = new AsyncDuckDB(new VoidLogger(), new Worker("duckdb-browser-eh.worker.js"));
  await db.instantiate(new URL("duckdb-eh.wasm", import.meta.url).href);
  const connection = await db.connect();
  /** @param {string} sql */
  const run = (sql) => connection.query(sql);
  /** @param {string} sql */
  async function select(sql) {
    const table = await run(sql);
    const columns = range(table.numCols, (index) => [...table.getChildAt(index)]);
    return columns[0].map((_, row) => columns.map((column) => String(column[row])));
  }
  await run("SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;");
  return {
    first: () => select(FIRST_SQL),
    load: (rows) => run(loadSql(rows, series)),
    build: (view) => run(recompute(view)),
    // Autocommit measures faster here than one transaction around the four statements.
    apply: (view, change) => run(`${changeSql(change)} ${recompute(view)}`),
    move: (view, ids) => run(`${moveSql(ids)} ${recompute(view)}`),
    read: (view) => select(readSql(view)),
  };
}
