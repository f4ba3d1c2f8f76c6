/** @file Two ways to reach an engine, in this thread or in a worker, behind one interface. */

/** @import { Reply } from "./host.js" */
/** @import { Request } from "./views.js" */
import { startEngine } from "./host.js";

/**
 * @typedef {object} Channel
 * @property {(request: Request) => Promise<Reply>} send Requests run in the order they are sent.
 * @property {() => Promise<void>} close Answers whatever is pending with `crashed`.
 */

/**
 * A channel to many accounts, which it tells apart by number.
 * @typedef {object} SharedChannel
 * @property {(request: Request, account?: number) => Promise<Reply>} send
 * @property {(account: number) => void} release Frees an account's memory.
 * @property {() => boolean} isOpen
 * @property {() => Promise<void>} close
 */

/** @returns {Promise<Channel>} */
export async function inThisThread() {
  return { send: await startEngine(), close: async () => {} };
}

/** @returns {SharedChannel} */
export function inWorker() {
  /** @type {Map<number, (reply: Reply) => void>} */
  const pending = new Map();
  let nextId = 0;
  /** @type {Reply | undefined} */
  let ended;

  /** @type {Events} */
  const events = {
    onReply({ id, ...reply }) {
      pending.get(id)?.(reply);
      pending.delete(id);
      if (pending.size === 0) worker.onIdle?.();
    },
    onEnd(crashed) {
      ended ??= { crashed };
      for (const resolve of pending.values()) resolve(ended);
      pending.clear();
    },
  };
  const threads = globalThis.process?.getBuiltinModule?.("node:worker_threads");
  const worker = threads ? nodeWorker(threads, events) : webWorker(events);

  return {
    send: async (request, account) =>
      ended ??
      new Promise((resolve) => {
        const id = nextId++;
        worker.post({ id, request, account });
        pending.set(id, resolve);
      }),
    release: (account) => worker.post({ release: account }),
    isOpen: () => !ended,
    async close() {
      events.onEnd("the worker was ended");
      await worker.terminate();
    },
  };
}

/**
 * @typedef {{ onReply(reply: Reply & { id: number }): void, onEnd(reason: string): void }} Events
 * @typedef {{ post(message: object): void, terminate(): unknown, onIdle?(): void }} Thread
 */

/**
 * @param {Events} events
 * @returns {Thread}
 */
function webWorker({ onReply, onEnd }) {
  // Bundlers find a worker by the exact form of the first expression.
  const worker =
    new URL(import.meta.url).origin === globalThis.origin
      ? new Worker(new URL("./worker.js", import.meta.url), { type: "module" })
      : new Worker(importerOf(new URL("./worker.js", import.meta.url)), { type: "module" });
  worker.onmessage = (event) => onReply(event.data);
  worker.onerror = (event) => onEnd(event.message ?? "the worker could not be loaded");
  return { post: (message) => worker.postMessage(message), terminate: () => worker.terminate() };
}

/**
 * A worker's script must come from the page's origin, but may import from another.
 * @param {URL} url
 */
function importerOf(url) {
  const script = `import ${JSON.stringify(url.href)};`;
  return URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
}

/**
 * @param {typeof import("node:worker_threads")} threads
 * @param {Events} events
 * @returns {Thread}
 */
function nodeWorker(threads, { onReply, onEnd }) {
  // Flags such as --input-type would be inherited, and a worker refuses them.
  const worker = new threads.Worker(new URL("./worker.js", import.meta.url), { execArgv: [] });
  worker.on("message", onReply);
  worker.on("error", (error) => onEnd(error.message));
  worker.on("exit", () => onEnd("the worker exited"));
  // It keeps the process alive only while an answer is awaited.
  return {
    post(message) {
      worker.postMessage(message);
      worker.ref();
    },
    onIdle: () => worker.unref(),
    terminate: () => worker.terminate(),
  };
}
