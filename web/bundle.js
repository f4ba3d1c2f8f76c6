// Trunk's hook: bundles the editor and the style sheets into the site that is being built.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { env } from "node:process";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const web = fileURLToPath(new URL(".", import.meta.url));
const site = env.TRUNK_STAGING_DIR ?? "dist";

await build({
  entryPoints: [join(web, "editor/editor.js")],
  outfile: join(site, "editor.js"),
  bundle: true,
  format: "esm",
  minify: true,
  target: "es2022",
});

// The sheets of the panes refine the first two, and never depend on each other.
const sheets = new Set(["tokens.css", "layout.css", ...readdirSync(join(web, "styles")).sort()]);
await build({
  stdin: {
    contents: [...sheets].map((sheet) => `@import "./${sheet}";`).join("\n"),
    loader: "css",
    resolveDir: join(web, "styles"),
  },
  outfile: join(site, "lagline.css"),
  bundle: true,
  minify: true,
});
