// A first visit: what shows before the engine has come, and what happens before all of it has.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { SETUP, test as widgetTest } from "./docs-site.js";
import { Playground, expect, test } from "./playground.js";
import { SITE } from "./serve.js";

const FIRST = "**/engine_bg.wasm";
const REST = "**/engine_rest.wasm*";
const UNUSUAL = "SELECT 'in Oslo ' || HOUR(CONVERT_TIMEZONE('UTC', 'Europe/Oslo', '2026-01-05 08:00'));";

/**
 * Holds back the requests for a file, until the result is called.
 * @param {import("@playwright/test").BrowserContext} context
 * @param {string} file
 */
async function hold(context, file) {
  let release = () => {};
  const released = new Promise((resolve) => (release = () => resolve(undefined)));
  await context.route(file, (route) => released.then(() => route.continue()));
  return release;
}

test("the first example shows before the engine, and what is done meanwhile counts", async ({ context, page, site }) => {
  const release = await hold(context, FIRST);
  const lab = new Playground(page);
  await page.goto(site);
  await lab.node("clean").click();
  await expect(lab.node("revenue")).toContainText("3 rows");
  const [graph, time] = [await lab.graph.innerText(), await lab.time.innerText()];
  await lab.audit();
  await expect(lab.button("Stop the engine")).toHaveCount(0);
  await lab.editor.press("ControlOrMeta+End");
  await page.keyboard.insertText("SELECT SUM(sales) || ' sales' FROM revenue;");
  await page.keyboard.press("ControlOrMeta+Enter");

  release();
  await expect(lab.results).toContainText("3 sales");
  await lab.settled();
  await expect(lab.graph).toHaveText(graph, { useInnerText: true });
  await expect(lab.time).toHaveText(time, { useInnerText: true });
  await expect(lab.rows.getByRole("columnheader", { name: "amount" })).toBeVisible();

  // A visitor who has work of their own is not shown the example.
  await lab.runAll("CREATE TABLE mine (n INT);");
  await hold(context, FIRST);
  await page.reload();
  await expect(lab.editor).toHaveText("CREATE TABLE mine (n INT);");
  await expect(lab.graph).toContainText("Starting the engine…");
});

test.describe("the rest of the engine", () => {
  test.skip(!existsSync(join(SITE, "pkg/engine_rest.wasm")), "This build left the engine whole.");

  test("is not needed for everyday work, and its absence loses none", async ({ context, page, site }) => {
    let asked = 0;
    await context.route(REST, (route) => {
      asked += 1;
      return route.abort();
    });
    const lab = new Playground(page);
    await lab.open(site);
    await lab.button("Add an order").click();
    await lab.button("See how").click();
    await lab.add("UPDATE orders SET amount = 7 WHERE id = 1;");
    await expect(lab.results).toContainText("updated");
    expect(asked, "Only in the background. Otherwise, add to crates/wasm/split/everyday.js.").toBe(1);

    await lab.paste(UNUSUAL);
    await lab.button("Run all").click();
    await expect(page.getByRole("alert")).toContainText("could not be downloaded");
    await context.unrouteAll();
    await lab.add("SELECT SUM(amount) FROM orders;");
    await expect(lab.results.getByRole("cell")).toHaveText(["581.00"]);
    await lab.runAll(UNUSUAL);
    await expect(lab.results).toContainText("in Oslo 9");
  });

  test.describe("with a service worker", () => {
    test.use({ serviceWorkers: "allow" });

    test("comes before the files for offline use", async ({ context, page, site }) => {
      const release = await hold(context, REST);
      await Promise.all([context.waitForEvent("request", (it) => it.url().includes("engine_rest")), page.goto(site)]);
      await expect(new Playground(page).node("revenue")).toBeVisible();
      expect(await page.evaluate(() => navigator.serviceWorker.getRegistrations())).toEqual([]);
      release();
      await page.waitForFunction(() => navigator.serviceWorker.controller);
    });
  });

  widgetTest("changes no result by coming late, and is refused from another build", async ({ context, docs, page }) => {
    const rest = await readFile(join(SITE, "pkg/engine_rest.wasm"));
    // The digest that names the build comes last.
    const body = Buffer.concat([rest.subarray(0, -1), Buffer.from("x")]);
    await context.route(REST, (route) => route.fulfill({ body, headers: { "access-control-allow-origin": "*" } }));
    await docs.open("");
    const story = await page.evaluateHandle(
      async ([url, setup, unusual]) => {
        const { Lagline } = await import(`${url}pkg/lagline.js`);
        const begin = async () => {
          const db = await Lagline.create({ seed: 3 });
          await db.query(setup);
          await db.advance("5 minutes");
          return db;
        };
        /** @param {any} db */
        const end = (db) =>
          Promise.all([
            db.query(`INSERT INTO orders VALUES ('2026-01-06', 1); ${unusual}`),
            db.query("SELECT COUNT(*), RANDOM(), CURRENT_TIMESTAMP() FROM orders"),
            db.save(),
          ]);
        return { begin, end, early: await begin() };
      },
      [docs.lagline.url, SETUP, UNUSUAL],
    );
    const refusal = story.evaluate(({ early }, sql) => early.query(`DELETE FROM orders; ${sql}`), UNUSUAL);
    await expect(refusal).rejects.toThrow(/did not run.*has been updated/);

    await context.unrouteAll();
    const late = await story.evaluate(({ early, end }) => end(early));
    expect(late[1].rows[0][0]).toBe("2");
    expect(late).toEqual(await story.evaluate(async ({ begin, end }) => end(await begin())));
  });

  widgetTest("leaves a widget's account as it was, if it does not come", async ({ context, docs }) => {
    await context.route(REST, (route) => route.abort());
    await docs.open(`${docs.script}<lagline-widget setup="setup.sql"><pre>SELECT 1;</pre></lagline-widget>`);
    const widget = docs.widget();
    await widget.see();
    await widget.run("INSERT INTO orders VALUES ('2026-01-05', 45);");
    await expect(widget.frame).not.toContainText("could not be downloaded");
    await widget.type(`DELETE FROM orders; ${UNUSUAL}`);
    await widget.button("Run").click();
    await expect(widget.frame).toContainText(/could not be downloaded.*The account is as it was/);
    await context.unrouteAll();
    await widget.run(`${UNUSUAL} SELECT COUNT(*) || ' orders' FROM orders;`);
    await expect(widget.results).toContainText("2 orders");
    docs.faults = docs.faults.filter((fault) => !fault.includes("ERR_FAILED"));
  });
});
