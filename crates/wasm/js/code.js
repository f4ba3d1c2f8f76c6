/**
 * @file Fetches and compiles the engine's WebAssembly, which is all that instances share.
 *
 * It comes in two parts, which `../split/` cuts: the first has what everyday work runs, and the
 * rest follows in the background. A build that was not cut has everything in its first part.
 */

/** A custom section of both parts, which names the build that they were cut from. */
const BUILD = "lagline-build";

/** @type {Promise<Code> | undefined} */
let loading;

/** Resolves once the first part is there. A download that fails is tried again on the next call. */
export function loadCode() {
  loading ??= Code.load().catch((error) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

export class Code {
  /**
   * Once it has arrived.
   * @type {WebAssembly.Module | undefined}
   */
  rest;
  /** @type {Promise<void> | undefined} */
  #download;

  static async load() {
    const url = new URL("./engine_bg.wasm", import.meta.url);
    const code = new Code(await compile(url));
    // From a disk, there is nothing to gain by starting without it.
    if (code.isSplit && isOnDisk(url)) await code.fetchRest();
    else if (code.isSplit) code.fetchRest().catch(() => {});
    return code;
  }

  /** @param {WebAssembly.Module} first */
  constructor(first) {
    this.first = first;
    this.build = buildOf(first);
    this.isSplit = this.build !== undefined;
  }

  /** Joins the download of the rest, or starts it again if it has failed. */
  fetchRest() {
    this.#download ??= this.#compileRest().catch((error) => {
      this.#download = undefined;
      throw error;
    });
    return this.#download;
  }

  /** Waits until no download is under way, however it ends. */
  async settled() {
    await this.#download?.catch(() => {});
  }

  async #compileRest() {
    const url = new URL("./engine_rest.wasm", import.meta.url);
    // So that a cache does not answer with the rest of an earlier build.
    if (url.protocol.startsWith("http")) url.searchParams.set("build", String(this.build));
    const rest = await compile(url);
    if (buildOf(rest) !== this.build) throw new Error("Lagline has been updated since it was loaded");
    this.rest = rest;
  }
}

/** @param {URL} url A WebAssembly file of the package. */
export async function compile(url) {
  if (isOnDisk(url)) {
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

/** @param {URL} url */
const isOnDisk = (url) => url.protocol === "file:" && Boolean(globalThis.process);

/** @param {WebAssembly.Module} part */
function buildOf(part) {
  const [section] = WebAssembly.Module.customSections(part, BUILD);
  return section && new TextDecoder().decode(section);
}
