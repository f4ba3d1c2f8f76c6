// The widget on somebody else's page.
import { AxeBuilder } from "@axe-core/playwright";
import { SETUP, Widget, expect, test } from "./docs-site.js";
import { Playground } from "./playground.js";

const HOSTILE = `<style>
  html { font-size: 40px }
  main { width: 640px }
  * { color: lime !important; background: red !important; font: italic 900 31px/3 cursive !important;
      letter-spacing: 5px !important; text-transform: uppercase !important; text-align: right !important;
      text-decoration: underline !important; direction: rtl !important; white-space: pre !important;
      padding: 9px !important; border: 3px solid blue !important; box-sizing: content-box !important;
      color-scheme: dark !important; cursor: wait !important; --ink: lime !important; --control: 90px !important }
  *::before { content: "!" !important }
  lagline-widget { display: inline !important }
  div, button, table, section, svg, .widget, .graph { display: none !important }
</style>`;

/** @param {number} amount */
const insert = (amount) => `INSERT INTO orders VALUES ('2026-01-05', ${amount});`;

/**
 * @param {string} sql
 * @param {string} [attributes]
 */
const widget = (sql, attributes = 'setup="setup.sql"') =>
  `<lagline-widget ${attributes}><pre>${sql}</pre></lagline-widget>`;

/**
 * Everything that decides how each element in a widget looks.
 * @param {Widget} widget
 */
const looks = ({ frame }) =>
  frame.evaluate((frame) =>
    [...frame.querySelectorAll("button, td, th, h2, p, .cm-line")].map((element) => {
      const style = getComputedStyle(element);
      return [...style].map((name) => `${name}: ${style.getPropertyValue(name)}`).join("; ");
    }),
  );

test("ten widgets on a hostile page work, stay apart, and fetch the engine once", async ({ docs }) => {
  const ten = [...Array(10).keys()];
  const sized = "<style>lagline-widget { width: 640px }</style>";
  const body = docs.script + sized + ten.map((n) => widget(insert(n + 1))).join("");
  await docs.open(HOSTILE + body);
  for (const n of ten) {
    await docs.widget(n).see();
    await docs.widget(n).run();
    if (n > 0) await docs.widget(n).jump();
  }
  for (const n of ten) {
    await expect(docs.widget(n).rows).toContainText(n > 0 ? `${121 + n}.00` : "120.00");
  }
  await expect(docs.widget(0).time).not.toHaveText(await docs.widget(1).time.innerText());
  for (const file of ["engine_bg.wasm", "lagline-web_bg.wasm"]) expect(docs.fetches(file)).toBe(1);
  expect(docs.page.workers()).toHaveLength(1);
  await expect(docs.page.locator("head style")).toHaveCount(0);
  await expect(docs.widget(0).results).toContainText("no refresh has taken in yet, for revenue");
  // 384 px, a line of results and that notice.
  expect((await docs.widget(4).element.boundingBox())?.height).toBeLessThan(504);

  await docs.page.mouse.move(0, 0);
  const besieged = await looks(docs.widget(4));
  await docs.page.locator("main > style").first().evaluate((style) => style.remove());
  expect(await looks(docs.widget(4))).toEqual(besieged);
});

