/**
 * @file A step of building the site: runs the first example in the engine, and writes how it ends
 * into index.html. The playground shows that until the engine has downloaded.
 *
 * Usage: node web/site/record.js FOLDER
 */

import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { argv } from "node:process";
import { pathToFileURL } from "node:url";

const [site] = argv.slice(2);
const PICTURE = /(?<=<script type="application\/json" id="picture">)[^<]*/;

const script = await readFile(new URL("../../examples/orders.sql", import.meta.url), "utf8");
const { startEngine } = await import(pathToFileURL(join(site, "pkg/host.js")).href);
const ask = await startEngine();
await ask({ run: { script, keep_going: false, max_rows: 0 } });
const { response, crashed } = await ask("overview");
if (crashed) throw new Error(crashed);

const path = join(site, "index.html");
const page = await readFile(path, "utf8");
if (!PICTURE.test(page)) throw new Error(`${path} has no place for the picture`);
const json = JSON.stringify(response.overview).replaceAll("<", "\\u003c");
await writeFile(path, page.replace(PICTURE, () => json));
