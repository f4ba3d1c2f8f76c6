/** @file Starts the playground, and has the site kept for offline use. */

import { ignoreDoubleClicks } from "../widget/clicks.js";
import { keepFocus } from "../widget/focus.js";
import init, { playground } from "../widget/lagline-web.js";

const version = document.querySelector('meta[name="lagline-version"]')?.getAttribute("content");

try {
  await init();
  ignoreDoubleClicks(window);
  keepFocus(document.body);
  playground();
} catch (error) {
  const sentence = "Lagline could not be loaded. Check your connection, then reload the page.";
  document.querySelector(".splash")?.replaceChildren(sentence);
  throw error;
} finally {
  // Without a service worker, which takes HTTPS or localhost, the site still works online.
  if (version && navigator.serviceWorker) keepOffline(navigator.serviceWorker).catch(() => {});
}

/** @param {ServiceWorkerContainer} workers */
async function keepOffline(workers) {
  // web/src/components/update.rs listens for this event.
  workers.onmessage = ({ data }) => data !== version && dispatchEvent(new Event("lagline-update"));
  const askVersion = () => workers.controller?.postMessage("version");
  workers.addEventListener("controllerchange", askVersion);
  askVersion();

  const registration = await workers.register("sw.js", { updateViaCache: "none" });
  // A browser looks for an update on each visit, but a tab can stay open for weeks.
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden && navigator.onLine) registration.update().catch(() => {});
  });
}
