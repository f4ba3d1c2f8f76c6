/** @file Runs each of the simulator's benchmarks in a browser of its own. */

import { join } from "node:path";
import { SITE, measurement, pageOf } from "../browser.js";
import { figure, table } from "../report.js";
import { GROWTH } from "./growth.js";

/** The keys of `CASES`, whose module loads only in the page. */
const NAMES = ["idle30", "idle300", "fed7", "fed70", "saving", "levelling", "million"];

/** @param {number} bytes */
const megabytes = (bytes) => (bytes / 1e6).toFixed(2);

/**
 * @param {string} call Of a function of page.js.
 * @returns {Promise<import("./cases.js").Reading[]>}
 */
async function inPage(call) {
  console.error(`Simulator: ${call}`);
  const files = await pageOf(`import * as page from "./simulator/page.js";
    globalThis.measurement = page.${call};`);
  return (await measurement({ files, folders: [join(SITE, "pkg")] })).value;
}

export async function measureGrowth() {
  const rows = [];
  for (const [name, { size, unit }] of Object.entries(GROWTH)) {
    const [small] = await inPage(`measureAtSize(${JSON.stringify(name)}, ${size})`);
    const [large] = await inPage(`measureAtSize(${JSON.stringify(name)}, ${10 * size})`);
    const ratios = [large.seconds / small.seconds, large.peak / small.peak].map((ratio) => `${figure(ratio)}×`);
    rows.push([name, `${figure(10 * size)} ${unit}`, figure(large.seconds), megabytes(large.peak), ...ratios]);
  }
  return table(["Growth", "Size", "Seconds", "Peak, MB", "Time over that of a tenth", "Peak over that of a tenth"], rows);
}

export async function measureSimulator() {
  const readings = [];
  for (const name of NAMES) readings.push(...(await inPage(`measure("${name}")`)));
  return table(
    ["The simulator", "Seconds", "Held after, MB", "Peak, MB", "Reserved, MB"],
    readings.map(({ label, seconds, held, peak, reserved }) => [
      label,
      figure(seconds),
      ...[held, peak, reserved].map(megabytes),
    ]),
  );
}
