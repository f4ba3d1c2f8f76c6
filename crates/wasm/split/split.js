/**
 * @file Cuts the engine in two, so that a first visit need not wait for all of it. The functions that
 * `everyday.js` runs stay in engine_bg.wasm, and the others move to engine_rest.wasm. `../js/host.js`
 * puts the parts together, so where the cut falls affects only how soon an answer comes.
 *
 * Usage: node crates/wasm/split/split.js PACKAGE_FOLDER
 */

import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFile, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { argv } from "node:process";
import { pathToFileURL } from "node:url";
import { doEverydayWork } from "./everyday.js";

const [folder] = argv.slice(2);
const [first, rest] = ["engine_bg.wasm", "engine_rest.wasm"].map((name) => join(folder, name));

const scratch = await mkdtemp(join(tmpdir(), "lagline-split-"));
try {
  const [instrumented, profile] = ["instrumented.wasm", "profile"].map((name) => join(scratch, name));
  wasmSplit("--instrument", first, "-o", instrumented);
  await writeFile(profile, await profileOf(instrumented));
  // Without placeholders, a call into the rest traps until that has been added.
  const linking = ["--no-placeholders", "--import-namespace", "first"];
  wasmSplit(first, "--profile", profile, ...linking, "-o1", first, "-o2", rest);
  await markAsOneBuild([first, rest]);
} finally {
  await rm(scratch, { recursive: true });
}

/** @param {string[]} args */
function wasmSplit(...args) {
  execFileSync("wasm-split", args, { stdio: "inherit" });
}

/**
 * Which functions everyday work runs, in the form that wasm-split reads.
 * @param {string} instrumented
 */
async function profileOf(instrumented) {
  const { default: bindings } = await import(pathToFileURL(join(folder, "engine.js")).href);
  const glue = bindings();
  const exports = await glue({ module_or_path: await readFile(instrumented) });
  await doEverydayWork(new glue.Engine());
  const size = exports.__write_profile(0, 0);
  const address = exports.__wbindgen_malloc(size, 1);
  exports.__write_profile(address, size);
  return new Uint8Array(exports.memory.buffer, address, size);
}

/**
 * Parts of different builds might link, and then misbehave. So each gets a custom section with a
 * digest of both, which `../js/code.js` compares.
 * @param {string[]} parts
 */
async function markAsOneBuild(parts) {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(await readFile(part));
  const name = "lagline-build";
  const content = Buffer.from([name.length, ...Buffer.from(name + hash.digest("hex").slice(0, 16))]);
  for (const part of parts) await appendFile(part, Buffer.from([0, content.length, ...content]));
}