test("it loads when seen, and takes neither focus nor scrolling", async ({ docs, page }) => {
  const far = '<p style="height: 3000px">Far</p>';
  const long = `${"-- A comment.\n".repeat(30)}${insert(45)}`;
  const all = 'setup="setup.sql" panels="graph rows timeline"';
  await docs.open(`${docs.script}<input aria-label="Search">${far}${widget(long, all)}${far}`);
  const first = docs.widget();
  await page.evaluate(() => customElements.whenDefined("lagline-widget"));
  await page.getByLabel("Search").focus();
  await expect(first.element.locator("pre")).toContainText("INSERT");
  expect(docs.lagline.requests).toEqual(["pkg/widget.js"]);

  // Only its top edge comes into view.
  await page.evaluate(() => scrollTo(0, 2300));
  await first.settled();
  await first.element.evaluate((element) => /** @type {any} */ (element).run());
  await expect(first.results).toContainText("1 row inserted");
  await expect(first.rows).toContainText("120.00");
  await expect(page.getByLabel("Search")).toBeFocused();
  expect(await page.evaluate(() => scrollY)).toBe(2300);
  await expect(first.button("Play")).toBeVisible();

  for (const pane of [first.graph, first.timeline]) {
    await pane.hover();
    const before = await page.evaluate(() => scrollY);
    await page.mouse.wheel(0, 120);
    await expect.poll(() => page.evaluate(() => scrollY)).toBeGreaterThan(before);
  }

  await first.button("Play").click();
  await expect(first.rows).toContainText("165.00");
  await first.button("Pause").click();
  for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
    await page.emulateMedia({ colorScheme });
    expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  }
});

test("it follows its attributes and its own width, and shows an author's mistakes", async ({ docs, page }) => {
  await docs.open(`${docs.script}<script type="text/plain" id="base">${SETUP}</script>
    ${widget("SELECT 1;", 'setup="#base" table="orders" panels="rows" playground="none"')}
    <lagline-widget panels="graphs">
      <template data-setup>
        CREATE TABLE t (n INT);
        INSERT INTO missing VALUES (1);
      </template>
      <pre>SELECT 1;</pre>
    </lagline-widget>
    ${widget("SELECT 1;", 'setup="lost.sql"')}`);
  const [good, failing, lost] = [0, 1, 2].map((n) => docs.widget(n));
  await good.see();
  await expect(good.rows.getByRole("heading")).toHaveText("orders");
  await expect(good.graph.or(good.element.getByRole("link"))).toHaveCount(0);

  /** @type {(name: string, value: string) => Promise<void>} */
  const set = (name, value) => good.element.evaluate((e, [n, v]) => e.setAttribute(n, v), [name, value]);
  await set("panels", "graph");
  await expect(good.graph).toBeVisible();
  await set("theme", "dark");
  await expect(good.frame).toHaveCSS("color", "rgb(234, 231, 223)");
  await set("theme", "auto");
  await expect(good.frame).toHaveCSS("color", "rgb(32, 36, 43)");
  await expect(good.button("Run")).toHaveCSS("height", "30px");
  await set("style", "width: 360px");
  await expect(good.button("Run")).toHaveCSS("height", "44px");

  await failing.see();
  await expect(failing.element.getByRole("alert")).toHaveText([
    /no panel “graphs”/,
    /failed on line 2\..*MISSING.*INSERT INTO missing VALUES \(1\);/s,
  ]);
  await lost.see();
  await expect(lost.element.getByRole("alert")).toContainText("lost.sql answered 404");
  expect(docs.faults.splice(0)).toEqual([expect.stringContaining("404")]);
  await expect(page.getByRole("alert")).toHaveCount(3);
});

test("widgets share an account by name, and tell the page what happens", async ({ docs, page }) => {
  const far = '<p style="height: 2000px">Far</p>';
  await docs.open(`${docs.script}${far}${widget(insert(45), 'account="shop" setup="setup.sql"')}${far}
    ${widget("SELECT total FROM revenue;", 'account="shop"')}${widget(insert(1))}`);
  const heard = await page.evaluateHandle(() => {
    /** @type {[string, any][]} */
    const heard = [];
    for (const name of ["run", "refresh", "reset"]) {
      addEventListener(`lagline-${name}`, (e) => heard.push([name, /** @type {any} */ (e).detail]));
    }
    return heard;
  });
  const [writer, reader, stranger] = [0, 1, 2].map((n) => docs.widget(n));
  // The reader comes to the second first, which has no setup of its own.
  await reader.see();
  await expect(reader.rows).toContainText("120.00");
  await writer.see();
  await writer.run();
  await writer.jump();
  await expect(reader.rows).toContainText("165.00");
  await expect(reader.time).toHaveText(await writer.time.innerText());
  await reader.run();
  await stranger.see();
  await expect(stranger.rows).toContainText("120.00");

  await writer.button("Reset").click();
  await expect(reader.rows).not.toContainText("165.00");
  await expect(reader.rows).toContainText("120.00");
  await expect
    .poll(() => heard.jsonValue())
    .toMatchObject([
      ["run", { ok: true, results: [{ sql: expect.stringContaining("INSERT") }] }],
      ["refresh", { table: "REVENUE", action: "INCREMENTAL" }],
      ["run", { ok: true, results: [{ rows: [["165.00"]] }] }],
      ["reset", null],
    ]);
});

