// Serves the built site as a plain static host would: from a sub-path, with no special headers.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";

const BASE = "/some/sub/path/";
export const SITE = process.env.LAGLINE_SITE ?? fileURLToPath(new URL("../../dist", import.meta.url));

/** @type {Record<string, string>} */
const TYPES = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".png": "image/png",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/**
 * Listens on a free port of this machine, and notes the path of each request.
 * @param {object} [options]
 * @param {string} [options.folder]
 * @param {Record<string, string>} [options.files] Served in place of the folder's.
 * @param {Record<string, string>} [options.headers]
 * @returns {Promise<{ url: string, requests: string[], close: () => void }>}
 */
export async function serve({ folder = SITE, files = {}, headers = {} } = {}) {
  /** @type {string[]} */
  const requests = [];
  const server = createServer(async (request, response) => {
    // Parsing resolves any "..", so a path under BASE stays inside the site.
    const { pathname } = new URL(request.url ?? "/", "http://localhost");
    const path = pathname.replace(/\/$/, "/index.html").slice(BASE.length);
    requests.push(path);
    const body =
      pathname.startsWith(BASE) && (files[path] ?? (await readFile(join(folder, path)).catch(() => false)));
    const type = TYPES[extname(path)] ?? "text/plain";
    if (body) response.writeHead(200, { "content-type": type, ...headers }).end(body);
    else response.writeHead(404, headers).end();
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", () => listening(undefined)));
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${port}${BASE}`, requests, close };
}
