// The tarball that `npm pack` makes, installed in an application outside the checkout.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { expect, test } from "@playwright/test";
import { createServer } from "vite";
import { Widget } from "../browser/docs-site.js";
import { SITE, serve } from "../browser/serve.js";

const root = fileURLToPath(new URL("../../", import.meta.url));
let app = "";

/**
 * Runs a command in the application's folder, and gives what it prints.
 * @param {string} command
 * @param {string[]} parts
 */
function run(command, ...parts) {
  try {
    return execFileSync(command, parts, { cwd: app, encoding: "utf8", stdio: "pipe" });
  } catch (cause) {
    // The error has only the other stream, and tsc reports on this one.
    throw new Error(`${command} failed: ${/** @type {any} */ (cause).stdout}`, { cause });
  }
}

/**
 * @param {import("@playwright/test").Page} page
 * @param {string} url
 */
async function expectAppToWork(page, url) {
  /** @type {string[]} */
  const faults = [];
  page.on("console", (line) => line.type() === "error" && faults.push(line.text()));
  await page.goto(url);
  await expect(page.locator("output")).toHaveText("REVENUE 42.50;REVENUE 42.50;");
  const widget = new Widget(page.locator("lagline-widget"));
  await widget.see();
  await widget.run();
  await expect(page.locator("output")).toContainText("widget 42;");
  expect(page.workers()).toHaveLength(1);
  expect(faults).toEqual([]);
}

test.beforeAll(() => {
  app = mkdtempSync(join(tmpdir(), "lagline-app-"));
  cpSync(join(root, "tests/package/app"), app, { recursive: true });
  const tarball = run("npm", "pack", "--silent", join(SITE, "pkg")).trim();
  run("npm", "install", "--offline", "--no-audit", `./${tarball}`);
});

test.afterAll(() => rmSync(app, { recursive: true }));

test("it runs a pipeline in Node", () => {
  expect(run("node", "node.js")).toBe("42.50\n42.50\n");
});

test("its types compile", () => {
  expect(run("tsc")).toBe("");
});

test("it runs a pipeline and a widget in a Vite build", async ({ page }) => {
  run("vite", "build", "--base", "./");
  const site = await serve({ folder: join(app, "dist") });
  await expectAppToWork(page, site.url).finally(site.close);
});

test("it does the same in Vite's development server", async ({ page }) => {
  const server = await createServer({ root: app, logLevel: "error", server: { host: "127.0.0.1" } });
  await server.listen();
  await expectAppToWork(page, server.resolvedUrls?.local[0] ?? "").finally(() => server.close());
});

// Each block of JavaScript is a whole program. A block of text after it is what it prints.
for (const page of ["README.md", ...readdirSync(join(root, "docs")).map((name) => `docs/${name}`)]) {
  const markdown = page.endsWith(".md") ? readFileSync(join(root, page), "utf8") : "";
  const blocks = [...markdown.matchAll(/```js\n([^]*?)```(?:\s*```text\n([^]*?)```)?/g)];
  for (const [index, [, code, output]] of blocks.entries()) {
    test(`JavaScript block ${index + 1} of ${page} runs`, () => {
      const program = code.replace("./dist/pkg/lagline.js", "lagline");
      const printed = run("node", "--input-type=module", "--eval", program);
      if (output) expect(stripVTControlCharacters(printed)).toBe(output);
    });
  }
}
