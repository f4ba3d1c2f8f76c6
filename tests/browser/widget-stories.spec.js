// A widget with a long lag, a slow setup or a mistake in it, and snippets from ./x serve.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { SETUP, expect, test } from "./docs-site.js";
import { Playground } from "./playground.js";
import { SITE } from "./serve.js";

const INSERT = "INSERT INTO orders VALUES ('2026-01-05', 45);";
const FAR = '<p style="height: 2000px">Far</p>';

/**
 * @param {string} attributes
 * @param {string} sql
 */
const widget = (attributes, sql = INSERT) => `<lagline-widget ${attributes}><pre>${sql}</pre></lagline-widget>`;

test("Next refresh says when it is due and goes there, and stepping through it leaves the page still", async ({
  docs,
  page,
}) => {
  docs.content.files["setup.sql"] = `${SETUP.replace("'1 minute'", "'{{ lag }}'")}
    CREATE DYNAMIC TABLE eager TARGET_LAG = '1 minute' WAREHOUSE = compute_wh AS SELECT * FROM orders;`;
  const attributes = `setup="setup.sql" table="public.Revenue" variables="lag='1 hour' AMOUNT=45"`;
  await docs.open(docs.script + FAR + widget(attributes, INSERT.replace("45", "&amp;{amount}")) + FAR);
  const shop = docs.widget();
  const next = shop.button("Next refresh");
  await shop.see();
  await shop.run();
  await expect(next).toHaveAccessibleDescription(/^revenue refreshes in 38m \d+s$/);
  await expect(shop.results).toContainText("no refresh has taken in yet");
  await next.click();
  await expect(shop.rows).toContainText("165.00");
  await expect(shop.results).not.toContainText("no refresh has taken in yet");
  await expect(next).toHaveAccessibleDescription(/^revenue refreshes in 51m \d+s$/);

  // The button is at the foot of the window, so the step-through opens mostly out of sight.
  const opener = shop.rows.getByRole("button", { name: /^Step through/ });
  await opener.evaluate((button) => button.scrollIntoView({ block: "end" }));
  const scrolled = await page.evaluate(() => scrollY);
  await opener.click();
  const steps = shop.element.getByRole("group", { name: "Step-through" });
  for (const step of [1, 2, 3]) {
    await expect(steps).toContainText(`Step ${step} of`);
    expect(await page.evaluate(() => scrollY)).toBe(scrolled);
    await page.keyboard.press("ArrowRight");
  }
  await page.keyboard.press("Escape");
  await expect(steps).toHaveCount(0);
  expect(await page.evaluate(() => scrollY)).toBe(scrolled);

  await shop.run("DROP DYNAMIC TABLE revenue;");
  await expect(next).toHaveAccessibleDescription(/^eager refreshes in/);
  await expect(shop.element.getByRole("alert")).toHaveCount(0);
  await shop.run("ALTER DYNAMIC TABLE eager SUSPEND;");
  await expect(next).toBeDisabled();
  await expect(next).toHaveAccessibleDescription("No refresh is scheduled");
});

test("an unknown table and a setup that hangs say so", async ({ docs, context }) => {
  docs.content.files["endless.sql"] = "SELECT LOWER('HANG');";
  /** @type {import("@playwright/test").Route[]} */
  const held = [];
  await context.route("**/setup.sql", (route) => void held.push(route));
  const widgets = [
    widget('setup="setup.sql" table="revnue"'),
    widget('table="later"', "CREATE TABLE later (n INT); CREATE TABLE other (n INT);"),
    widget('setup="endless.sql"'),
  ];
  await docs.open(docs.script + widgets.join(FAR));
  const [typo, early, endless] = [0, 1, 2].map((index) => docs.widget(index));
  await expect(typo.element.getByRole("alert")).toContainText(/still waiting for its setup.*setup\.sql/);
  await held[0].continue();
  await expect(typo.element.getByRole("alert")).toHaveText(
    "There is no table “revnue”. This example has orders, revenue.",
  );
  await early.see();
  await expect(early.element.getByRole("alert")).toHaveCount(0);
  await early.run();
  await expect(early.rows.getByRole("heading")).toHaveText("later");

  // The engine decodes each answer through this.
  await docs.page.workers()[0].evaluate(() => {
    const { decode } = TextDecoder.prototype;
    TextDecoder.prototype.decode = function (/** @type {BufferSource} */ bytes) {
      const text = decode.call(this, bytes);
      while (text.includes("HANG"));
      return text;
    };
  });
  await endless.element.scrollIntoViewIfNeeded();
  await expect(endless.frame).toContainText("The setup endless.sql is still running.");
  await expect(early.frame).toContainText("The setup of another example on this page is still running.");
  await endless.button("Stop").click();
  await expect(endless.element.getByRole("alert").first()).toContainText("endless.sql did not finish");
  await expect(early.frame).not.toContainText("still running");
});

test("a snippet from ./x serve works on another origin, with the clock's moves", async ({ docs, page, request }) => {
  const program = fileURLToPath(new URL("../../web/serve.js", import.meta.url));
  const server = spawn(process.execPath, [program, SITE], { env: { ...process.env, PORT: "0" } });
  try {
    const url = String((await once(server.stdout, "data"))[0]).trim();
    const allowed = async (/** @type {string} */ path) =>
      (await request.get(url + path, { headers: { origin: "http://localhost:1" } })).headers()[
        "access-control-allow-origin"
      ];
    const paths = ["pkg/engine_bg.wasm", "", "page.js", "pkg/..%2fpage.js"];
    expect(await Promise.all(paths.map(allowed))).toEqual(["*", undefined, undefined, undefined]);

    const lab = new Playground(page);
    await lab.open(url);
    await lab.runAll(`${SETUP}\n${INSERT}`);
    await lab.jump("hour");
    await expect(lab.rows).toContainText("165.00");
    await lab.button("Share").click();
    await lab.button("Embed").click();
    const snippet = page.getByRole("textbox", { name: "Widget" });
    await expect(page.getByRole("textbox", { name: "Setup" })).toHaveValue(/45\);\n.*WAIT\(1, 'HOURS'\);$/);
    await expect(snippet).toHaveValue(/HOURS/);
    await docs.open(await snippet.inputValue());
    await docs.widget().see();
    await expect(docs.widget().rows).toContainText("165.00");
    await expect(docs.widget().time).toHaveText(/^01:00/);
    docs.faults = docs.faults.filter((fault) => !fault.startsWith(url));
  } finally {
    server.kill();
  }
});
