// Trunk's hook: bundles the JavaScript and the style sheets into the site that is being built.
import { copyFile, cp, readFile, readdir } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { env } from "node:process";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const web = fileURLToPath(new URL(".", import.meta.url));
const site = env.TRUNK_STAGING_DIR ?? "dist";

/** The modules that are files of their own in pkg/. Any other is bundled into what imports it. */
const PACKAGED = /\/(lagline-web|mount|pool|widget)\.js$/;

// The sheets of the panes refine the first two, and never depend on each other.
const names = new Set(["tokens.css", "layout.css", ...(await readdir(join(web, "styles"))).sort()]);
const sheets = [...names].map((name) => join(web, "styles", name));

await build({ ...styles(sheets), outfile: join(site, "lagline.css") });
const { outputFiles } = await build({
  ...styles([...sheets, join(web, "widget/widget.css")]),
  plugins: [{ name: "shadow", setup: (on) => on.onLoad({ filter: /\.css$/ }, forShadowRoot) }],
  write: false,
});

await script("editor/editor.js", "pkg/editor.js");
await script("widget/widget.js", "pkg/widget.js");
await script("widget/mount.js", "pkg/mount.js", { WIDGET_CSS: JSON.stringify(outputFiles[0].text) });
await script("site/page.js", "page.js");
await script("site/embed.js", "embed.js");
await copyFile(join(web, "site/embed.html"), join(site, "embed.html"));
await cp(join(web, "../lessons"), join(site, "lessons"), { recursive: true });

/** @param {string[]} files */
function styles(files) {
  const contents = files.map((file) => `@import ${JSON.stringify(file)};`).join("\n");
  const loader = /** @type {const} */ ("css");
  return { stdin: { contents, loader, resolveDir: web }, bundle: true, minify: true };
}

/**
 * In a widget, its own root stands for the page's, and its own width for the window's. A dialog
 * still covers the window.
 * @param {{ path: string }} sheet
 * @returns {Promise<import("esbuild").OnLoadResult>}
 */
async function forShadowRoot({ path }) {
  const css = (await readFile(path, "utf8")).replace(/:root|^ *body\b/gm, ".widget-root");
  if (basename(path) === "dialog.css") return { contents: css, loader: "css" };
  // With its borders, the width that web/src/components/widget/mod.rs goes by.
  const contents = css
    .replaceAll("@media (max-width: 899px) {", "@container widget (width < 522px) {")
    .replaceAll("@media (min-width: 900px) {", "@container widget (width >= 522px) {");
  return { contents, loader: "css" };
}

/**
 * @param {string} source
 * @param {string} output
 * @param {Record<string, string>} [define]
 */
async function script(source, output, define) {
  /** @param {import("esbuild").OnResolveArgs} module */
  const leaveOut = ({ path, kind }) => {
    if (kind === "entry-point") return undefined;
    return { path: `./${relative(dirname(output), join("pkg", basename(path)))}`, external: true };
  };
  await build({
    entryPoints: [join(web, source)],
    outfile: join(site, output),
    bundle: true,
    format: "esm",
    minify: true,
    target: "es2022",
    define,
    plugins: [{ name: "packaged", setup: (on) => on.onResolve({ filter: PACKAGED }, leaveOut) }],
  });
}
