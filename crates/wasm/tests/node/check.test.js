/** @file `check`, on the built package. */

import assert from "node:assert/strict";
import { test } from "node:test";

import { Lagline } from "../../../../dist/pkg/lagline.js";

test("check finds what a script would do to the account, and leaves that as it is", async (t) => {
  const db = await Lagline.create();
  t.after(() => db.close());
  await db.run(`CREATE TABLE orders AS SELECT 1 AS id;
    CREATE DYNAMIC TABLE clean TARGET_LAG = '1 hour' WAREHOUSE = compute_wh AS SELECT id FROM orders`);
  const saved = await db.save();

  const script = "-- 😀\nCREATE OR REPLACE TABLE orders AS SELECT id FROM elsewhere";
  const [finding, ...others] = await db.check(script);
  assert.deepEqual([finding.rule, finding.line, others], ["source_replaced", 2, []]);
  const [{ range, text }] = finding.fixes[0].edits;
  const fixed = script.slice(0, range.start) + text + script.slice(range.end);
  assert.equal(fixed, "-- 😀\nINSERT OVERWRITE INTO orders SELECT id FROM elsewhere");
  assert.deepEqual(await db.check(fixed), []);

  const [missing] = await db.check(fixed, { standalone: true });
  assert.deepEqual([missing.rule, missing.severity], ["statement_fails", "error"]);
  assert.equal(await db.save(), saved);
  await assert.rejects(db.check(7), TypeError);
});
