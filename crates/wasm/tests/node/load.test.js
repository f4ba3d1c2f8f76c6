/** @file Making tables of data files, through the built package. */

import assert from "node:assert/strict";
import { test } from "node:test";

import { Lagline } from "../../../../dist/pkg/lagline.js";

test("load takes text or bytes, in its turn among the other calls", async (t) => {
  const db = await Lagline.create({ worker: true });
  t.after(() => db.close());
  const padded = Buffer.from("..who;n\r\nZoë;1,5\r\n", "utf16le");
  const [loaded, , { rows }] = await Promise.all([
    db.load("t", padded.subarray(4)),
    db.load("u", '{"zip": 501}\n'.repeat(3000), { type: { zip: "VARCHAR" } }),
    db.query("SELECT who, n, (SELECT MAX(zip) || '!' FROM u) FROM t"),
  ]);
  assert.deepEqual(rows, [["Zoë", "1.5", "501!"]]);
  assert.deepEqual(loaded, {
    columns: [
      { name: "WHO", type: "VARCHAR" },
      { name: "N", type: "NUMBER(38,1)" },
    ],
    rowCount: 1,
    notes: ["N: read numbers such as '1,5' (line 2) as 1.5."],
  });
});

test("load refuses what is open, too large or misspelt", async (t) => {
  const db = await Lagline.create();
  t.after(() => db.close());
  const file = "1,a\n2,b";
  await assert.rejects(db.load("t", file), { kind: "rejected", line: 1, message: /header=no/ });
  await assert.rejects(db.load("t", new Uint8Array(100_000_001)), { kind: "limit" });
  await assert.rejects(db.load("t", file, { headers: false }), /Did you mean header\?/);
  await assert.rejects(db.load("t", 7), TypeError);
  assert.equal((await db.load("t", file, { header: false })).rowCount, 2);
});
