/** @file `whyRow` of the built package. */

import assert from "node:assert/strict";
import { test } from "node:test";

import { Lagline, LaglineError } from "../../../../dist/pkg/lagline.js";

test("whyRow walks back to the source rows, with exact counts under a limit", async (t) => {
  const db = await Lagline.create();
  t.after(() => db.close());
  await db.query(`
    CREATE TABLE orders (day INT, cents INT);
    INSERT INTO orders VALUES (1, 10), (2, 20), (2, 30), (2, -1);
    CREATE DYNAMIC TABLE paid TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh
      AS SELECT * FROM orders WHERE cents > 0;
    CREATE DYNAMIC TABLE revenue TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
      AS SELECT day, SUM(cents) AS cents FROM paid GROUP BY day`);
  const saved = await db.save();

  const { tables } = await db.whyRow("revenue", "day = 2");
  const found = tables.map(({ name, groups }) => [name, ...groups[0].grid.rows.map((r) => r.cells[1])]);
  assert.deepEqual(found, [
    ["revenue", "50"],
    ["paid", "20", "30"],
    ["orders", "20", "30"],
  ]);

  const { grid } = (await db.whyRow("revenue", "day = 2", { limit: 1 })).tables[2].groups[0];
  assert.deepEqual([grid.rows.length, grid.total], [1, 2]);

  await assert.rejects(db.whyRow("revenue", "day = 3"), LaglineError);
  await assert.rejects(db.whyRow("revenue", "day = 2", { limit: -1 }), /limit must be/);
  assert.equal(await db.save(), saved);
});
