// Trunk's hook: bundles the editor into the site that is being built.
import { join } from "node:path";
import { env } from "node:process";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

await build({
  entryPoints: [fileURLToPath(new URL("editor.js", import.meta.url))],
  outfile: join(env.TRUNK_STAGING_DIR ?? "dist", "editor.js"),
  bundle: true,
  format: "esm",
  minify: true,
  target: "es2022",
});
