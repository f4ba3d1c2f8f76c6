/**
 * @file The last step of building the site: gives it a version, which is a digest of all its files,
 * and writes the service worker that keeps them. Usage: node web/offline/stamp.js FOLDER
 */

import { createHash } from "node:crypto";
import { readFile, readdir, writeFile } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { argv } from "node:process";

const [site] = argv.slice(2);
/** No browser asks for the package's papers, and some hosts will not serve a hidden file. */
const NOT_KEPT = /^sw\.js$|^pkg\/(README\.md|LICENSE|package\.json)$|\.d\.ts$|(^|\/)\./;
const VERSION_TAG = /(?<=name="lagline-version" content=")\w*/;

/** @param {string | Buffer} content */
const sha256 = (content) => createHash("sha256").update(content);

const worker = await readFile(new URL("sw.js", import.meta.url), "utf8");
const paths = (await readdir(site, { recursive: true, withFileTypes: true }))
  .filter((entry) => entry.isFile())
  .map((entry) => relative(site, join(entry.parentPath, entry.name)).replaceAll(sep, "/"))
  .filter((path) => !NOT_KEPT.test(path))
  .sort();

/** @type {Record<string, string>} */
const files = {};
/** @type {Map<string, string>} */
const pages = new Map();
for (const path of paths) {
  const bytes = await readFile(join(site, path));
  if (path.endsWith(".html")) {
    if (!VERSION_TAG.test(String(bytes))) throw new Error(`${path} has no lagline-version tag`);
    pages.set(path, String(bytes).replace(VERSION_TAG, ""));
  }
  const address = path.split("/").map(encodeURIComponent).join("/");
  files[address] = `sha256-${sha256(pages.get(path) ?? bytes).digest("base64")}`;
}

const version = sha256(worker + JSON.stringify(files)).digest("hex").slice(0, 16);
for (const [path, page] of pages) await writeFile(join(site, path), page.replace(VERSION_TAG, version));
const head = `const VERSION = "${version}";\nconst FILES = ${JSON.stringify(files, null, 2)};\n`;
await writeFile(join(site, "sw.js"), `${head}\n${worker}`);
