/**
 * @file Starts the playground, and has the site kept for offline use.
 *
 * A first visit's downloads take turns, in the order in which they are needed: the page, the engine,
 * and then all that is kept for offline use.
 */

import { ignoreDoubleClicks } from "../widget/clicks.js";
import { keepFocus } from "../widget/focus.js";
import init, { playground } from "../widget/lagline-web.js";

/** In milliseconds. A worker that is stopped never says that the engine has arrived. */
const LONGEST_WAIT = 30_000;

const version = document.querySelector('meta[name="lagline-version"]')?.getAttribute("content");

/**
 * Its scripts load beside the page's own module.
 * @type {Worker | undefined}
 */
let worker;
let engineArrived = Promise.resolve();

try {
  worker = new Worker("pkg/worker.js", { type: "module" });
  // The page then starts another, and reports what becomes of that.
  worker.onerror = () => (worker = undefined);
  await init();
  if (worker) engineArrived = downloadEngine(worker);
  ignoreDoubleClicks(window);
  keepFocus(document.body);
  playground(worker);
} catch (error) {
  const sentence = "Lagline could not be loaded. Check your connection, then reload the page.";
  document.querySelector(".splash")?.replaceChildren(sentence);
  throw error;
} finally {
  // Without a service worker, which takes HTTPS or localhost, the site still works online.
  if (version && navigator.serviceWorker) keepOffline(navigator.serviceWorker).catch(() => {});
}

/**
 * @param {Worker} worker
 * @returns {Promise<void>}
 */
function downloadEngine(worker) {
  const { port1, port2 } = new MessageChannel();
  worker.postMessage({ download: port2 }, [port2]);
  return new Promise((resolve) => {
    port1.onmessage = () => resolve();
    setTimeout(resolve, LONGEST_WAIT);
  });
}

/** @param {ServiceWorkerContainer} workers */
async function keepOffline(workers) {
  // web/src/components/update.rs listens for this event.
  workers.onmessage = ({ data }) => data !== version && dispatchEvent(new Event("lagline-update"));
  const askVersion = () => workers.controller?.postMessage("version");
  workers.addEventListener("controllerchange", askVersion);
  askVersion();

  await engineArrived;
  const registration = await workers.register("sw.js", { updateViaCache: "none" });
  // A browser looks for an update on each visit, but a tab can stay open for weeks.
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden && navigator.onLine) registration.update().catch(() => {});
  });
}