test("edits are remembered until Reset, and go along to the playground", async ({ docs, page, context }) => {
  await docs.open(docs.script + widget(insert(1)).repeat(2));
  const [first, twin] = [docs.widget(0), docs.widget(1)];
  await first.see();
  await first.type(insert(7));
  const stored = () => page.evaluate(() => Object.values(localStorage));
  await expect.poll(stored).toEqual([`{"version":1,"text":"${insert(7)}"}`]);
  await page.reload();
  await expect(first.editor).toHaveText(insert(7));
  await twin.see();
  await expect(twin.editor).toHaveText(insert(1));

  const link = first.element.getByRole("link", { name: "Open in playground" });
  await first.run();
  await first.jump();
  await expect(first.rows).toContainText("127.00");
  const [tab] = await Promise.all([context.waitForEvent("page"), link.click()]);
  const lab = new Playground(tab);
  await expect(lab.rows).toContainText("127.00");
  await expect(lab.editor).toContainText("CREATE DYNAMIC TABLE revenue");
  await expect(lab.editor).toContainText(insert(7));
  await tab.close();

  // A fresh account is one in which the setup has run.
  await first.run("CREATE TABLE extra AS SELECT total FROM revenue; SELECT * FROM extra;");
  await first.run();
  await first.button("Run in a fresh account").click();
  await expect(first.results).toContainText("120.00");

  await first.button("Reset").click();
  await expect(first.editor).toHaveText(insert(1));
  await expect(first.graph.getByRole("button", { name: /^extra / })).toHaveCount(0);
  await expect.poll(stored).toEqual([]);
  expect(await page.evaluate(() => indexedDB.databases())).toEqual([]);
  expect(page.url()).toBe(docs.url);
});

test("it survives a move, a removal, a crash, and a Stop in another", async ({ docs, page }) => {
  await docs.open(docs.script + widget(insert(1)) + widget(insert(2)));
  const [first, second] = [docs.widget(0), docs.widget(1)];
  for (const each of [first, second]) {
    await each.see();
    await each.run();
  }
  const count = "SELECT COUNT(*) || ' orders' FROM orders;";
  const bothAreWhole = async () => {
    for (const each of [second, first]) {
      await each.run(count);
      await expect(each.results).toContainText("2 orders");
    }
  };

  // The engine decodes each answer through this, so a marked one can be made to hang or to trap.
  const sabotage = () =>
    page.workers()[0].evaluate(() => {
      const { decode } = TextDecoder.prototype;
      TextDecoder.prototype.decode = function (/** @type {BufferSource} */ bytes) {
        const text = decode.call(this, bytes);
        if (text === "trap") throw new Error("out of luck");
        while (text === "hang");
        return text;
      };
    });
  await sabotage();
  await first.type(`${insert(3)} SELECT LOWER('TRAP');`);
  await first.button("Run").click();
  await expect(first.frame).toContainText("out of luck. The account is as it was");
  await bothAreWhole();

  await first.type(`${insert(3)} SELECT LOWER('HANG');`);
  await first.button("Run").click();
  await expect(first.button("Stop")).toBeVisible();
  await second.type("SELECT 'waited';");
  await second.button("Run").click();
  await first.button("Stop").click();
  await expect(second.results).toContainText("1 row");
  await expect(first.frame).toContainText("Stopped. The account is as it was");
  await bothAreWhole();

  const element = await first.element.elementHandle();
  await element?.evaluate((element) => element.parentElement?.append(element));
  await bothAreWhole();
  await element?.evaluate((element) => element.remove());
  await page.waitForFunction((element) => element?.shadowRoot?.querySelector("slot"), element);
  await element?.evaluate((element) => document.querySelector("h1")?.after(element));
  await first.see();
  await expect(first.editor).toHaveText(count);
  await bothAreWhole();

  // A framework reuses the element for the next page's example.
  await first.element.evaluate((element) => (element.innerHTML = "<pre>SELECT * FROM orders;</pre>"));
  await expect(first.editor).toHaveText("SELECT * FROM orders;");
  await first.run();
  await expect(first.results).toContainText("1 row");
});

