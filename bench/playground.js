/** @file The playground itself: its first visit, and whether it stays responsive. */

import { Playground } from "../tests/browser/playground.js";
import { SITE, visit } from "./browser.js";
import { measureFirstVisit } from "./first-visit.js";
import { figure, table } from "./report.js";

const PLAY_SECONDS = 20;

export async function measurePlayground() {
  return `${await measureFirstVisit()}\n\n${await measurePlaying()}`;
}

function measurePlaying() {
  return visit({ folders: [SITE] }, async (page, url) => {
    const lab = new Playground(page);
    await lab.open(url);
    await lab.example("hundred tables");
    await lab.settled();
    await page.getByRole("combobox", { name: "Speed" }).selectOption("3600×");
    // The browser reports just the tasks that take over 50 ms.
    const durations = await page.evaluateHandle(() => {
      /** @type {number[]} */
      const durations = [];
      const note = (/** @type {PerformanceObserverEntryList} */ tasks) =>
        durations.push(...tasks.getEntries().map((task) => task.duration));
      new PerformanceObserver(note).observe({ type: "longtask" });
      return durations;
    });
    const clock = () => page.getByRole("group", { name: "Clock" }).innerText();
    const before = await clock();
    await lab.button("Play").click();
    await page.waitForTimeout(PLAY_SECONDS * 1000);
    if ((await clock()) === before) throw new Error("the clock did not move");
    const long = await durations.jsonValue();

    const longest = long.length > 0 ? `, the longest ${figure(Math.max(...long))} ms` : "";
    return table(
      ["The playground", "Measured"],
      [[`Main-thread tasks over 50 ms, with 100 tables at 3600× for ${PLAY_SECONDS} s`, `${long.length}${longest}`]],
    );
  });
}
