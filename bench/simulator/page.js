/** @file Runs one of the simulator's benchmarks inside the page. */

import { Lagline } from "lagline";
import { finishLoading } from "../peers/adapters/lagline.js";
import { CASES, readings } from "./cases.js";
import { GROWTH } from "./growth.js";

/** @param {string} name */
export const measure = (name) => measureCase(CASES[name]);

/**
 * @param {string} name
 * @param {number} size
 */
export const measureAtSize = (name, size) =>
  measureCase(async (db, step) => {
    await db.query(GROWTH[name].setup(size));
    await step(name, () => db.query(GROWTH[name].work(size)));
  });

/** @param {import("./cases.js").Case} run */
async function measureCase(run) {
  // The package keeps its instance to itself, so it is caught as it is made.
  const { instantiate } = WebAssembly;
  /** @type {any} */
  let engine;
  /** @type {(module: WebAssembly.Module, imports: WebAssembly.Imports) => Promise<WebAssembly.Instance>} */
  const catching = async (module, imports) => {
    const instance = await instantiate(module, imports);
    if (instance.exports.memory) engine = instance;
    return instance;
  };
  Object.assign(WebAssembly, { instantiate: catching });
  await finishLoading(await Lagline.create());
  const db = await Lagline.create();
  const { heap_bytes, take_peak_heap_bytes, memory } = engine.exports;
  return readings(run, db, {
    now: heap_bytes,
    peak: take_peak_heap_bytes,
    reserved: () => memory.buffer.byteLength,
  });
}
