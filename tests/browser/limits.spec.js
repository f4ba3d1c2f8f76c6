// Every limit, from below and from above, through the package in a worker, whose stack is small.
// tests/fixtures/README.md gives the format of the cases, which also run natively.
import { readFileSync } from "node:fs";
import { constants, deflateRawSync } from "node:zlib";
import { expect, test } from "./playground.js";
import { serve } from "./serve.js";

/**
 * @typedef {object} Case
 * @property {string} sql
 * @property {Record<string, number>} [limits]
 * @property {{ text: string, max_bytes: number }} [file]
 * @property {[number, string]} [works]
 * @property {number} [lineage]
 * @property {[string, string][]} [afterwards]
 * @property {number[]} [refused]
 * @property {string} [says]
 */

/** @type {{ setup: string, probe: string, phrases: Record<string, string>, cases: Record<string, Case> }} */
const { setup, probe, phrases, cases } = JSON.parse(
  readFileSync(new URL("../fixtures/limits.json", import.meta.url), "utf8"),
);

/**
 * @param {string} pattern
 * @param {number} n
 */
function expand(pattern, n) {
  const text = Object.entries(phrases).reduce((text, [name, it]) => text.replaceAll(name, it), pattern);
  return text.replaceAll("{n}", `${n}`).replace(/«(.*?)»/gs, (_, /** @type {string} */ part) => {
    if (!part.includes("{i")) return part.repeat(n);
    const numbered = (/** @type {number} */ i) => part.replaceAll("{i}", `${i}`).replaceAll("{i-1}", `${i - 1}`);
    return Array.from({ length: n }, (_, index) => numbered(index + 1)).join("");
  });
}

/**
 * Runs in the page. Gives the first cell of each script's last result, or else the first error,
 * with the state of the account and of a twin that ran only what came before.
 * @param {Pick<Case, "limits" | "file" | "lineage"> & { setup: string, probe: string, scripts: string[] }} attempt
 */
async function inPage({ limits, file, lineage, setup, probe, scripts }) {
  const { Lagline } = await import(new URL("pkg/lagline.js", location.href).href);
  const open = async (/** @type {boolean} */ worker) => {
    const db = await Lagline.create({ limits, worker });
    await db.query(setup);
    return db;
  };
  const db = await open(true);
  const [cells, traced] = [/** @type {string[]} */ ([]), /** @type {number[]} */ ([])];
  let ran = "";
  try {
    if (file) await db.load("loaded", file.text, { max_bytes: file.max_bytes });
    for (const script of scripts) {
      const last = (await db.run(script)).at(-1);
      ran = script.slice(0, last.statement.range.start);
      if (!last.ok) throw last.error;
      cells.push(last.rows[0][0]);
      if (lineage && traced.length === 0) traced.push((await db.whyRow("d", "TRUE")).total_tables);
    }
    return { cells, traced };
  } catch (error) {
    const { kind, message } = /** @type {{ kind: string, message: string }} */ (error);
    // In this thread, which has compiled the engine already.
    const twin = await open(false);
    await twin.run(ran);
    const states = [db, twin].map(async (it) => ({ saved: await it.save(), probed: await it.run(probe) }));
    const [state, expected] = await Promise.all(states);
    return { error: { kind, message }, state, expected };
  } finally {
    await db.close();
  }
}

test.describe("in a worker", () => {
  /** @type {import("@playwright/test").Page} */
  let page;
  /** @type {Awaited<ReturnType<typeof serve>>} */
  let server;

  test.beforeAll(async ({ browser }) => {
    server = await serve({ files: { "blank.html": "<!doctype html><title>Blank</title>" } });
    page = await browser.newPage();
    await page.goto(`${server.url}blank.html`);
  });

  test.afterAll(async () => {
    await page.close();
    server.close();
  });

  for (const [name, it] of Object.entries(cases)) {
    const { sql, limits, file, works, lineage, afterwards = [], refused = [], says = "" } = it;
    const attempt = (/** @type {string[]} */ patterns, /** @type {number} */ n) =>
      page.evaluate(inPage, {
        ...{ limits, lineage, setup, probe },
        file: file && { ...file, text: expand(file.text, n) },
        scripts: patterns.map((pattern) => expand(pattern, n)),
      });

    test(name, async () => {
      if (works) {
        const { error, cells, traced } = await attempt([sql, ...afterwards.map(([sql]) => sql)], works[0]);
        expect(error).toBeUndefined();
        expect(cells).toEqual([works[1], ...afterwards.map(([, cell]) => cell)]);
        expect(traced?.[0]).toBe(lineage);
      }
      for (const n of refused) {
        const { error, state, expected } = await attempt([sql], n);
        expect(error, `at ${n}`).toEqual({ kind: "limit", message: expect.stringContaining(says) });
        expect(state, `at ${n}`).toEqual(expected);
      }
    });
  }
});

/**
 * The fragment of a link to `text`, padded by so many megabytes of spaces.
 * @param {string} text
 * @param {number} megabytes
 */
function paddedLink(text, megabytes) {
  // Blocks that end at a byte can be repeated, so the whole is never held.
  const spaces = deflateRawSync(" ".repeat(1 << 20), { finishFlush: constants.Z_SYNC_FLUSH });
  const blocks = [...Array(megabytes).fill(spaces), deflateRawSync(JSON.stringify({ text }))];
  return `#v1.${Buffer.concat(blocks).toString("base64url")}`;
}

test("a link that inflates to a gigabyte is refused, and one within the limit opens", async ({ lab, page, site }) => {
  await lab.runAll("CREATE TABLE mine (n INT);");
  await page.goto(site + paddedLink("SELECT 'large';", 1024));
  await expect(page.getByRole("alert")).toContainText("more than 32 MB");
  await expect(lab.node("mine")).toBeVisible();
  await page.goto(site + paddedLink("SELECT 'small';", 31));
  await expect(lab.editor).toContainText("SELECT 'small';");
});
