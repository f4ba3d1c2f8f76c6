/**
 * @file The service worker, which keeps the site for offline use. `stamp.js` builds it.
 *
 * Invariant: a page gets all its files from one version. A version is used only once every file of
 * it is cached and matches its digest. From then on it serves each page that opens, while a page
 * that is open stays pinned to the version that served it.
 */

/* global VERSION, FILES */

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const { scope } = worker.registration;
/** An origin may host the site more than once. */
const PREFIX = `lagline ${scope} `;
const CURRENT = PREFIX + VERSION;
/** A pin is an empty entry in the version's cache, under this and the client's id. */
const PINS = `${scope}.pins/`;

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));
worker.addEventListener("message", (event) => event.source?.postMessage(VERSION));
worker.addEventListener("fetch", (event) => {
  if (event.request.method !== "GET" || !event.request.url.startsWith(scope)) return;
  event.respondWith(serve(event));
});

async function install() {
  const isManual = (/** @type {[string, string]} */ [path]) => path.startsWith("manual/");
  const entries = Object.entries(FILES);
  // A reader of the manual may be about to open the playground, so its files come first.
  const files = await Promise.all(entries.filter((file) => !isManual(file)).map(download));
  files.push(...(await Promise.all(entries.filter(isManual).map(download))));
  const cache = await caches.open(CURRENT);
  await Promise.all(files.map(([url, response]) => cache.put(url, response)));
  await worker.skipWaiting();
}

/**
 * Fails while a deployment is half done. The browser tries again on the next visit.
 * @param {[string, string]} file Its path and its digest.
 * @returns {Promise<[URL, Response]>}
 */
async function download([path, integrity]) {
  const url = new URL(path, scope);
  // Some hosts add to each page that they serve, so a page is known by its version instead.
  const isPage = path.endsWith(".html");
  const response = await fetch(url, { cache: "no-cache", integrity: isPage ? "" : integrity });
  const body = await response.blob();
  if (!response.ok || (isPage && !(await body.text()).includes(VERSION))) {
    throw new Error(`${path} is not of version ${VERSION}`);
  }
  // Made anew, because a response that was redirected cannot answer a navigation.
  return [url, new Response(body, { headers: response.headers })];
}

/** Takes on the page of a first visit, so that it too can do without the network. */
async function activate() {
  for (const { id } of await worker.clients.matchAll({ includeUncontrolled: true, type: "all" })) {
    if (!(await versionOf(id))) await pin(id, CURRENT);
  }
  await worker.clients.claim();
}

/** @param {FetchEvent} event */
async function serve(event) {
  const { request, clientId, resultingClientId } = event;
  const opening = request.mode === "navigate";
  const url = request.url.replace(/[?#].*/, "").replace(/\/$/, "/index.html");
  try {
    const version = (!opening && (await versionOf(clientId))) || CURRENT;
    // A page's workers are clients too. With no room for a pin, the files can still be served.
    if (resultingClientId) await pin(resultingClientId, version).catch(() => {});
    if (opening) event.waitUntil(tidy());
    const kept = await caches.match(url, { cacheName: version, ignoreVary: true });
    if (kept) return kept;
  } catch {
    // The browser has taken its storage away.
  }
  return fetch(request);
}

async function versions() {
  return (await caches.keys()).filter((name) => name.startsWith(PREFIX));
}

/** @param {string} client */
async function versionOf(client) {
  for (const cacheName of await versions()) {
    if (await caches.match(PINS + client, { cacheName })) return cacheName;
  }
  return undefined;
}

/**
 * @param {string} client
 * @param {string} version
 */
async function pin(client, version) {
  await (await caches.open(version)).put(PINS + client, new Response());
}

/** Drops the pins of clients that have gone, and the other versions that have no pin left. */
async function tidy() {
  for (const version of await versions()) {
    const cache = await caches.open(version);
    let used = version === CURRENT;
    for (const { url } of await cache.keys()) {
      if (!url.startsWith(PINS)) continue;
      if (await worker.clients.get(url.slice(PINS.length))) used = true;
      else await cache.delete(url);
    }
    // A version that is on its way in has no pins yet.
    const { installing, waiting, active } = worker.registration;
    const arriving = installing || waiting || active?.state !== "activated";
    if (!used && !arriving) await caches.delete(version);
  }
}
