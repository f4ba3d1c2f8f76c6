/** @file The simulator's own benchmarks. Each starts from a fresh account, and checks its result. */

import { Lagline } from "lagline";
import { adapt } from "../peers/adapters/lagline.js";
import { change, range } from "../peers/workload.js";

/**
 * @typedef {object} Heap What the engine's allocator has handed out, in bytes.
 * @property {() => number} now
 * @property {() => number} peak The most since this was last asked.
 * @property {() => number} reserved The size of the WebAssembly memory, which never shrinks.
 *
 * @typedef {{ label: string, seconds: number, held: number, peak: number, reserved: number }} Reading
 * @typedef {(label: string, work: () => unknown) => Promise<void>} Step
 * @typedef {(db: Lagline, step: Step) => Promise<void>} Case
 */

const EVERY_MINUTE = "TARGET_LAG = '1 minute' WAREHOUSE = compute_wh";

/** Ten tables that filter, join, group, rank and unite a feed of five rows a minute. */
const FED = {
  clean: "SELECT id, shop, cents, at FROM sales WHERE cents > 0",
  placed: "SELECT c.id, c.cents, c.at, s.region FROM clean c JOIN shops s ON s.shop = c.shop",
  by_shop: "SELECT shop, COUNT(*) AS sales, SUM(cents) AS cents FROM clean GROUP BY shop",
  by_hour: "SELECT DATE_TRUNC('hour', at) AS hour, SUM(cents) AS cents FROM clean GROUP BY 1",
  by_region: "SELECT region, at::DATE AS day, SUM(cents) AS cents FROM placed GROUP BY ALL",
  large: "SELECT id, region, cents FROM placed WHERE cents > 900",
  newest: "SELECT * FROM by_hour QUALIFY ROW_NUMBER() OVER (PARTITION BY hour::DATE ORDER BY hour DESC) = 1",
  ranked: "SELECT shop, RANK() OVER (ORDER BY cents DESC) AS place FROM by_shop",
  totals: "SELECT region AS name, cents FROM by_region UNION ALL SELECT shop::TEXT, cents FROM by_shop",
  summary: "SELECT COUNT(*) AS lines, SUM(cents) AS cents FROM totals",
};

/**
 * @param {Lagline} db
 * @param {string} [upkeep] A second statement for the feed.
 */
async function feedTenTables(db, upkeep = "") {
  await db.query(`
    CREATE TABLE shops AS SELECT SEQ4() AS shop, 'r' || shop % 4 AS region FROM TABLE(GENERATOR(ROWCOUNT => 20));
    CREATE TABLE sales (id INT AUTOINCREMENT, shop INT, cents INT, at TIMESTAMP_NTZ);
    ${Object.entries(FED).map(([name, query]) => `CREATE DYNAMIC TABLE ${name} ${EVERY_MINUTE} AS ${query};`).join("")}
    CREATE TASK feed WAREHOUSE = compute_wh SCHEDULE = '1 minute' AS BEGIN
      INSERT INTO sales (shop, cents, at) SELECT UNIFORM(0, 19, RANDOM()), UNIFORM(1, 1000, RANDOM()), CURRENT_TIMESTAMP()
        FROM TABLE(GENERATOR(ROWCOUNT => 5));
      ${upkeep}
    END;
    ALTER TASK feed RESUME;`);
}

/** @param {Lagline} db */
async function expectTheFeedSummed(db) {
  const { rows } = await db.query(`ALTER TASK feed SUSPEND; SELECT SYSTEM$WAIT(5, 'MINUTES');
    SELECT (SELECT cents FROM summary) = 2 * SUM(cents) AND COUNT(*) > 0 FROM sales`);
  if (rows[0][0]?.toLowerCase() !== "true") throw new Error("the last table does not hold the feed's sum");
}

/** @type {(days: number) => Case} */
const idle = (days) => async (db, step) => {
  const tables = range(100, (n) => `CREATE DYNAMIC TABLE t${n + 1} ${EVERY_MINUTE} AS SELECT n FROM t${Math.floor(n / 3)};`);
  await db.query(`CREATE TABLE t0 AS SELECT 1 AS n; ${tables.join("")}`);
  await step(`100 tables at a one-minute lag, ${days} idle days`, () => db.advance(`${days} days`));
  const { rows } = await db.query(`SHOW DYNAMIC TABLES ->>
    SELECT COUNT(*) FROM $1 WHERE DATEDIFF(second, "data_timestamp", CURRENT_TIMESTAMP()) <= 60`);
  if (rows[0][0] !== "100") throw new Error(`only ${rows[0][0]} tables are fresh`);
};

/** @type {(days: number) => Case} */
const fed = (days) => async (db, step) => {
  await feedTenTables(db);
  let now = new Date();
  await step(`Ten tables with a feed every minute, ${days} days`, async () => (now = await db.advance(`${days} days`)));
  await step("Then going back a minute", () => db.rewind(new Date(now.getTime() - 60_000)));
  await expectTheFeedSummed(db);
};

/** @type {Record<string, Case>} */
export const CASES = {
  idle30: idle(30),
  idle300: idle(300),
  fed7: fed(7),
  fed70: fed(70),
  async saving(db, step) {
    await feedTenTables(db);
    await step("Ten tables with a feed every minute, 14 days", () => db.advance("14 days"));
    let saved = "";
    await step("Then saving them whole", async () => (saved = await db.save()));
    /** @type {Lagline[]} */
    const opened = [];
    await step(`Then opening those ${Math.round(saved.length / 1e6)} MB`, async () => opened.push(await Lagline.open(saved)));
    await expectTheFeedSummed(opened[0]);
  },
  async levelling(db, step) {
    await feedTenTables(db, "DELETE FROM sales WHERE at < DATEADD(day, -1, CURRENT_TIMESTAMP());");
    for (const day of [10, 20, 30, 40, 50, 60]) {
      await step(`The same with a feed that keeps one day's rows, to day ${day}`, () => db.advance("10 days"));
    }
    await expectTheFeedSummed(db);
  },
  async million(db, step) {
    const engine = adapt(db);
    await step("The million-row `join_agg` account", async () => {
      await engine.load(1_000_000, "join_agg");
      await engine.build("join_agg");
    });
    await step("Then a clone of its orders", () => db.query("CREATE TABLE copy CLONE orders"));
    await step("Then a fork of the account, for a preview", () => db.preview("SELECT 1"));
    /** @param {number} first */
    const changeOften = async (first) => {
      for (let round = first; round < first + 200; round++) await engine.apply("join_agg", change(round, 1_000_000, 400));
    };
    await step("Then 200 changes of 100 orders, each refreshed", () => changeOften(0));
    await step("Then 200 more, with the code warm", () => changeOften(200));
    const { rows } = await db.query(`SELECT SUM(total) = (SELECT SUM(amount) FROM orders WHERE status = 'paid') FROM join_agg`);
    if (rows[0][0]?.toLowerCase() !== "true") throw new Error("join_agg does not hold the sum of the orders");
  },
};

/**
 * @param {Case} run
 * @param {Lagline} db
 * @param {Heap} heap
 */
export async function readings(run, db, heap) {
  /** @type {Reading[]} */
  const taken = [];
  await run(db, async (label, work) => {
    heap.peak();
    const start = performance.now();
    await work();
    const seconds = (performance.now() - start) / 1000;
    taken.push({ label, seconds, held: heap.now(), peak: heap.peak(), reserved: heap.reserved() });
  });
  return taken;
}
