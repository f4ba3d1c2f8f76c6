/** @file A first visit to the playground over a slow connection: what it downloads, and how soon it answers. */

import { Playground } from "../tests/browser/playground.js";
import { SITE, visit } from "./browser.js";
import { Network } from "./network.js";
import { figure, median, sum, table } from "./report.js";

const SPEED = { megabits: 9, roundTripMs: 60 };
const VISITS = 3;
const STATEMENT = "SELECT 'sold ' || SUM(sales) FROM revenue;";
const ANSWER = "sold 3";

/** A download belongs to the first of these that its path matches. */
const PARTS = {
  "The engine's first part": /engine_bg/,
  "The rest of the engine": /engine_rest/,
  "The page and the editor": /./,
};

export async function measureFirstVisit() {
  const network = new Network(SITE, SPEED);
  const visits = [];
  for (let i = 0; i < VISITS; i++) visits.push(await visitOnce(network));
  const seconds = (/** @type {number[]} */ times) => {
    const [middle, least, most] = [median(times), Math.min(...times), Math.max(...times)].map(inSeconds);
    return `${middle} (${least} to ${most})`;
  };
  const times = table(
    [`A first visit at ${SPEED.megabits} Mbit/s, with a round trip of ${SPEED.roundTripMs} ms`, "Seconds"],
    [
      ["The graph shows", seconds(visits.map((it) => it.graph))],
      ["The visitor's own statement is answered", seconds(visits.map((it) => it.answer))],
    ],
  );
  return `${times}\n\n${downloads(visits[0].transfers)}`;
}

/** @param {Network} network */
function visitOnce(network) {
  network.transfers = [];
  return visit({ folders: [SITE], network }, async (page, url) => {
    const lab = new Playground(page);
    await page.addInitScript(noteTimes, ANSWER);
    await page.goto(url, { waitUntil: "commit" });
    await lab.node("revenue").waitFor();
    await lab.editor.press("ControlOrMeta+End");
    await page.keyboard.insertText(STATEMENT);
    await page.keyboard.press("ControlOrMeta+Enter");
    await page.waitForFunction(() => navigator.serviceWorker.controller, null, { polling: 500 });
    await lab.results.getByText(ANSWER).waitFor();
    const [graph, answer] = await page.evaluate(() =>
      ["graph", "answer"].map((name) => performance.getEntriesByName(name)[0].startTime),
    );
    return { graph, answer, transfers: network.transfers };
  });
}

/**
 * Runs in the page, so that the time that Playwright takes to notice is not counted.
 * @param {string} answer
 */
function noteTimes(answer) {
  new MutationObserver(() => {
    if (document.querySelector("[data-node]")) performance.mark("graph");
    if (document.querySelector('[aria-label="Results"]')?.textContent?.includes(answer)) performance.mark("answer");
  }).observe(document, { childList: true, subtree: true });
}

/** @param {Network["transfers"]} transfers */
function downloads(transfers) {
  const offline = transfers.findIndex(({ path }) => path === "/sw.js");
  /** @type {Map<string, Network["transfers"]>} */
  const groups = new Map();
  for (const [index, transfer] of transfers.entries()) {
    const part = Object.entries(PARTS).find(([, pattern]) => pattern.test(transfer.path));
    const name = index < offline && part ? part[0] : "Every file, for offline use";
    groups.set(name, [...(groups.get(name) ?? []), transfer]);
  }
  const since = (/** @type {number} */ time) => inSeconds(time - transfers[0].asked);
  return table(
    ["Download", "Gzipped KB", "From, s", "Until, s"],
    [...groups].map(([name, group]) => [
      name,
      figure(sum(group.map((it) => it.bytes)) / 1000),
      since(group[0].asked),
      since(Math.max(...group.map((it) => it.arrived ?? 0))),
    ]),
  );
}

/** @param {number} milliseconds */
const inSeconds = (milliseconds) => (milliseconds / 1000).toFixed(2);
