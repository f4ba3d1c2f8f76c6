/**
 * @file Builds docs/ into the site's folder `manual`, with mdBook, which must be on PATH.
 * Usage: node web/manual/build.js SITE
 */

import { execFileSync } from "node:child_process";
import { cp, mkdir, readFile, readdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { argv, env } from "node:process";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { copyOf, sourcesOf } from "./sources.js";

const here = fileURLToPath(new URL(".", import.meta.url));
const root = join(here, "../..");
const [book, manual] = [join(root, "target/manual"), join(argv[2], "manual")];

/** mdBook also writes the files of its own theme, which every visitor would store for nothing. */
const USED = /^(?!toc\.)(.*\.html|images|(elasticlunr\.min|mark\.min|searcher|searchindex|highlight)\.js)$/;
/** A host may not say that a text file is UTF-8. */
const BYTE_ORDER_MARK = "\uFEFF";

execFileSync("mdbook", ["build"], { cwd: here, stdio: "inherit", env: { MDBOOK_LOG: "warn", ...env } });

await rm(manual, { recursive: true, force: true });
for (const name of await readdir(book)) {
  if (USED.test(name)) await cp(join(book, name), join(manual, name), { recursive: true });
}

for (const page of (await readdir(join(root, "docs"))).filter((name) => name.endsWith(".md"))) {
  for (const path of sourcesOf(await readFile(join(root, "docs", page), "utf8"))) {
    const copy = join(manual, copyOf(path));
    await mkdir(dirname(copy), { recursive: true });
    await writeFile(copy, BYTE_ORDER_MARK + (await readFile(join(root, path), "utf8")));
  }
}

await build({
  entryPoints: ["manual.css", "manual.js"].map((name) => join(here, "theme", name)),
  outdir: manual,
  bundle: true,
  format: "esm",
  minify: true,
});
