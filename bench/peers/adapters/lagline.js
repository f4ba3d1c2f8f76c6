/** @file Lagline: the view is a dynamic table, refreshed incrementally after each change. */

import { Lagline } from "lagline";
import { FIRST_SQL, VIEW_SQL, changeSql, loadSql, moveSql } from "../workload.js";

/** @param {number} count */
const series = (count) => `(SELECT SEQ4() + 1 AS n FROM TABLE(GENERATOR(ROWCOUNT => ${count})))`;
/** @param {string} view */
const refresh = (view) => `ALTER DYNAMIC TABLE ${view} REFRESH;`;

/**
 * Exporting changes nothing, and has to wait for the rest of the engine.
 * @param {Lagline} db
 */
export const finishLoading = (db) => db.export();

/** @returns {Promise<import("../page.js").Engine>} */
export const open = async () => adapt(await Lagline.create());

/**
 * @param {Lagline} db
 * @returns {import("../page.js").Engine}
 */
export function adapt(db) {
  /** @param {string} sql */
  const run = async (sql) => (await db.query(sql)).rows;
  return {
    first: () => run(FIRST_SQL),
    finishLoading: () => finishLoading(db),
    load: (rows) => run(loadSql(rows, series)),
    // The refresh keeps a deferred first population out of the first round.
    build: (view) =>
      run(`CREATE DYNAMIC TABLE ${view} TARGET_LAG = DOWNSTREAM WAREHOUSE = COMPUTE_WH
        REFRESH_MODE = INCREMENTAL AS ${VIEW_SQL[view]}; ${refresh(view)}`),
    apply: (view, change) => run(`${changeSql(change)} ${refresh(view)}`),
    move: (view, ids) => run(`${moveSql(ids)} ${refresh(view)}`),
    read: (view) => run(`SELECT * FROM ${view}`),
  };
}
