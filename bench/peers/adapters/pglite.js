/** @file PGlite with pg_ivm: triggers maintain the view inside each DML statement. */

import { PGlite } from "@electric-sql/pglite";
import { pg_ivm } from "@electric-sql/pglite-pg_ivm";
import { FIRST_SQL, VIEW_SQL, changeSql, loadSql, moveSql, readSql } from "../workload.js";

/** @param {number} count */
const series = (count) => `generate_series(1, ${count}::bigint) AS s(n)`;

/** @returns {Promise<import("../page.js").Engine>} */
export async function open() {
  const db = await PGlite.create({ extensions: { pg_ivm } });
  /** @param {string} sql */
  const run = async (sql) => (await db.exec(sql, { rowMode: "array" })).at(-1).rows;
  // The data is all in memory.
  await run("CREATE EXTENSION pg_ivm; SET random_page_cost = 1;");
  return {
    first: () => run(FIRST_SQL),
    load: (rows) => run(`${loadSql(rows, series)} ANALYZE customers, orders;`),
    // create_immv also indexes the view, on its GROUP BY columns or its tables' keys.
    build: (view) => run(`SELECT pgivm.create_immv('${view}', $$${VIEW_SQL[view]}$$); ANALYZE ${view};`),
    apply: (_, change) => run(changeSql(change)),
    prepareMoves: () => run("CREATE INDEX ON orders (customer_id); ANALYZE orders;"),
    move: (_, ids) => run(moveSql(ids)),
    read: (view) => run(readSql(view)),
  };
}
