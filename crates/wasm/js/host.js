/**
 * @file Runs engines in the calling thread, in a browser or in Node.
 *
 * An engine starts with the first part of its code, and traps if a request calls into the rest
 * before that has arrived. A trap unwinds nothing, so its memory cannot be trusted again. Until it is
 * whole, an engine therefore keeps a log of its requests. After such a trap it waits for the rest, and
 * a new instance repeats the log, which gives the same account because the engine is deterministic.
 */

/** @import { Code } from "./code.js" */
/** @import { Request, Response } from "./views.js" */
import { loadCode } from "./code.js";
import bindings from "./engine.js";

/**
 * `unavailable` says why the code that a request needs could not be fetched. That request changed
 * nothing, and may be sent again. Its response is a failure that says the same.
 * @typedef {{ response: Response, unavailable?: string } | { crashed: string }} Reply
 */

/** Once its log would take this many milliseconds to repeat, an engine waits for the rest. */
const LONGEST_REPEAT = 5000;

/** @param {unknown} error */
const describe = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Starts an engine with a default account, and gives the function that puts a request to it.
 * Requests run in the order in which they are put. Neither function throws: an engine that failed
 * to load, or has crashed, answers `crashed` from then on.
 * @returns {Promise<(request: Request) => Promise<Reply>>}
 */
export async function startEngine() {
  /** @type {Engine | undefined} */
  let engine;
  let crashed = "";
  try {
    const code = await loadCode();
    engine = new Engine(code, await Instance.of(code));
  } catch (error) {
    crashed = `the engine could not be loaded: ${describe(error)}`;
  }
  /** @param {Request} request */
  const answer = async (request) => {
    try {
      if (engine) return await engine.answer(request);
    } catch (error) {
      engine = undefined;
      crashed = describe(error);
    }
    return { crashed };
  };
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  return (request) => {
    const reply = last.then(() => answer(request));
    // A large reply is not kept alive.
    last = reply.then(() => {});
    return reply;
  };
}

/** One account, which outlives an instance that trapped for lack of code. */
class Engine {
  #code;
  #instance;
  /** @type {Request[]} */
  #log = [];
  /** The milliseconds that the requests in the log took. */
  #logTime = 0;

  /**
   * @param {Code} code
   * @param {Instance} instance
   */
  constructor(code, instance) {
    this.#code = code;
    this.#instance = instance;
  }

  /**
   * Call it for one request at a time. If it throws, the engine has crashed.
   * @param {Request} request
   * @returns {Promise<Reply>}
   */
  async answer(request) {
    if (!this.#instance.isWhole) {
      if (this.#logTime > LONGEST_REPEAT) await this.#code.settled();
      await this.#instance.complete(this.#code);
    }
    if (!this.#instance.isWhole) return this.#attempt(request);
    this.#log = [];
    return { response: this.#instance.handle(request) };
  }

  /**
   * @param {Request} request
   * @returns {Promise<Reply>}
   */
  async #attempt(request) {
    try {
      const start = performance.now();
      const response = this.#instance.handle(request);
      this.#logTime += performance.now() - start;
      this.#log.push(request);
      return { response };
    } catch (error) {
      // A trap with another cause comes again once the engine is whole.
      if (!(error instanceof WebAssembly.RuntimeError)) throw error;
    }
    const failure = await this.#code.fetchRest().catch(describe);
    this.#instance = await Instance.of(this.#code);
    for (const earlier of this.#log) this.#instance.handle(earlier);
    return failure === undefined ? this.answer(request) : unavailable(failure);
  }
}

/** A WebAssembly instance, with a memory of its own. */
class Instance {
  #exports;
  #engine;

  /**
   * With all the code that has arrived.
   * @param {Code} code
   */
  static async of(code) {
    const glue = bindings();
    const exports = await glue({ module_or_path: code.first });
    const instance = new Instance(exports, new glue.Engine(), !code.isSplit);
    await instance.complete(code);
    return instance;
  }

  /**
   * @param {WebAssembly.Exports} exports
   * @param {{ handle(request: Request): Response }} engine
   * @param {boolean} isWhole
   */
  constructor(exports, engine, isWhole) {
    this.#exports = exports;
    this.#engine = engine;
    this.isWhole = isWhole;
  }

  /**
   * Adds the rest, if it has arrived. It fills the gaps in the first part's table of functions.
   * @param {Code} code
   */
  async complete({ rest }) {
    if (!rest) return;
    await WebAssembly.instantiate(rest, { first: this.#exports });
    this.isWhole = true;
  }

  /** @param {Request} request */
  handle(request) {
    return this.#engine.handle(request);
  }
}

/**
 * @param {string} cause
 * @returns {Reply}
 */
function unavailable(cause) {
  const reason = `a part of the engine could not be downloaded (${cause})`;
  const message = `This step did not run, because ${reason}. Check your connection, and try again.`;
  const position = { line: 0, column: 0, range: { start: 0, end: 0 } };
  const failure = { code: null, sqlstate: "XX000", message, help: null, fixes: [], ...position };
  return { response: { failed: { kind: "internal", ...failure } }, unavailable: reason };
}

/** Engines by number, each started when it is first asked. A trap in one harms no other. */
export class Engines {
  /** @type {Map<number, ReturnType<typeof startEngine>>} */
  #started = new Map();

  /**
   * Requests that come while an engine loads wait here, and resume in the order in which they came.
   * @param {Request} request
   */
  async send(request, account = 0) {
    const engine = this.#started.get(account) ?? startEngine();
    this.#started.set(account, engine);
    return (await engine)(request);
  }

  /** @param {number} account */
  release(account) {
    this.#started.delete(account);
  }
}
