/**
 * @file The engine in a module worker, in a browser or in Node.
 *
 * Post `{ id, request }` and get back `{ id, response }` or `{ id, crashed }`, in order.
 */

/** @import { Request } from "./views.js" */
import { startEngine } from "./host.js";

const engine = startEngine();
const parent = globalThis.process?.getBuiltinModule?.("node:worker_threads").parentPort;

/** @param {{ id: unknown, request: Request }} message */
async function answer({ id, request }) {
  // Messages that come while it loads wait here, and resume in the order in which they came.
  const handle = await engine;
  (parent ?? globalThis).postMessage({ id, ...handle(request) });
}

if (parent) parent.on("message", answer);
else addEventListener("message", (event) => answer(event.data));
