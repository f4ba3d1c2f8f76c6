/**
 * @file The engine in a module worker, in a browser or in Node.
 *
 * Post `{ id, request }` and get back `{ id, response }` or `{ id, crashed }`, in order. A number in
 * `account` picks one of many accounts, and `{ release: account }` frees it.
 */

/** @import { Request } from "./views.js" */
import { Engines } from "./host.js";

const engines = new Engines();
const parent = globalThis.process?.getBuiltinModule?.("node:worker_threads").parentPort;

/** @param {{ id: unknown, request: Request, account?: number } | { release: number }} message */
async function answer(message) {
  if ("release" in message) return engines.release(message.release);
  const reply = await engines.send(message.request, message.account);
  (parent ?? globalThis).postMessage({ id: message.id, ...reply });
}

if (parent) parent.on("message", answer);
else addEventListener("message", (event) => answer(event.data));
