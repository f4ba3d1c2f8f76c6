/**
 * @file The engine in a module worker, in a browser or in Node.
 *
 * Post `{ id, request }` and get back `{ id, response }` or `{ id, crashed }`, in order. A number in
 * `account` picks one of many accounts, and `{ release: account }` frees it. `{ download: port }` starts
 * the engine's download ahead of any request, and posts to the port when that has ended.
 */

/** @import { Request } from "./views.js" */
import { loadCode } from "./code.js";
import { Engines } from "./host.js";

const engines = new Engines();
const parent = globalThis.process?.getBuiltinModule?.("node:worker_threads").parentPort;

/** @typedef {{ id: unknown, request: Request, account?: number }} Question */

/** @param {Question | { release: number } | { download: MessagePort }} message */
async function answer(message) {
  if ("download" in message) return download(message.download);
  if ("release" in message) return engines.release(message.release);
  const reply = await engines.send(message.request, message.account);
  (parent ?? globalThis).postMessage({ id: message.id, ...reply });
}

/**
 * A failure is reported to the first request that meets it.
 * @param {MessagePort} port
 */
async function download(port) {
  const code = await loadCode().catch(() => undefined);
  await code?.settled();
  port.postMessage("ended");
}

if (parent) parent.on("message", answer);
else addEventListener("message", (event) => answer(event.data));