test("without a worker it runs in the page's thread", async ({ docs, page }) => {
  docs.content.headers["content-security-policy"] = "worker-src 'none'";
  await docs.open(docs.script + widget(insert(45)));
  await docs.widget().see();
  await docs.widget().run();
  await docs.widget().jump();
  await expect(docs.widget().rows).toContainText("165.00");
  expect(page.workers()).toEqual([]);
  expect(docs.faults.splice(0)).toEqual([expect.stringContaining("worker-src")]);
});

test("an engine that did not load is reported, and Reset tries again", async ({ docs, context }) => {
  await context.route("**/engine_bg.wasm", (route) => route.abort());
  await docs.open(`${docs.script}<div style="display: flex">${widget(insert(45))}</div>`);
  await expect(docs.widget().element.getByRole("alert")).toContainText("then press Reset");
  await docs.widget().settled();
  await context.unrouteAll();
  await docs.widget().button("Reset").click();
  await expect(docs.widget().rows).toContainText("120.00");
  docs.faults = docs.faults.filter((fault) => !fault.includes("ERR_FAILED"));
});

test("Embed writes a widget and an iframe in which SQL stays text", async ({ docs, page }) => {
  const text = `</pre></script><img src=x> &amp; "é" {{ 1 }} #%+`;
  const sql = `SELECT '${text}' AS text, total\n\n  FROM revenue;`;
  const lab = new Playground(page);
  await lab.open(docs.lagline.url);
  await lab.button("Share").click();
  await lab.button("Embed").click();
  const dialog = page.getByRole("dialog", { name: "Embed" });
  await expect(dialog.getByLabel("Setup")).toHaveValue(/CREATE OR REPLACE DYNAMIC TABLE revenue/);
  await dialog.getByLabel("Shown SQL").fill(sql);
  await dialog.getByLabel("Timeline").check();
  const trial = dialog.getByRole("link", { name: "Try it" });
  await expect(trial).toHaveAttribute("href", /embed\.html#panels=graph\+rows\+timeline&setup=/);
  await lab.audit();
  const snippet = (/** @type {string} */ name) => dialog.getByRole("textbox", { name }).inputValue();
  await expect(dialog.getByRole("textbox", { name: "Widget" })).toHaveValue(/data-setup.*AS text/s);
  await docs.open((await snippet("Widget")) + (await snippet("Iframe")));

  const framed = new Widget(page.frameLocator("iframe").locator("lagline-widget"));
  for (const each of [docs.widget(), framed]) {
    // A frame from another origin is not drawn while it is out of view.
    if (each === framed) await page.locator("iframe").scrollIntoViewIfNeeded();
    await each.see();
    await each.run();
    await expect(each.results.getByRole("cell", { name: text }).first()).toBeVisible();
    await expect(each.editor.locator(".cm-line")).toHaveText(sql.split("\n"));
    await expect(each.timeline).toBeVisible();
  }
});
