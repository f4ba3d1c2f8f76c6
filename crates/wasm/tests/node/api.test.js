/** @file Every method of the built package, in the calling thread and in a worker. */

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { Lagline, LaglineError } from "../../../../dist/pkg/lagline.js";

const PIPELINE = `
  CREATE TABLE orders (amount NUMBER(10,2));
  INSERT INTO orders VALUES (1.50);
  CREATE DYNAMIC TABLE revenue TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
    REFRESH_MODE = INCREMENTAL AS SELECT SUM(amount) AS total FROM orders;`;

for (const worker of [false, true]) {
  describe(worker ? "in a worker" : "in the calling thread", () => {
    async function create(t, options) {
      const db = await Lagline.create({ worker, ...options });
      t.after(() => db.close());
      return db;
    }

    test("template variables are filled in, and errors point into the template", async (t) => {
      const db = await create(t, { variables: { ENV: "development", n: 7 } });
      assert.deepEqual((await db.query("SELECT '&{env}', {{ n }} * 6")).rows, [["development", "42"]]);
      const script = "SELECT '${env}', nothing";
      const [{ error }] = await db.run(script);
      assert.equal(script.slice(error.range.start, error.range.end), "nothing");
      await assert.rejects(db.query("SELECT <% other %>"), /'other' has no value/);

      const again = await Lagline.open(await db.save(), { worker, variables: { n: 8 } });
      t.after(() => again.close());
      assert.deepEqual((await again.query("SELECT &n")).rows, [["8"]]);
      for (const variables of [null, ["a"], new Map(), { a: {} }]) {
        await assert.rejects(Lagline.create({ variables }), TypeError);
      }
    });

    test("query gives the last result as text", async (t) => {
      const db = await create(t);
      const big = "9".repeat(38);
      const result = await db.query(`SELECT 1; SELECT ${big}::INT AS n, '' AS s, NULL::DATE AS d`);
      assert.deepEqual(result.columns[0], { name: "N", type: "NUMBER(38,0)" });
      assert.deepEqual(result.rows, [[big, "", null]]);
      assert.deepEqual(await db.query("-- nothing"), { columns: [], rows: [], notices: [] });
    });

    test("query throws the error, with its place in UTF-16", async (t) => {
      const db = await create(t);
      const sql = "SELECT '🙂'\nFROM nowhere";
      const error = await db.query(sql).catch((error) => error);
      assert.ok(error instanceof LaglineError);
      assert.deepEqual([error.kind, error.code, error.line, error.column], ["rejected", "002003", 2, 6]);
      assert.equal(sql.slice(error.range.start, error.range.end), "nowhere");
    });

    test("run stops after the first failure unless told to keep going", async (t) => {
      const db = await create(t);
      const script = "SELECT 1; SELEC 2; SELECT 3";
      const results = await db.run(script);
      assert.deepEqual(results.map((result) => result.ok), [true, false]);
      assert.deepEqual(results, JSON.parse(JSON.stringify(results)), "results are plain data");
      assert.deepEqual((await db.run(script, { keepGoing: true }))[2].rows, [["3"]]);
    });

    test("calls run in the order in which they are made", async (t) => {
      const db = await create(t);
      const sql = ["CREATE TABLE t (n INT)", "INSERT INTO t VALUES (7)", "SELECT n FROM t"];
      assert.deepEqual((await Promise.all(sql.map((each) => db.query(each))))[2].rows, [["7"]]);
    });

    test("advance moves the clock from the start, and refuses nonsense", async (t) => {
      for (const start of ["2030-02-03 04:05:00", new Date("2030-02-03T04:05:00Z")]) {
        const db = await create(t, { start });
        await assert.rejects(db.advance("a while"), LaglineError);
        assert.deepEqual(await db.advance("5 minutes"), new Date("2030-02-03T04:10:00Z"));
      }
    });

    test("on reports refreshes until it is turned off", async (t) => {
      const db = await create(t);
      await db.run(`${PIPELINE} INSERT INTO orders VALUES (2);`);
      const [first, second] = [[], []];
      const off = db.on("refresh", (refresh) => first.push(refresh));
      db.on("refresh", (refresh) => second.push(refresh));
      await db.advance("5 minutes");
      const work = first.filter((refresh) => refresh.action !== "NO_DATA");
      assert.deepEqual(work.map((r) => [r.table, r.action, r.state]), [["REVENUE", "INCREMENTAL", "SUCCEEDED"]]);
      assert.deepEqual((await db.query("SELECT total FROM revenue")).rows, [["3.50"]]);

      off();
      const heard = first.length;
      await db.run("SELECT SYSTEM$WAIT(5, 'MINUTES')");
      assert.equal(first.length, heard);
      assert.ok(second.length > heard);
    });

    test("open restores what save gave, clock and seed included", async (t) => {
      const db = await create(t, { seed: 5 });
      await db.run(`${PIPELINE} INSERT INTO orders VALUES (2);`);
      await db.advance("3 minutes");
      const copy = await Lagline.open(await db.save(), { worker });
      t.after(() => copy.close());
      assert.deepEqual(copy.divergences, []);
      const sql = "SELECT total, CURRENT_TIMESTAMP(), RANDOM() FROM revenue";
      assert.deepEqual(await copy.query(sql), await db.query(sql));
      await assert.rejects(Lagline.open("not a journal", { worker }), LaglineError);
      const tooSmall = { worker, limits: { dynamic_tables: 0 } };
      await assert.rejects(Lagline.open(await db.save(), tooSmall), { kind: "limit" });
    });

    test("rewind goes back to a moment, and what follows starts from there", async (t) => {
      const db = await create(t);
      await db.run(PIPELINE);
      const then = await db.advance("3 minutes");
      const saved = await db.save();
      await db.run("DROP TABLE orders; SELECT SYSTEM$WAIT(1, 'HOURS');");
      assert.deepEqual(await db.rewind(then), then);
      assert.equal(await db.save(), saved);
      await assert.rejects(db.rewind(new Date(NaN)), TypeError);
    });

    test("the seed decides random values", async (t) => {
      const draw = async (seed) => (await (await create(t, { seed })).query("SELECT RANDOM()")).rows;
      assert.deepEqual(await draw(1), await draw(1));
      assert.notDeepEqual(await draw(1), await draw(2));
    });

    test("a limit can be set, and the account outlives it", async (t) => {
      const db = await create(t, { limits: { statement_bytes: 20 } });
      await assert.rejects(db.query(`SELECT '${"x".repeat(20)}'`), { kind: "limit" });
      assert.deepEqual((await db.query("SELECT 1")).rows, [["1"]]);
    });

    test("instances share nothing", async (t) => {
      const [a, b] = await Promise.all([create(t), create(t)]);
      await a.query("CREATE TABLE t (n INT)");
      await a.close();
      await assert.rejects(b.query("SELECT * FROM t"), /does not exist/);
    });

    test("after close, every call says so", async (t) => {
      const db = await create(t);
      await db.close();
      for (const call of [db.run(""), db.query(""), db.advance("1 minute"), db.save()]) {
        await assert.rejects(call, /is closed/);
      }
      assert.throws(() => db.on("refresh", () => {}), /is closed/);
    });

    test("a wrong argument is named", async (t) => {
      const db = await create(t);
      const named = (message) => ({ name: "TypeError", message });
      await assert.rejects(create(t, { sead: 1 }), named(/unknown option "sead"/));
      await assert.rejects(create(t, { seed: -1 }), named(/seed must be/));
      await assert.rejects(create(t, { limits: { row: 1 } }), named(/unknown limit "row"/));
      await assert.rejects(create(t, { start: "teatime" }), LaglineError);
      await assert.rejects(db.run(), named(/must be a string/));
      await assert.rejects(db.advance(5), named(/duration/));
      assert.throws(() => db.on("refreshed", () => {}), named(/unknown event/));
    });
  });
}

test("closing a worker rejects the call that it is running", async () => {
  const db = await Lagline.create({ worker: true });
  const pending = assert.rejects(db.run(PIPELINE), /is closed/);
  await db.close();
  await pending;
});
