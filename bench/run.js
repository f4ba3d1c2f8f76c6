/** @file Runs the benchmarks on the site in dist/, and prints Markdown. See docs/performance.md. */

import { availableParallelism, cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { chromiumVersion } from "./browser.js";
import { ENGINES, comparePeers } from "./peers/compare.js";
import { measurePlayground } from "./playground.js";
import { measureGrowth, measureSimulator } from "./simulator/measure.js";

const USAGE = "usage: ./x bench [peers] [simulator] [growth] [playground] [--rows N[,N]] [--only ENGINE[,ENGINE]]";

function readArguments() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { rows: { type: "string", default: "100000,1000000" }, only: { type: "string" } },
  });
  const sizes = values.rows.split(",").map(Number);
  if (!sizes.every((rows) => rows >= 100_000 && rows % 10 === 0)) {
    throw new Error("--rows takes multiples of 10, from 100000 up");
  }
  const engines = values.only?.split(",") ?? Object.keys(ENGINES);
  const suites = {
    peers: () => comparePeers(engines, sizes),
    simulator: measureSimulator,
    growth: measureGrowth,
    playground: measurePlayground,
  };
  const unknown = [
    ...engines.filter((name) => !Object.hasOwn(ENGINES, name)),
    ...positionals.filter((name) => !Object.hasOwn(suites, name)),
  ];
  if (unknown.length > 0) throw new Error(`"${unknown[0]}" is unknown. The engines are ${Object.keys(ENGINES)}.`);
  return Object.entries(suites).filter(([name]) => positionals.length === 0 || positionals.includes(name));
}

let chosen;
try {
  chosen = readArguments();
} catch (error) {
  console.error(`${error instanceof Error ? error.message : error}\n${USAGE}`);
  process.exit(2);
}
const load = loadavg()[0].toFixed(1);
for (const [, suite] of chosen) console.log(`${await suite()}\n`);
const machine = `${cpus()[0].model}, ${availableParallelism()} cores`;
console.log(`Chromium ${await chromiumVersion()}; ${machine}; load average ${load} at the start.`);
