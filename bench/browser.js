/** @file Takes one measurement in a new Chromium process, so that no cache or heap carries over. */

import { once } from "node:events";
import { existsSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "@playwright/test";
import { build } from "esbuild";
import config from "../tests/browser/playwright.config.js";

export const BENCH = fileURLToPath(new URL(".", import.meta.url));
export const SITE = process.env.LAGLINE_SITE ?? join(BENCH, "../dist");

const TIMEOUT_MS = 10 * 60_000;
/** Keeps the browser's own start out of the timings. */
const SETTLE_MS = 1000;
const PAGE = `<!doctype html><meta charset="utf-8"><title>Benchmark</title><link rel="icon" href="data:,">
<script type="module" src="bench.js"></script>`;
/** Isolation brings the timer's step from 100 µs down to 5 µs. */
const HEADERS = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
  "Cache-Control": "max-age=3600",
};
/** @type {Record<string, string>} */
const TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/**
 * The files of a page that runs `source`, which sets `globalThis.measurement` to a promise.
 * @param {string} source A module in this folder.
 * @returns {Promise<Record<string, Buffer>>}
 */
export async function pageOf(source) {
  const { outputFiles } = await build({
    stdin: { resolveDir: BENCH, contents: source },
    write: false,
    bundle: true,
    minify: true,
    format: "esm",
    // Lagline is served as it ships. The others are never loaded in a browser.
    alias: { lagline: "./lagline.js" },
    external: ["./lagline.js", "node:*", "./fs/*"],
    logLevel: "error",
  });
  return { "/index.html": Buffer.from(PAGE), "/bench.js": Buffer.from(outputFiles[0].contents) };
}

/**
 * Serves `files`, or else the first match among `folders`, and has `measure` drive a blank page.
 * Over a `network` it is as for a real visitor, with a service worker.
 * @template T
 * @param {{ files?: Record<string, Buffer>, folders: string[], network?: import("./network.js").Network }} site
 * @param {(page: import("@playwright/test").Page, url: string, fetched: Map<string, Buffer>) => Promise<T>} measure
 * @returns {Promise<T>}
 */
export async function visit({ files = {}, folders, network }, measure) {
  /** @type {Map<string, Buffer>} */
  const fetched = new Map();
  const server = createServer((request, response) => {
    const path = new URL(request.url ?? "/", "http://127.0.0.1").pathname.replace(/\/$/, "/index.html");
    const file = folders.map((folder) => join(folder, path)).find((it) => existsSync(it) && statSync(it).isFile());
    const body = files[path] ?? (file && readFileSync(file));
    if (!body) return void response.writeHead(404).end();
    fetched.set(path, body);
    const headers = { ...HEADERS, "Content-Type": TYPES[extname(path)] ?? "application/octet-stream" };
    response.setHeaders(new Headers(headers));
    if (network && file) network.send(path, file, response);
    else response.end(body);
  });
  const browser = await chromium.launch(config.use?.launchOptions);
  try {
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
    const serviceWorkers = network ? "allow" : "block";
    const page = await browser.newPage({ viewport: config.use?.viewport, serviceWorkers });
    await page.waitForTimeout(SETTLE_MS);
    /** @type {Promise<never>} */
    const failure = new Promise((_, reject) => {
      page.on("pageerror", reject);
      page.on("response", (it) => it.status() === 404 && reject(new Error(`not found: ${it.url()}`)));
      setTimeout(() => reject(new Error("timed out")), TIMEOUT_MS).unref();
    });
    return await Promise.race([measure(page, `http://127.0.0.1:${port}/`, fetched), failure]);
  } finally {
    await browser.close();
    server.close();
  }
}

/**
 * Opens a page made by `pageOf`, and gives what it measured and the files that it fetched.
 * @param {{ files: Record<string, Buffer>, folders: string[] }} site
 * @returns {Promise<{ value: any, fetched: Map<string, Buffer> }>}
 */
export function measurement(site, query = "") {
  return visit(site, async (page, url, fetched) => {
    await page.goto(url + query, { timeout: 0 });
    const handle = await page.waitForFunction("globalThis.measurement", null, { timeout: 0, polling: 100 });
    return { value: await handle.jsonValue(), fetched };
  });
}

export async function chromiumVersion() {
  const browser = await chromium.launch(config.use?.launchOptions);
  await browser.close();
  return browser.version();
}
