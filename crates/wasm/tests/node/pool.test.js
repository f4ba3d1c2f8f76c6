/** @file Accounts that share a worker are rebuilt exactly when it is ended. */

import assert from "node:assert/strict";
import { test } from "node:test";

import { Pool } from "../../../../dist/pkg/pool.js";

const run = (script) => ({ run: { script, keep_going: false, max_rows: null, fix: false } });

async function cell(account, sql) {
  const { response } = await account.send(run(sql));
  return response.ran.at(-1).rows[0][0];
}

test("stopping one account's request leaves it, and every other, as it was", async () => {
  const pool = new Pool();
  const [runaway, bystander] = [pool.open(), pool.open()];
  for (const account of [runaway, bystander]) await account.send(run("CREATE TABLE t (n INT)"));
  await bystander.send({ set_variables: { table: "t" } });
  // More than a log holds, so that some come back from the journal.
  for (let n = 1; n <= 250; n++) bystander.send(run(`INSERT INTO t VALUES (${n})`));

  const stopper = new AbortController();
  const control = { signal: stopper.signal, onStart: () => queueMicrotask(() => stopper.abort()) };
  const stopped = runaway.send(run("INSERT INTO t VALUES (1)"), control);
  const waiting = cell(bystander, "SELECT SUM(n) FROM &{table}");

  assert.deepEqual(await stopped, { crashed: "it was stopped" });
  assert.equal(await waiting, "31375");
  assert.equal(await cell(runaway, "SELECT COUNT(*) FROM t"), "0");
});

test("an account that has rested hands out no refresh twice", async () => {
  const account = new Pool().open();
  await account.send({ watch: { on: true } });
  await account.send(
    run(`CREATE TABLE t (n INT);
      CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh AS SELECT n FROM t`),
  );
  const triggers = async () => {
    const { response } = await account.send("take_finished");
    return response.refreshes.map((refresh) => refresh.trigger);
  };
  assert.deepEqual(await triggers(), ["CREATION"]);
  await account.rest();
  await account.send(run("ALTER DYNAMIC TABLE d REFRESH"));
  assert.deepEqual(await triggers(), ["MANUAL"]);
});
