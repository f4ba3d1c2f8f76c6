/** @file The package `lagline`: a simulated Snowflake account, for browsers and Node. */

/** @import { Channel } from "./channel.js" */
/** @import { Error as Failure, Request, Response } from "./views.js" */
import { inThisThread, inWorker } from "./channel.js";
import { importRequest } from "./load.js";

/**
 * @typedef {import("./views.js").Column} Column
 * @typedef {import("./views.js").DbtPlan} DbtPlan
 * @typedef {import("./views.js").Export} Export
 * @typedef {import("./views.js").ErrorKind} ErrorKind
 * @typedef {import("./views.js").Finding} Finding
 * @typedef {import("./views.js").Fix} Fix
 * @typedef {import("./views.js").Impact} Impact
 * @typedef {import("./views.js").LimitOptions} Limits
 * @typedef {import("./load.js").LoadOptions} LoadOptions
 * @typedef {import("./views.js").Notice} Notice
 * @typedef {import("./views.js").Outcome} Outcome
 * @typedef {import("./views.js").Refresh} Refresh
 * @typedef {import("./views.js").Staleness} Staleness
 * @typedef {import("./views.js").Tuning} Tuning
 */

/**
 * @typedef {object} Options
 * @property {number} [seed] Seeds every random function. The default is 0.
 * @property {string | Date} [start] The clock's first reading. The default is 2026-01-05 00:00:00 UTC.
 * @property {Limits} [limits] Replaces the default of each limit that is given.
 * @property {Record<string, string | number>} [variables] Values for each script's template variables.
 * @property {boolean} [worker] Runs the engine in a worker instead of the calling thread.
 */

/**
 * @typedef {object} QueryResult
 * @property {Column[]} columns
 * @property {(string | null)[][]} rows Cells are text, so that no digit is lost.
 * @property {Notice[]} notices
 */

/**
 * Every combination of the lists is tried. An empty list leaves its setting alone.
 * @typedef {object} TuneOptions
 * @property {string} [duration] How long each runs. The default is "1 day".
 * @property {string} [table] The default is all dynamic tables that have a target lag.
 * @property {string[]} [lags] The default is 1, 5 and 15 minutes, and 1 hour.
 * @property {string[]} [sizes] Such as "SMALL".
 * @property {string[]} [modes] INCREMENTAL, ADAPTIVE or FULL.
 * @property {number[]} [autoSuspends] In seconds. The default is 60 and 600.
 */

/** @satisfies {Record<keyof Limits, true>} */
const LIMITS = {
  statement_bytes: true,
  script_bytes: true,
  memory_bytes: true,
  rows: true,
  wait_events: true,
  wait_days: true,
  dynamic_tables: true,
  work: true,
};

/** For an error that arises on this side of the engine. */
const SQLSTATES = { rejected: "22000", not_simulated: "0A000", limit: "54000", internal: "XX000" };

/** An error from the engine, with the same fields as the `error` of an outcome. */
export class LaglineError extends Error {
  /** @param {Pick<Failure, "kind" | "message"> & Partial<Failure>} failure */
  constructor(failure) {
    const { kind, message, code = null, help = null, line, column, range, fixes = [] } = failure;
    super(message);
    this.name = "LaglineError";
    this.kind = kind;
    /** Snowflake's code, where one is documented. */
    this.code = code;
    this.sqlstate = failure.sqlstate ?? SQLSTATES[kind];
    /** The name of the object that does not exist, if that is the cause. */
    this.missing = failure.missing;
    this.help = help;
    this.line = line;
    this.column = column;
    /** UTF-16 offsets into the script. */
    this.range = range;
    this.fixes = fixes;
  }
}

/** One simulated account. Calls run in the order in which they are made. */
export class Lagline {
  /** @type {Channel | undefined} */
  #channel;

  /** @type {Set<{ listener: (refresh: Refresh) => void }>} */
  #subscriptions = new Set();

  /**
   * After `Lagline.open`, a sentence for each step that replayed differently than it first ran.
   * @type {string[]}
   */
  divergences = [];

  /**
   * Starts a fresh account.
   * @param {Options} [options]
   * @returns {Promise<Lagline>}
   */
  static async create(options = {}) {
    expectKeys(options, ["seed", "start", "limits", "variables", "worker"], "option");
    const { seed, start, limits = {}, variables, worker } = options;
    expectKeys(limits, Object.keys(LIMITS), "limit");
    expectWhole({ seed, ...limits });
    const text = start instanceof Date ? start.toISOString().replace("T", " ").slice(0, -1) : start;
    expect(text === undefined || typeof text === "string", "start must be a string or a Date");
    return Lagline.#start([{ create: { seed, start: text, limits: { ...limits } } }, setting(variables)], worker);
  }

