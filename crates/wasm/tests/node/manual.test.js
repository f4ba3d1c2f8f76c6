/** @file The SQL examples of each page of the manual run in order, and give the results that it shows. */

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";

import { Lagline } from "../../../../dist/pkg/lagline.js";
import { examplesOf } from "../../../../web/manual/examples.js";

const DOCS = new URL("../../../../docs/", import.meta.url);

for (const page of readdirSync(DOCS).filter((name) => name.endsWith(".md"))) {
  const examples = examplesOf(page, readFileSync(new URL(page, DOCS), "utf8"));
  if (examples.length === 0) continue;
  test(`the SQL in ${page} runs`, async (t) => {
    const db = await Lagline.create();
    t.after(() => db.close());
    for (const { sql, fails, result } of examples) {
      const outcomes = await db.run(sql, { keepGoing: true });
      const last = outcomes.at(-1);
      const errors = outcomes.slice(0, fails ? -1 : undefined).flatMap(({ error }) => error?.message ?? []);
      assert.deepEqual(errors, [], sql);
      if (fails) assert.match(last.error?.kind ?? "none", /rejected|not_simulated|limit/, sql);
      if (!result) continue;
      const [headings, ...rows] = result;
      const upper = (name) => name.toUpperCase();
      assert.deepEqual(last.columns.map(({ name }) => upper(name)), headings.map(upper), sql);
      assert.deepEqual(last.rows.map((row) => row.map((cell) => cell ?? "NULL")), rows, sql);
    }
  });
}
