/** @file Asking the built package why a table is stale. */

import assert from "node:assert/strict";
import { test } from "node:test";

import { Lagline, LaglineError } from "../../../../dist/pkg/lagline.js";

test("whyStale names the cause, and its cure runs", async (t) => {
  const db = await Lagline.create();
  t.after(() => db.close());
  await db.query(`
    CREATE TABLE orders (amount INT);
    CREATE DYNAMIC TABLE revenue TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
      AS SELECT SUM(amount) AS total FROM orders;
    ALTER DYNAMIC TABLE revenue SUSPEND;`);
  await db.advance("5 minutes");

  const why = await db.whyStale("revenue");
  assert.deepEqual([why.is_late, why.target, why.causes[0].kind], [true, 60_000, "suspended"]);
  await db.query(why.causes[0].cures[0].sql);
  await db.advance("1 minute");
  assert.deepEqual((await db.whyStale("revenue")).causes, []);

  await assert.rejects(db.whyStale("orders"), LaglineError);
  await assert.rejects(db.whyStale(7), TypeError);
});
