/** @file The dbt compiler. It is imported when it is first needed, and so is its WebAssembly. */

/** @import { DbtPlan, DbtRun, Inventory, TextFile } from "./views.js" */
import { compile } from "./code.js";
import bindings from "./jinja.js";

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

/** A fresh instance each time, so that one which has trapped is never used again. */
async function instantiate() {
  const instance = bindings();
  try {
    compiled ??= compile(new URL("./jinja_bg.wasm", import.meta.url));
    await instance({ module_or_path: await compiled });
  } catch (cause) {
    compiled = undefined;
    throw new Error("The dbt compiler could not be loaded.", { cause });
  }
  return instance;
}

/**
 * @param {DbtRun} run
 * @param {Inventory} inventory
 * @returns {Promise<DbtPlan>}
 */
export async function plan(run, inventory) {
  const compiler = await instantiate();
  const wellFormed = (/** @type {string} */ _, /** @type {unknown} */ value) =>
    typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value;
  try {
    return JSON.parse(compiler.plan(JSON.stringify(run, wellFormed), JSON.stringify(inventory)));
  } catch (cause) {
    throw new Error("The dbt compiler gave up. A template may nest too deeply.", { cause });
  }
}

/**
 * As `plan`, from the arguments of `Lagline.dbt`.
 * @param {Record<string, string | Uint8Array>} project
 * @param {{ fullRefresh?: boolean, vars?: object, target?: string }} options
 * @param {Inventory} inventory
 */
export async function planFiles(project, { fullRefresh, vars = {}, target }, inventory) {
  const compiler = await instantiate();
  const files = Object.entries(project)
    .filter(([path]) => compiler.is_wanted(path))
    .map(([path, file]) => ({ path, text: typeof file === "string" ? file : compiler.decode(path, file) }));
  const run = { files, full_refresh: Boolean(fullRefresh), vars: JSON.stringify(vars) };
  return plan({ ...run, target: target === undefined ? null : String(target) }, inventory);
}

/**
 * The project in a folder that an `<input webkitdirectory>` has picked.
 * @param {Iterable<File>} picked
 * @returns {Promise<TextFile[]>}
 */
export async function readFolder(picked) {
  const compiler = await instantiate();
  const wanted = [...picked]
    .map((file) => ({ file, path: file.webkitRelativePath.replace(/^[^/]*\//, "") || file.name }))
    .filter(({ path }) => compiler.is_wanted(path));
  const limit = compiler.largest_project();
  if (wanted.reduce((bytes, { file }) => bytes + file.size, 0) > limit) {
    throw new Error(`A project is limited to ${limit >> 20} MB of SQL, YAML and CSV.`);
  }
  if (wanted.length === 0) throw new Error("That folder has no SQL, YAML or CSV file.");
  return Promise.all(
    wanted.map(async ({ file, path }) => ({
      path,
      text: compiler.decode(path, new Uint8Array(await file.arrayBuffer())),
    })),
  );
}