  /**
   * Restores the account that `save` gave. It is refused if it does not fit within `limits`.
   * @param {string} saved
   * @param {Pick<Options, "worker" | "limits" | "variables">} [options]
   * @returns {Promise<Lagline>}
   */
  static async open(saved, options = {}) {
    expect(typeof saved === "string", "saved must be the string that save() gave");
    expectKeys(options, ["worker", "limits", "variables"], "option");
    const { limits = {}, variables, worker } = options;
    expectKeys(limits, Object.keys(LIMITS), "limit");
    expectWhole(limits);
    return Lagline.#start([{ create: { limits: { ...limits } } }, { open: { saved } }, setting(variables)], worker);
  }

  /**
   * @param {Request[]} requests
   * @param {boolean | undefined} worker
   */
  static async #start(requests, worker) {
    const db = new Lagline();
    db.#channel = worker ? inWorker() : await inThisThread();
    try {
      for (const request of requests) {
        const response = await db.#ask(request);
        if (response !== "done") db.divergences = payload(response, "opened").divergences;
      }
      return db;
    } catch (error) {
      await db.close();
      throw error;
    }
  }

  /**
   * Runs a script, and gives an outcome for each statement. A failure is an outcome, not an
   * exception, and is the last one unless `keepGoing` is set.
   * @param {string} script
   * @param {{ keepGoing?: boolean }} [options]
   * @returns {Promise<Outcome[]>}
   */
  async run(script, options = {}) {
    expect(typeof script === "string", "the SQL must be a string");
    expectKeys(options, ["keepGoing"], "option");
    const run = { script, keep_going: Boolean(options.keepGoing), max_rows: null, fix: false, typed: true };
    return payload(await this.#change({ run }), "ran");
  }

  /**
   * Runs a script, and gives the result of its last statement.
   * @param {string} sql
   * @returns {Promise<QueryResult>}
   * @throws {LaglineError} If a statement fails. Those before it have taken effect.
   */
  async query(sql) {
    const last = (await this.run(sql)).at(-1);
    if (last?.error) throw new LaglineError(last.error);
    return { columns: last?.columns ?? [], rows: last?.rows ?? [], notices: last?.notices ?? [] };
  }

  /**
   * Finds what would go wrong if the script ran in this account, which is left as it is. What the
   * script uses and the account lacks is assumed to exist, unless `standalone` is set.
   * @param {string} script
   * @param {{ standalone?: boolean }} [options]
   * @returns {Promise<Finding[]>}
   */
  async check(script, options = {}) {
    expect(typeof script === "string", "the SQL must be a string");
    expectKeys(options, ["standalone"], "option");
    const mode = options.standalone ? "standalone" : "deployment";
    return payload(await this.#ask({ check: { script, mode } }), "checked").findings;
  }

  /**
   * Makes a typed table of a CSV, TSV, JSON or JSON Lines file. Its `notes` say what was skipped
   * or read as something else.
   * @param {string} table
   * @param {string | ArrayBuffer | ArrayBufferView} data
   * @param {LoadOptions} [options]
   * @returns {Promise<{ columns: Column[], rowCount: number, notes: string[] }>}
   * @throws {LaglineError} If the file is bad, or leaves something open that no option settles.
   */
  async load(table, data, options = {}) {
    expect(typeof table === "string", "the table's name must be a string");
    expect(typeof options === "object" && options !== null, "options must be an object");
    const request = importRequest(table, data, options);
    if ("kind" in request) throw new LaglineError(request);
    const { columns, total_rows, notes } = payload(await this.#change(request), "import");
    return { columns: columns.map(({ name, type }) => ({ name, type })), rowCount: total_rows, notes };
  }

  /**
   * Moves the clock, runs everything that falls due on the way, and gives the clock's new reading.
   * @param {string} duration Such as "5 minutes".
   * @returns {Promise<Date>}
   */
  async advance(duration) {
    expect(typeof duration === "string", 'the duration must be a string such as "5 minutes"');
    return new Date(payload(await this.#change({ advance_by: { duration } }), "moved").now);
  }

  /**
   * Says how far behind a dynamic table is, and what holds it back, down to the root cause.
   * @param {string} table Its name, as SQL would have it.
   * @returns {Promise<Staleness>}
   * @throws {LaglineError} If there is no such dynamic table.
   */
  async whyStale(table) {
    expect(typeof table === "string", "the table's name must be a string");
    return payload(await this.#ask({ why_stale: { table, at: null } }), "staleness");
  }

  /**
   * Says what a script would do to each table, without running it on the account.
   * @param {string} script
   * @param {{ changedOnly?: boolean }} [options] Leaves out the statements that have run before.
   * @returns {Promise<Impact>}
   */
  async preview(script, options = {}) {
    expect(typeof script === "string", "the SQL must be a string");
    expectKeys(options, ["changedOnly"], "option");
    const preview = { script, changed_only: Boolean(options.changedOnly) };
    return payload(await this.#ask({ preview }), "impact");
  }

  /**
   * Runs copies of the account under other lags and warehouses, and gives what each would cost.
   * @param {TuneOptions} [options]
   * @returns {Promise<Tuning>}
   */
  async tune(options = {}) {
    const { duration, table, ...lists } = options ?? {};
    expectKeys(options, ["duration", "table", "lags", "sizes", "modes", "autoSuspends"], "option");
    for (const [name, text] of Object.entries({ duration, table })) {
      expect(text === undefined || typeof text === "string", `${name} must be a string`);
    }
    for (const [name, list] of Object.entries(lists)) {
      const fits = name === "autoSuspends" ? isSeconds : isString;
      const kind = fits === isString ? "strings" : "whole seconds";
      expect(!list || (Array.isArray(list) && list.every(fits)), `${name} must be a list of ${kind}`);
    }
    const { autoSuspends: auto_suspends, ...rest } = options;
    // What is left undefined must be left out, to get its default.
    const plan = JSON.parse(JSON.stringify({ ...rest, auto_suspends }));
    return payload(await this.#ask({ tune: { plan, max_events: null } }), "tuning");
  }

  /**
   * Takes the account back to an earlier moment, discards all that came after, and gives the
   * clock's new reading. A statement that had begun by then has ended, unless it only waits.
   * @param {Date} time Such as one that `advance` gave. A later one than now changes nothing.
   * @returns {Promise<Date>}
   */
  async rewind(time) {
    expect(time instanceof Date && !Number.isNaN(time.getTime()), "the time must be a valid Date");
    const seek = { to: time.getTime(), max_events: null };
    // Sent together, so that no other call comes between the two.
    const [moved] = await Promise.all([this.#ask({ seek }), this.#ask("branch")]);
    return new Date(payload(moved, "moved").now);
  }

  /**
   * Calls `listener` with each refresh that finishes, before the call that caused it resolves.
   * @param {"refresh"} event
   * @param {(refresh: Refresh) => void} listener
   * @returns {() => void} Stops listening.
   */
  on(event, listener) {
    expect(event === "refresh", `unknown event "${event}"; the only one is "refresh"`);
    expect(typeof listener === "function", "the listener must be a function");
    const subscription = { listener };
    this.#open().send({ watch: { on: true } });
    this.#subscriptions.add(subscription);
    return () => {
      if (this.#subscriptions.delete(subscription) && this.#subscriptions.size === 0) {
        this.#channel?.send({ watch: { on: false } });
      }
    };
  }

  /**
   * Writes the account out, as a deployment script for Snowflake or as a dbt project.
   * @param {"sql" | "dbt"} [format]
   * @returns {Promise<Export>}
   */
  async export(format = "sql") {
    expect(format === "sql" || format === "dbt", 'the format must be "sql" or "dbt"');
    return payload(await this.#ask({ export: format }), "export");
  }

  /**
   * Does what `dbt run` would, and stops at the first statement that fails. The first call loads
   * the compiler. Await it before the next call, which might otherwise run first.
   * @param {Record<string, string | Uint8Array>} files A project or models, by relative path.
   * @param {{ fullRefresh?: boolean, vars?: object, target?: string, dryRun?: boolean }} [options]
   * @returns {Promise<DbtPlan & { ok: boolean, outcomes: Outcome[] }>}
   */
  async dbt(files, options = {}) {
    const isFile = (/** @type {unknown} */ it) => typeof it === "string" || it instanceof Uint8Array;
    const isProject = typeof files === "object" && files !== null && Object.values(files).every(isFile);
    expect(isProject, "files must be an object of paths and their text or bytes");
    expectKeys(options, ["fullRefresh", "vars", "target", "dryRun"], "option");
    const { planFiles } = await import("./dbt.js");
    const plan = await planFiles(files, options, payload(await this.#ask("inventory"), "inventory"));
    const outcomes = options.dryRun ? [] : await this.run(plan.script);
    const ok = plan.findings.every((it) => !it.is_error) && outcomes.every((it) => it.ok);
    return { ...plan, ok, outcomes };
  }

  /**
   * Walks back from the rows of a dynamic table that match `predicate` to the rows that made them.
   * @param {string} table
   * @param {string} predicate SQL, such as "day = '2026-01-05'".
   * @param {{ limit?: number }} [options] The most rows in each grid. The default is 50.
   * @returns {Promise<import("./views.js").RowLineage>}
   */
  async whyRow(table, predicate, options = {}) {
    expect(typeof table === "string", "the table's name must be a string");
    expect(typeof predicate === "string", "the predicate must be a string of SQL");
    expectKeys(options, ["limit"], "option");
    const { limit = 50 } = options;
    expect(limit >>> 0 === limit, "limit must be a whole number, 0 or more");
    const why_row = { row: { matching: { table, predicate } }, limit };
    return payload(await this.#ask({ why_row }), "row_lineage");
  }

  /**
   * Gives the account's journal as text, for `Lagline.open`.
   * @returns {Promise<string>}
   */
  async save() {
    return payload(await this.#ask("save"), "saved");
  }

  /**
   * Lets go of the engine and its memory. Calls that are still pending are rejected, so in a worker
   * this also stops a long one. Closing twice does nothing.
   * @returns {Promise<void>}
   */
  async close() {
    const channel = this.#channel;
    this.#channel = undefined;
    this.#subscriptions.clear();
    await channel?.close();
  }

  #open() {
    if (this.#channel) return this.#channel;
    throw new Error("This Lagline is closed. Get another from Lagline.create() or Lagline.open().");
  }

  /** @param {Request} request */
  async #ask(request) {
    const reply = await this.#open().send(request);
    if ("crashed" in reply) {
      // Closing is what ended a worker, if it has been closed meanwhile.
      this.#open();
      const help = "This instance cannot go on. Restore saved work with Lagline.open().";
      throw new LaglineError({ kind: "internal", message: `Lagline stopped: ${reply.crashed}`, help });
    }
    const { response } = reply;
    if (response !== "done" && "failed" in response) throw new LaglineError(response.failed);
    return response;
  }

  /**
   * Asks for something that can move the clock, and tells the listeners what finished.
   * @param {Request} request
   */
  async #change(request) {
    const subscriptions = [...this.#subscriptions];
    // Sent together, so that no other call comes between the two.
    const [response, finished] = await Promise.all([
      this.#ask(request),
      subscriptions.length > 0 && this.#ask("take_finished"),
    ]);
    for (const refresh of finished ? payload(finished, "refreshes") : []) {
      for (const subscription of subscriptions) {
        if (this.#subscriptions.has(subscription)) notify(subscription.listener, refresh);
      }
    }
    return response;
  }
}

/**
 * As with the DOM's events, an error in a listener is uncaught, and harms no other listener or call.
 * @param {(refresh: Refresh) => void} listener
 * @param {Refresh} refresh
 */
function notify(listener, refresh) {
  try {
    listener(refresh);
  } catch (error) {
    setTimeout(() => {
      throw error;
    });
  }
}

/**
 * What a response of the kind `name` carries.
 * @template {string} Name
 * @param {Response} response
 * @param {Name} name
 * @returns {Extract<Response, Record<Name, unknown>>[Name]}
 */
function payload(response, name) {
  return /** @type {Extract<Response, Record<Name, unknown>>} */ (response)[name];
}

/**
 * @param {Options["variables"]} variables
 * @returns {Request}
 */
function setting(variables = {}) {
  const isRecord = Object.prototype.toString.call(variables) === "[object Object]";
  expect(isRecord, "variables must be an object of names and values");
  const texts = Object.entries(variables).map(([name, value]) => {
    expect(isString(value) || Number.isFinite(value), `the variable ${name} must be a string or a number`);
    return [name, String(value)];
  });
  return { set_variables: Object.fromEntries(texts) };
}

/** @param {unknown} value */
const isString = (value) => typeof value === "string";

/** @param {unknown} value */
const isSeconds = (value) => typeof value === "number" && value === value >>> 0;

/**
 * @param {boolean} condition
 * @param {string} message
 */
function expect(condition, message) {
  if (!condition) throw new TypeError(`Lagline: ${message}`);
}

/**
 * A misspelt option would otherwise be ignored.
 * @param {object} object
 * @param {string[]} known
 * @param {string} noun
 */
function expectKeys(object, known, noun) {
  expect(typeof object === "object" && object !== null, `${noun}s must be an object`);
  for (const key of Object.keys(object)) {
    expect(known.includes(key), `unknown ${noun} "${key}"; expected ${known.join(", ")}`);
  }
}

/** @param {Record<string, number | undefined>} options */
function expectWhole(options) {
  for (const [name, value] of Object.entries(options)) {
    const whole = value === undefined || (Number.isSafeInteger(value) && value >= 0);
    expect(whole, `${name} must be a whole number, 0 or more`);
  }
}
