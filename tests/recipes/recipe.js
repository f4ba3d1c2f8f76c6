// An author's project in a folder of its own, made of what docs/embedding.md prints.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test as base, expect } from "@playwright/test";
import { Widget } from "../browser/docs-site.js";
import { SITE, serve } from "../browser/serve.js";

export { expect };

const manual = readFileSync(new URL("../../docs/embedding.md", import.meta.url), "utf8");

/**
 * The first block in a language, under a heading of the manual.
 * @param {string} heading
 * @param {string} language
 */
export function printed(heading, language) {
  const section = manual.split(`\n## ${heading}\n`)[1];
  const block = new RegExp(`^(\`{3,})${language}\\n([^]*?)^\\1$`, "m").exec(section);
  if (!block) throw new Error(`“${heading}” has no block of ${language}.`);
  return block[2];
}

/** SQL that Markdown would damage, and a line that a highlighter might. */
export const AWKWARD = "SELECT 2*3*7 AS _answer_,\n\n    '<b>[a](b) &amp; {{ x' AS text;";

export class Project {
  folder = mkdtempSync(join(tmpdir(), "lagline-recipe-"));
  url = "";

  /** @param {Record<string, string>} files */
  write(files) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.folder, name)), { recursive: true });
      writeFileSync(join(this.folder, name), text);
    }
  }

  /** @param {string} folder */
  copyPackage(folder) {
    cpSync(join(SITE, "pkg"), join(this.folder, folder), { recursive: true });
  }

  /** @param {string} modules */
  linkModules(modules) {
    symlinkSync(modules, join(this.folder, "node_modules"));
  }

  /**
   * @param {string} command
   * @param {string[]} parts
   */
  run(command, ...parts) {
    execFileSync(command, parts, { cwd: this.folder, stdio: "pipe" });
  }
}

/**
 * @param {import("@playwright/test").Page | import("@playwright/test").Locator} within
 * @param {number} [index]
 */
export async function seeWidget(within, index = 0) {
  const widget = new Widget(within.locator("lagline-widget").nth(index));
  await widget.see();
  await expect(widget.element.getByRole("alert")).toHaveCount(0);
  return widget;
}

/** @param {Widget} widget */
export async function expectAwkwardSqlToBeWhole(widget) {
  expect(await widget.editor.locator(".cm-line").allTextContents()).toEqual(AWKWARD.split("\n"));
  await widget.run();
  await expect(widget.results.getByRole("cell").first()).toHaveText("42");
}

/**
 * The widgets of the manual's sections "A first example" and "Examples that build on each other".
 * @param {import("@playwright/test").Page} page
 */
export async function expectManualsExamplesToWork(page) {
  const last = await seeWidget(page, 2);
  await last.run();
  await expect(last.results.getByRole("cell")).toHaveText("2");
  const first = await seeWidget(page);
  await first.run();
  await first.button("Next refresh").click();
  await expect(first.rows).toContainText("165.00");
}

export const MANUALS_EXAMPLES = ["A first example", "Examples that build on each other"]
  .map((heading) => printed(heading, "markdown"))
  .join("\n");

/** @type {import("@playwright/test").Fixtures<{ project: Project }, {}, import("@playwright/test").PlaywrightTestArgs>} */
const fixtures = {
  // What it builds into `site` is served. Any error, or request to another origin, fails the test.
  project: async ({ context }, use) => {
    const project = new Project();
    const server = await serve({ folder: join(project.folder, "site") });
    project.url = server.url;
    /** @type {string[]} */
    const faults = [];
    context.on("console", (line) => line.type() === "error" && faults.push(`${line.text()} ${line.location().url}`));
    context.on("weberror", (error) => faults.push(String(error.error())));
    await context.route(
      (url) => url.origin !== new URL(server.url).origin,
      (route) => route.abort(),
    );
    await use(project);
    server.close();
    rmSync(project.folder, { recursive: true });
    expect(faults).toEqual([]);
  },
};

export const test = base.extend(fixtures);
