/**
 * @file Many accounts in one worker, none of which can harm another.
 *
 * Each has a WebAssembly instance of its own, which contains a crash. But a running request can be
 * stopped only by ending the worker. So the worker is given one request at a time, and each account
 * keeps a log of those that were answered, from which its next request rebuilds it.
 */

/** @import { SharedChannel } from "./channel.js" */
/** @import { Reply } from "./host.js" */
/** @import { Request } from "./views.js" */
import { inWorker } from "./channel.js";
import { Engines } from "./host.js";

/**
 * @typedef {object} Control
 * @property {AbortSignal} [signal] Gives the request up, and leaves the account as it was before.
 * @property {() => void} [onStart] Hears that the engine has loaded and the request's turn has come.
 */

/** A longer log is traded for the account's journal. */
const LONGEST_LOG = 200;
const PROBE = 0;
const STOPPED = { crashed: "it was stopped" };

export class Pool {
  /** @type {SharedChannel | undefined} */
  #channel;
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();
  #accounts = PROBE;

  /** A fresh account. Nothing is loaded until its first request. */
  open() {
    const tenant = new Tenant(++this.#accounts);
    return {
      /**
       * Never throws. After `crashed`, the account is as it was before the request.
       * @param {Request} request
       * @param {Control} [control]
       */
      send: (request, control = {}) => this.#inTurn(() => this.#serve(tenant, request, control)),
      /** Frees the account's memory until its next request. */
      rest: () => this.#inTurn(async () => tenant.leave()),
    };
  }

  /**
   * @template T
   * @param {() => Promise<T>} work
   */
  #inTurn(work) {
    const done = this.#last.then(work);
    this.#last = done;
    return done;
  }

  /**
   * @param {Tenant} tenant
   * @param {Request} request
   * @param {Control} control
   * @returns {Promise<Reply>}
   */
  async #serve(tenant, request, { signal, onStart }) {
    const channel = this.#channel?.isOpen() ? this.#channel : await connect();
    if ("crashed" in channel) return channel;
    this.#channel = channel;
    if (signal?.aborted) return STOPPED;
    onStart?.();
    signal?.addEventListener("abort", channel.close);
    const reply = await tenant.ask(channel, request);
    signal?.removeEventListener("abort", channel.close);
    return signal?.aborted ? STOPPED : reply;
  }
}

class Tenant {
  #number;
  /**
   * Where the account is held, if anywhere.
   * @type {SharedChannel | undefined}
   */
  #home;
  /** @type {Request[]} */
  #log = [];
  /**
   * Replayed after the log, so that no refresh is handed out twice.
   * @type {Request}
   */
  #watch = { watch: { on: false } };

  /** @param {number} number */
  constructor(number) {
    this.#number = number;
  }

  /**
   * @param {SharedChannel} channel
   * @param {Request} request
   * @returns {Promise<Reply>}
   */
  async ask(channel, request) {
    // A fresh account needs nothing of the old one, which may be what cannot be replayed.
    const fresh = typeof request === "object" && "create" in request;
    const replayed = this.#home === channel ? [] : [...(fresh ? [] : this.#log), this.#watch];
    this.#home = channel;
    for (const earlier of replayed) {
      const reply = await this.#send(channel, earlier);
      if ("crashed" in reply) return reply;
    }
    if (!fresh && request !== "save" && this.#log.length >= LONGEST_LOG) {
      const reply = await this.ask(channel, "save");
      if ("crashed" in reply) return reply;
    }
    const reply = await this.#send(channel, request);
    this.#note(request, reply);
    return reply;
  }

  leave() {
    this.#home?.release(this.#number);
    this.#home = undefined;
  }

  /**
   * @param {SharedChannel} channel
   * @param {Request} request
   */
  async #send(channel, request) {
    const sent = await channel.send(request, this.#number);
    // The log must hold only requests that ran, and a replay must leave none out.
    const reply = "response" in sent && sent.unavailable ? { crashed: sent.unavailable } : sent;
    if ("crashed" in reply) this.leave();
    return reply;
  }

  /**
   * @param {Request} request
   * @param {Reply} reply
   */
  #note(request, reply) {
    if ("crashed" in reply) return;
    const { response } = reply;
    if (response !== "done" && "saved" in response) {
      // Saved work does not hold the template variables.
      const variables = this.#log.filter((it) => typeof it === "object" && "set_variables" in it);
      this.#log = [...variables.slice(-1), { open: response }];
    } else if (typeof request === "string") this.#log.push(request);
    else if ("watch" in request) this.#watch = request;
    else if ("create" in request && response === "done") this.#log = [request];
    else this.#log.push(request);
  }
}

/**
 * A worker, or else this thread, where the page's policy allows no worker.
 * @returns {Promise<SharedChannel | { crashed: string }>}
 */
async function connect() {
  let crashed = "";
  for (const open of [inWorker, betweenTasks]) {
    try {
      const channel = open();
      const reply = await channel.send("overview", PROBE);
      channel.release(PROBE);
      if ("response" in reply) return channel;
      ({ crashed } = reply);
      await channel.close();
    } catch (error) {
      crashed = String(error);
    }
  }
  return { crashed };
}

/**
 * In this thread, with a pause before each request in which the page can draw and take input.
 * @returns {SharedChannel}
 */
function betweenTasks() {
  const engines = new Engines();
  let open = true;
  return {
    async send(request, account) {
      await new Promise((resolve) => setTimeout(resolve));
      return open ? engines.send(request, account) : STOPPED;
    },
    release: (account) => engines.release(account),
    isOpen: () => open,
    close: async () => void (open = false),
  };
}
