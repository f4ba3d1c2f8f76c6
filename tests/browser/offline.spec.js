// The site works offline after one visit, and is updated whole or not at all.
import { execFileSync } from "node:child_process";
import { appendFile, cp, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execPath } from "node:process";
import { fileURLToPath } from "node:url";
import { expect, test } from "@playwright/test";
import { LIBRARY, Playground } from "./playground.js";
import { SITE, serve } from "./serve.js";

const STAMP = fileURLToPath(new URL("../../web/offline/stamp.js", import.meta.url));

test.use({ serviceWorkers: "allow" });

/** @param {import("@playwright/test").Page} page */
const versionOf = (page) => page.locator('meta[name="lagline-version"]').getAttribute("content");

/**
 * A file that is loaded late, as the page is given it.
 * @param {import("@playwright/test").Page} page
 */
const workerOf = (page) => page.evaluate(async () => (await fetch("pkg/worker.js")).text());

/**
 * Looks for an update, and waits until it has been taken or refused.
 * @param {import("@playwright/test").Page} page
 */
const update = (page) =>
  page.evaluate(async () => {
    const registration = await navigator.serviceWorker.ready;
    await registration.update();
    const worker = registration.installing;
    while (worker && !["activated", "redundant"].includes(worker.state)) {
      await new Promise((changed) => (worker.onstatechange = changed));
    }
    return worker?.state;
  });

test("an update is whole, leaves open pages alone, and works offline", async ({ page, context }) => {
  const folder = await mkdtemp(join(tmpdir(), "lagline-"));
  await cp(SITE, folder, { recursive: true });
  const stamp = () => execFileSync(execPath, [STAMP, folder]);
  stamp();
  /** @type {Record<string, string>} */
  const stale = {};
  const site = await serve({ folder, files: stale });
  try {
    const lab = new Playground(page);
    await lab.open(site.url);
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    await lab.runAll(LIBRARY);
    const first = await versionOf(page);

    // Halfway through a deployment, the host still has one old file.
    stale["pkg/worker.js"] = await readFile(join(folder, "pkg/worker.js"), "utf8");
    await appendFile(join(folder, "pkg/worker.js"), "// second");
    stamp();
    expect(await update(page)).toBe("redundant");
    await expect(lab.button("Reload")).toHaveCount(0);

    delete stale["pkg/worker.js"];
    expect(await update(page)).toBe("activated");
    await expect(lab.messages).toContainText("A new version");
    site.close();

    const other = await context.newPage();
    await other.goto(`${site.url}embed.html#sql=SELECT+1`);
    await expect(other.getByRole("timer")).toBeVisible();
    expect(await workerOf(other)).toContain("// second");
    expect(await workerOf(page)).not.toContain("// second");
    await other.close();

    await lab.add("INSERT INTO loans VALUES ('west', '2025-03-02');");
    await Promise.all([page.waitForEvent("load"), lab.button("Reload").click()]);
    await lab.settled();
    expect(await versionOf(page)).not.toBe(first);
    await expect(lab.button("Reload")).toHaveCount(0);
    await lab.add("SELECT COUNT(*) || ' loans' FROM loans;");
    await expect(lab.results).toContainText("3 loans");

    // Every file that a page may come to need is there, and the first version has been let go.
    await lab.open(`${site.url}index.html?again`);
    const worker = await readFile(join(folder, "sw.js"), "utf8");
    const paths = [...worker.matchAll(/"(.+)": "sha256-/g)].map(([, path]) => path);
    expect(paths).toContain("pkg/engine_bg.wasm");
    await page.evaluate((paths) => Promise.all(paths.map((path) => fetch(path))), paths);
    await expect.poll(() => page.evaluate(() => caches.keys())).toHaveLength(1);
  } finally {
    site.close();
    await rm(folder, { recursive: true });
  }
});
