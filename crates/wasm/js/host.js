/** @file Loads the engine's WebAssembly into the calling thread, in a browser or in Node. */

/** @import { Request, Response } from "./views.js" */
import bindings from "./engine.js";

/** @typedef {{ response: Response } | { crashed: string }} Reply */

/**
 * Code is all that instances share.
 * @type {Promise<WebAssembly.Module> | undefined}
 */
let compiled;

/** @param {URL} url A WebAssembly file of the package. */
export async function compile(url) {
  if (url.protocol === "file:" && globalThis.process) {
    const { readFile } = globalThis.process.getBuiltinModule("node:fs/promises");
    return WebAssembly.compile(await readFile(url));
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  // Streaming insists on this type, which not every static host sends.
  return response.headers.get("Content-Type") === "application/wasm"
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

/** @param {unknown} error */
const describe = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Starts an engine with a default account, and gives the function that puts a request to it.
 * Neither throws: an engine that failed to load, or has trapped, answers `crashed` from then on.
 * @returns {Promise<(request: Request) => Reply>}
 */
export async function startEngine() {
  /** @type {{ handle(request: Request): Response } | undefined} */
  let engine;
  let crashed = "";
  try {
    const instance = bindings();
    compiled ??= compile(new URL("./engine_bg.wasm", import.meta.url));
    await instance({ module_or_path: await compiled });
    engine = new instance.Engine();
  } catch (error) {
    compiled = undefined;
    crashed = `the engine could not be loaded: ${describe(error)}`;
  }
  return (request) => {
    try {
      if (engine) return { response: engine.handle(request) };
    } catch (error) {
      // A trap unwinds nothing, so the engine's memory cannot be trusted again.
      engine = undefined;
      crashed = describe(error);
    }
    return { crashed };
  };
}

/** Engines by number, each started when it is first asked. A trap in one harms no other. */
export class Engines {
  /** @type {Map<number, ReturnType<typeof startEngine>>} */
  #started = new Map();

  /**
   * Requests that come while an engine loads wait here, and resume in the order in which they came.
   * @param {Request} request
   */
  async send(request, account = 0) {
    const engine = this.#started.get(account) ?? startEngine();
    this.#started.set(account, engine);
    return (await engine)(request);
  }

  /** @param {number} account */
  release(account) {
    this.#started.delete(account);
  }
}
