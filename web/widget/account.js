/**
 * @file The account behind one widget, or behind all that give the same name. To a widget, a fresh
 * account is one in which the setup has run.
 */

/** @import { Reply } from "../../crates/wasm/js/host.js" */
/** @import { Control } from "../../crates/wasm/js/pool.js" */
/** @import { Refresh, Request } from "../../crates/wasm/js/views.js" */
/** @import { Problem, Setup } from "./source.js" */
import { Pool } from "../../crates/wasm/js/pool.js";

/**
 * @typedef {object} Member
 * @property {() => void} configure Hears that the setup, or a problem with it, has changed.
 * @property {(replaced: boolean) => void} catchUp Hears that another member changed the account.
 * @property {() => void} pause
 */

/** @typedef {{ account: Account, name: string }} SlowSetup */

/** A setup that takes this many milliseconds is said to be slow. */
export const SLOW = 1500;

const pool = new Pool();
/**
 * The setup that is holding the engine up, if one is.
 * @type {SlowSetup | undefined}
 */
let slow;
/**
 * The members of every account.
 * @type {Set<Member>}
 */
const everyone = new Set();
/**
 * Those that have a member on the page.
 * @type {Map<string, Account>}
 */
const named = new Map();

/** @param {Request} request */
export function empties(request) {
  return request === "start_over" || (typeof request === "object" && "create" in request);
}

export class Account {
  #name;
  #engine = pool.open();
  /** @type {Set<Member>} */
  #members = new Set();
  /** @type {Setup[]} */
  #setups = [];
  /**
   * The setups that have run, and what each failed with.
   * @type {Map<Setup, Problem | undefined>}
   */
  #ran = new Map();
  #watching = false;
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();

  /**
   * @param {string | null} name
   * @param {Account | undefined} former The widget's own, if it has been on the page before.
   */
  static for(name, former) {
    return named.get(name ?? "") ?? former ?? new Account(name);
  }

  /** @param {string | null} name */
  constructor(name) {
    this.#name = name;
  }

  get scripts() {
    return this.#setups.map(({ sql }) => sql);
  }

  get problems() {
    return this.#setups.flatMap((setup) => setup.problem ?? this.#ran.get(setup) ?? []);
  }

  /** A sentence on the setup that it is waiting for. */
  get delay() {
    if (!slow) return undefined;
    if (slow.account === this) return `${slow.name} is still running.`;
    return "The setup of another example on this page is still running. This one waits for it.";
  }

  /**
   * @param {Member} member
   * @param {Setup[]} setups Each runs once, however many members bring it.
   */
  join(member, setups) {
    this.#members.add(member);
    everyone.add(member);
    if (this.#name) named.set(this.#name, this);
    const key = (/** @type {Setup} */ { sql, name, isExample }) => (isExample ? name : sql || name);
    for (const setup of setups) {
      if (!this.#setups.some((known) => key(known) === key(setup))) this.#setups.push(setup);
    }
  }

  /** @param {Member} member */
  leave(member) {
    this.#members.delete(member);
    everyone.delete(member);
    if (this.#members.size > 0) return;
    if (this.#name && named.get(this.#name) === this) named.delete(this.#name);
    this.#inTurn(this.#engine.rest);
  }

  /** @param {Member} member */
  others(member) {
    return [...this.#members].filter((other) => other !== member);
  }

  /**
   * @param {Request} request
   * @param {Control} control
   * @param {(reply: Reply) => void} answer Called before the next request starts, which it may abort.
   */
  ask(request, control, answer) {
    this.#inTurn(async () => {
      if (empties(request)) {
        const reply = await this.#engine.send(request, control);
        if ("response" in reply) this.#ran.clear();
        answer((await this.#setUp(control)) ?? reply);
      } else {
        answer((await this.#setUp(control)) ?? (await this.#engine.send(request, control)));
      }
    });
  }

  /**
   * The refreshes that have finished since the last call, but for those of the setup.
   * @returns {Promise<Refresh[]>}
   */
  async finished() {
    const reply = await this.#inTurn(() => this.#engine.send("take_finished"));
    const response = "response" in reply ? reply.response : "done";
    return response !== "done" && "refreshes" in response ? response.refreshes : [];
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
   * Runs the setups that have not run. Gives the reply that cut that short, if one did.
   * @param {Control} control
   */
  async #setUp(control) {
    const due = this.#setups.filter((setup) => !this.#ran.has(setup));
    if (due.length === 0 && this.#watching) return undefined;
    this.#watching = false;
    // An engine that cannot load fails here, and the setup is not blamed.
    let reply = await this.#engine.send({ watch: { on: false } }, control);
    for (const setup of due) {
      if ("crashed" in reply) break;
      reply = await this.#run(setup, control);
      this.#ran.set(setup, problemOf(setup, reply));
    }
    for (const member of this.#members) {
      member.configure();
      if (due.some((setup) => this.#ran.has(setup))) member.catchUp(false);
    }
    if ("response" in reply) reply = await this.#engine.send({ watch: { on: true } }, control);
    this.#watching = "response" in reply;
    return this.#watching ? undefined : reply;
  }

  /**
   * @param {Setup} setup
   * @param {Control} control
   */
  async #run(setup, { signal, onStart }) {
    if (setup.variables) {
      const given = [...this.#ran.keys(), setup].map(({ variables }) => variables);
      return this.#engine.send({ set_variables: Object.assign({}, ...given) }, { signal, onStart });
    }
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    let timer;
    const startTimer = () => {
      onStart?.();
      timer = setTimeout(() => tellEveryone({ account: this, name: setup.name }), SLOW);
    };
    const run = { script: setup.sql, keep_going: false, max_rows: 0, fix: false, typed: false };
    const reply = await this.#engine.send({ run }, { signal, onStart: startTimer });
    clearTimeout(timer);
    if (slow) tellEveryone(undefined);
    return reply;
  }
}

/** @param {SlowSetup | undefined} news */
function tellEveryone(news) {
  slow = news;
  for (const member of everyone) member.configure();
}

/**
 * @param {Setup} setup
 * @param {Reply} reply
 * @returns {Problem | undefined}
 */
function problemOf({ name, sql, isExample }, reply) {
  if ("crashed" in reply) return { title: `${name} did not finish:`, message: `${reply.crashed}.` };
  const { response } = reply;
  if (response === "done") return undefined;
  if ("failed" in response) return { title: `${name} failed.`, message: response.failed.message };
  const error = "ran" in response ? response.ran.at(-1)?.error : undefined;
  if (!error || isExample) return undefined;
  const line = sql.split("\n")[error.line - 1]?.trim().slice(0, 200);
  return { title: `${name} failed on line ${error.line}.`, message: error.message, line };
}
