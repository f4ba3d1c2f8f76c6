// Serves the built site as a plain static host would: from a sub-path, with no special headers.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";

const BASE = "/some/sub/path/";
const SITE = process.env.LAGLINE_SITE ?? fileURLToPath(new URL("../../dist", import.meta.url));

/** @type {Record<string, string>} */
const TYPES = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/**
 * Listens on a free port of this machine.
 * @returns {Promise<{ url: string, close: () => void }>}
 */
export async function serve() {
  const server = createServer(async (request, response) => {
    // Parsing resolves any "..", so a path under BASE stays inside the site.
    const { pathname } = new URL(request.url ?? "/", "http://localhost");
    const file = join(SITE, pathname.slice(BASE.length) || "index.html");
    const body = pathname.startsWith(BASE) && (await readFile(file).catch(() => false));
    if (body)
      response.writeHead(200, { "content-type": TYPES[extname(file)] ?? "text/plain" }).end(body);
    else response.writeHead(404).end();
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", () => listening(undefined)));
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}${BASE}`, close: () => server.close() };
}
