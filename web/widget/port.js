/** @file A widget's account, behind as much of a Worker as `web/src/browser/worker.rs` uses. */

/** @import { Reply } from "../../crates/wasm/js/host.js" */
/** @import { Request } from "../../crates/wasm/js/views.js" */
/** @import { Account } from "./account.js" */

export class Port extends EventTarget {
  #account;
  #observe;
  #stopper = new AbortController();
  #running = false;

  /**
   * @param {Account} account
   * @param {(request: Request, reply: Reply) => void} observe Sees each reply first, until it is ended.
   */
  constructor(account, observe) {
    super();
    this.#account = account;
    this.#observe = observe;
  }

  /** Whether the engine is not at work for this port. Stopping the port would then gain nothing. */
  get queued() {
    return !this.#running;
  }

  /** @param {{ id: number, request: Request }} message */
  postMessage({ id, request }) {
    const control = { signal: this.#stopper.signal, onStart: () => (this.#running = true) };
    this.#account.ask(request, control, (reply) => {
      this.#running = false;
      if (!control.signal.aborted) this.#observe(request, reply);
      this.dispatchEvent(new MessageEvent("message", { data: { id, ...reply } }));
    });
  }

  terminate() {
    this.#stopper.abort();
  }
}
