/** @file Measures Lagline and its peers on one workload, and sets the results side by side. */

/** @import { View } from "./workload.js" */
import { join } from "node:path";
import { BENCH, SITE, measurement, pageOf } from "../browser.js";
import { figure, gzippedKB, median, table } from "../report.js";
import { expectedChecksum } from "./reference.js";

const COLD_STARTS = 5;
/** @type {View[]} */
const AT_EVERY_SIZE = ["join_agg", "latest"];
/** @type {View[]} */
const AT_THE_LARGEST = ["per_customer", "large_orders"];

/** @param {string} name */
const assets = (name) => join(BENCH, "node_modules", name, "dist");

/**
 * Each has an adapter of its name.
 * @type {Record<string, { title: string, folders: string[], lacks?: View }>}
 */
export const ENGINES = {
  lagline: { title: "Lagline", folders: [join(SITE, "pkg")] },
  pglite: {
    title: "PGlite + pg_ivm",
    folders: ["@electric-sql/pglite", "@electric-sql/pglite-pg_ivm"].map(assets),
    lacks: "latest", // pg_ivm refuses window functions.
  },
  duckdb: { title: "DuckDB-Wasm", folders: [assets("@duckdb/duckdb-wasm")] },
  sqljs: { title: "sql.js", folders: [assets("sql.js")] },
  "db-ivm": { title: "db-ivm", folders: [] },
};

/**
 * @typedef {Parameters<typeof measurement>[0]} Site
 * @typedef {Record<string, number>} Figures
 */

/**
 * @param {Site} site
 * @returns {Promise<Figures>}
 */
async function measureStart(site) {
  const visits = [];
  for (let i = 0; i < COLD_STARTS; i++) visits.push(await measurement(site));
  return {
    "Download, gzipped KB": gzippedKB(visits[0].fetched.values()),
    "Cold start, ms": median(visits.map((visit) => visit.value)),
  };
}

/**
 * @param {Site} site
 * @param {View} view
 * @param {number} rows
 * @param {string} expected
 * @returns {Promise<Figures>}
 */
async function measureView(site, view, rows, expected) {
  const { load, build, changes, moves, checksum } = (await measurement(site, `?view=${view}&rows=${rows}`)).value;
  if (checksum !== expected) throw new Error(`the checksum is ${checksum}, not ${expected}`);
  const label = `\`${view}\`, ${figure(rows)}:`;
  return {
    ...(view === "join_agg" && { [`Load ${figure(rows)} rows, ms`]: load }),
    [`${label} first build, ms`]: build,
    [`${label} change orders, ms`]: median(changes),
    ...(moves.length > 0 && {
      [`${label} change customers, ms`]: median(moves),
      [`${label} the slowest of those, ms`]: Math.max(...moves),
    }),
  };
}

/**
 * A step that fails gives no figure, and makes the process fail when it ends.
 * @param {string[]} names
 * @param {number[]} sizes
 */
export async function comparePeers(names, sizes) {
  const engines = await Promise.all(
    names.map(async (name) => {
      const files = await pageOf(`import { open } from "./peers/adapters/${name}.js";
        import { measure } from "./peers/page.js";
        globalThis.measurement = measure(open);`);
      return { ...ENGINES[name], name, files, figures: /** @type {Figures} */ ({}) };
    }),
  );

  /** @type {(label: string, measure: (site: Site) => Promise<Figures>) => Promise<void>} */
  async function step(label, measure) {
    for (const engine of engines.filter(({ lacks }) => !lacks || !label.startsWith(lacks))) {
      console.error(`${engine.title}: ${label}`);
      try {
        Object.assign(engine.figures, await measure(engine));
      } catch (error) {
        console.error(`FAILED: ${error}`);
        process.exitCode = 1;
      }
    }
  }

  await step("cold start", measureStart);
  for (const rows of sizes) {
    for (const view of [...AT_EVERY_SIZE, ...(rows === Math.max(...sizes) ? AT_THE_LARGEST : [])]) {
      const expected = await expectedChecksum(view, rows);
      await step(`${view} ${rows}`, (site) => measureView(site, view, rows, expected));
    }
  }

  const ours = engines.find(({ name }) => name === "lagline")?.figures ?? {};
  /** @type {(figures: Figures, measure: string) => string} */
  const cell = (figures, measure) => {
    if (!(measure in figures)) return "–";
    const ratio = figures !== ours && measure in ours && (figures[measure] / ours[measure]).toPrecision(2);
    return figure(figures[measure]) + (ratio ? ` (${figure(Number(ratio))}×)` : "");
  };
  const measures = new Set(engines.flatMap(({ figures }) => Object.keys(figures)));
  return table(
    ["", ...engines.map(({ title }) => title)],
    [...measures].map((measure) => [measure, ...engines.map(({ figures }) => cell(figures, measure))]),
  );
}
