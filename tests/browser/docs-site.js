// What the tests of the widget start from: an author's site, which loads the package from Lagline's
// on another origin, and each widget by its roles and labels.
import { test as base, expect } from "@playwright/test";
import { serve } from "./serve.js";

export { expect };

export const SETUP = `CREATE TABLE orders (day DATE, amount NUMBER(8,2));
INSERT INTO orders VALUES ('2026-01-05', 120);
CREATE DYNAMIC TABLE revenue TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
  AS SELECT day, SUM(amount) AS total FROM orders GROUP BY day;`;

export class Widget {
  /** @param {import("@playwright/test").Locator} element */
  constructor(element) {
    this.element = element;
    this.frame = element.getByRole("group", { name: "Lagline example" });
    this.editor = element.getByRole("textbox", { name: "SQL" });
    this.results = element.getByRole("region", { name: "Results" });
    this.graph = element.getByRole("region", { name: "Graph" });
    this.rows = element.getByRole("region", { name: "Rows" });
    this.timeline = element.getByRole("region", { name: "Timeline" });
    this.time = element.getByRole("timer");
  }

  async see() {
    await this.element.scrollIntoViewIfNeeded();
    await this.settled();
  }

  async settled() {
    await expect(this.frame).toHaveAttribute("aria-busy", "false");
  }

  /** @param {string} name */
  button(name) {
    return this.element.getByRole("button", { name, exact: true });
  }

  /** @param {string} sql */
  async type(sql) {
    await this.editor.press("ControlOrMeta+a");
    await this.element.page().keyboard.insertText(sql);
  }

  /** @param {string} [sql] */
  async run(sql) {
    if (sql) await this.type(sql);
    const status = this.element.getByRole("status").last();
    const before = /^Run \d+/.exec((await status.textContent()) ?? "")?.[0] ?? "none";
    await this.button("Run").click();
    await expect(status).toHaveText(new RegExp(`^(?!${before}:)Run`));
    await this.settled();
  }

  async jump() {
    const before = await this.time.innerText();
    await this.button("+1m: Jump 1 minute").click();
    await expect(this.time).not.toHaveText(before);
    await this.settled();
  }
}

export class DocsSite {
  /**
   * The author's files and response headers.
   * @type {{ files: Record<string, string>, headers: Record<string, string> }}
   */
  content = { files: { "setup.sql": SETUP }, headers: {} };
  /**
   * Console errors, uncaught errors and requests to a third site. The test fails if any are left.
   * @type {string[]}
   */
  faults = [];
  url = "";

  /**
   * @param {import("@playwright/test").Page} page
   * @param {Awaited<ReturnType<typeof serve>>} lagline
   */
  constructor(page, lagline) {
    this.page = page;
    this.lagline = lagline;
    this.script = `<script type="module" src="${lagline.url}pkg/widget.js"></script>`;
  }

  /** @param {string} body */
  async open(body) {
    this.content.files["index.html"] = `<!doctype html><html lang="en"><title>Docs</title>
      <meta name="viewport" content="width=device-width"><link rel="icon" href="icon.svg">
      <main><h1>Docs</h1>${body}</main>`;
    await this.page.goto(this.url);
  }

  /** @param {number} index */
  widget(index = 0) {
    return new Widget(this.page.locator("lagline-widget").nth(index));
  }

  /** @param {string} file Of the package. */
  fetches(file) {
    return this.lagline.requests.filter((path) => path === `pkg/${file}`).length;
  }
}

/** @type {import("@playwright/test").Fixtures<{ docs: DocsSite }, {}, import("@playwright/test").PlaywrightTestArgs>} */
const fixtures = {
  docs: async ({ context, page }, use) => {
    const lagline = await serve({ headers: { "access-control-allow-origin": "*" } });
    const docs = new DocsSite(page, lagline);
    const author = await serve(docs.content);
    docs.url = author.url;
    const known = ["data:", "blob:", lagline.url, new URL(author.url).origin];
    context.on("console", (line) => line.type() === "error" && docs.faults.push(line.text()));
    context.on("weberror", (error) => docs.faults.push(String(error.error())));
    context.on("request", (request) => {
      if (!known.some((start) => request.url().startsWith(start))) docs.faults.push(request.url());
    });
    await use(docs);
    lagline.close();
    author.close();
    expect(docs.faults).toEqual([]);
  },
};

export const test = base.extend(fixtures);
