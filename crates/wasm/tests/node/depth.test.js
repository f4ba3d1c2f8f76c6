/** @file SQL at the limits of depth runs, or is refused, within the stack of a browser's worker. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { setFlagsFromString } from "node:v8";

import { Lagline } from "../../../../dist/pkg/lagline.js";

// Chrome gives a worker about 490 KB. The flag takes effect for the next script that V8 compiles.
setFlagsFromString("--stack-size=480");

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const nested = (open, inner, close) => open.repeat(99) + inner + close.repeat(99);
const chainOf = (count, make) => times(count, (i) => make(i + 1, i)).join("");
const ctes = (count, select) =>
  `WITH c0 AS (SELECT x FROM t)${chainOf(count, (n, m) => `, c${n} AS (${select} FROM c${m})`)}
   SELECT * FROM c${count}`;
const joins = (kind) =>
  `SELECT t0.x FROM t t0 ${chainOf(498, (n, m) => ` ${kind} JOIN t t${n} ON t${n}.x = t${m}.x`)}`;
const maintained = (query) =>
  `CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh AS ${query};
   UPDATE t SET x = 2; ALTER DYNAMIC TABLE d REFRESH; SELECT MAX(x) FROM d`;

const CASES = {
  "a chain of 1,999 operands": [maintained(`SELECT ${times(1999, () => "x").join(" + ")} AS x FROM t`), "3998"],
  "a chain of 1,999 strings": [`SELECT LENGTH(${times(1999, () => "x").join(" || ")}) FROM t`, "1999"],
  "99 nested calls": [`SELECT ${nested("ABS(", "x", ")")} FROM t`, "1"],
  "99 nested tables": [maintained(`SELECT * FROM ${nested("(SELECT SUM(x) AS x FROM ", "t", ")")}`), "2"],
  "99 nested subqueries": [`SELECT ${nested("(SELECT ", "x", ")")} FROM t`, "1"],
  "499 unions": [maintained(times(499, (i) => `SELECT x + ${i} AS x FROM t`).join(" UNION ALL ")), "500"],
  "499 joins": [joins("INNER"), "1"],
  "499 outer joins": [maintained(joins("LEFT")), "2"],
  "99 views": [
    `CREATE VIEW v0 AS SELECT x FROM t;
     ${chainOf(98, (n, m) => `CREATE VIEW v${n} AS SELECT x + 1 AS x FROM v${m};`)} SELECT * FROM v98`,
    "99",
  ],
  "99 functions": [
    `CREATE FUNCTION f0(a INT) RETURNS INT AS 'a';
     ${chainOf(98, (n, m) => `CREATE FUNCTION f${n}(a INT) RETURNS INT AS 'f${m}(a) + 1';`)} SELECT f98(x) FROM t`,
    "99",
  ],
  "220 CTEs": [ctes(220, "SELECT SUM(x) AS x"), "1"],
  "220 CTEs, maintained": [maintained(ctes(220, "SELECT SUM(x) AS x")), "2"],
  "680 projections": [ctes(680, "SELECT x + 1 AS x"), "681"],
  "680 aliases": [`SELECT a680 FROM (SELECT x AS a0${chainOf(680, (n, m) => `, ABS(a${m}) AS a${n}`)} FROM t)`, "1"],
  "2,000 CTEs": [ctes(2000, "SELECT SUM(x) AS x"), "limit"],
  "499 differences": [times(499, () => "SELECT x FROM t").join(" EXCEPT "), "limit"],
};

for (const [name, [script, expected]] of Object.entries(CASES)) {
  test(`${name}: ${expected}`, async () => {
    const db = await Lagline.create();
    const last = (await db.run(`CREATE TABLE t AS SELECT 1::INT AS x; ${script}`)).at(-1);
    assert.equal(last.ok ? last.rows[0][0] : last.error.kind, expected, last.error?.message);
  });
}
