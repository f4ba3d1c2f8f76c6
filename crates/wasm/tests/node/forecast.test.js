import assert from "node:assert/strict";
import { test } from "node:test";
import { Lagline } from "../../../../dist/pkg/lagline.js";

const PIPELINE = `
  CREATE TABLE orders (day INT, cents INT);
  CREATE DYNAMIC TABLE revenue TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
    AS SELECT day, SUM(cents) AS cents FROM orders GROUP BY day;
  CREATE TASK feed SCHEDULE = '5 minutes' AS INSERT INTO orders VALUES (1, 1);
  ALTER TASK feed RESUME;`;

test("a preview and a tuning answer from a fork, and leave the account as it was", async () => {
  const db = await Lagline.create();
  await db.query(PIPELINE);
  const saved = await db.save();

  const { tables } = await db.preview("CREATE OR REPLACE TABLE orders (day INT, cents INT)");
  assert.deepEqual(
    tables.map(({ name, effect }) => [name, effect]),
    [
      ["orders", "replaced"],
      ["revenue", "reinitializes"],
    ],
  );
  assert.deepEqual((await db.preview(PIPELINE, { changedOnly: true })).statements, []);

  const { trials } = await db.tune({ duration: "3 hours", lags: ["1 hour"], autoSuspends: [60] });
  assert.equal(trials[1].label, "lag 1 hour, suspend after 1 minute");
  assert.ok(trials[1].credits < trials[0].credits && trials[1].mean_lag > trials[0].mean_lag);
  await assert.rejects(db.tune({ sizes: ["huge"] }), { kind: "rejected" });
  await assert.rejects(db.tune({ lags: "1 hour" }), TypeError);
  assert.equal(await db.save(), saved);
});
