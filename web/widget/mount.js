/**
 * @file Brings a widget to life: loads the playground's components, gives them an account, and
 * tells the page what happens. `web/src/embedding` is the other side.
 */

/** @import { Reply } from "../../crates/wasm/js/host.js" */
/** @import { Node, Outcome, Request } from "../../crates/wasm/js/views.js" */
/** @import { Setup } from "./source.js" */
import { Account, SLOW, empties } from "./account.js";
import { ignoreDoubleClicks } from "./clicks.js";
import { Edits } from "./edits.js";
import { keepFocus } from "./focus.js";
import init, { Mounted } from "./lagline-web.js";
import { Port } from "./port.js";
import { attributesOf, awaited, identityOf, setupsOf, sqlOf, widgetsAlike } from "./source.js";
import { mayCreate, noSuchTable, tableNamed } from "./table.js";
import { watchPageTheme } from "./theme.js";

/**
 * What an element keeps while it is off the page, in case it comes back.
 * @typedef {{ identity?: string, account?: Account, text?: string }} Memory
 */

/** A removed widget's request is stopped if it is still running this many milliseconds later. */
const GRACE = 1500;

/* global WIDGET_CSS */
const sheet = new CSSStyleSheet();
sheet.replaceSync(WIDGET_CSS);

/** @type {Promise<unknown> | undefined} */
let loaded;

/**
 * @param {HTMLElement} widget
 * @param {ShadowRoot} shadow
 * @param {Memory} memory
 */
export async function mount(widget, shadow, memory) {
  if (document.readyState === "loading") {
    await new Promise((parsed) => document.addEventListener("DOMContentLoaded", parsed));
  }
  const identity = identityOf(widget);
  if (memory.identity !== identity) {
    Object.assign(memory, { identity, account: undefined, text: undefined });
  }
  const setups = setupsOf(widget);
  await (loaded ??= init()).catch((error) => {
    loaded = undefined;
    throw error;
  });
  const note = Object.assign(document.createElement("p"), { role: "alert" });
  const timer = setTimeout(() => {
    note.textContent = `This example is still waiting for its setup, from ${[...awaited].join(" and ")}`;
    shadow.append(note);
  }, SLOW);
  return new Mount(widget, shadow, memory, await setups.finally(() => clearTimeout(timer)));
}

export class Mount {
  #widget;
  #memory;
  #identity;
  #original;
  #edits;
  #account;
  #root = box("widget-root");
  #listeners = new AbortController();
  /** @type {Mounted | undefined} */
  #components;
  /** @type {Port | undefined} */
  #port;
  #ready = false;
  /** What the command in hand has done so far. */
  #news = noNews();
  /** @type {Set<string>} */
  #reported = new Set();
  /**
   * The account's tables, once the engine has listed them.
   * @type {Node[] | undefined}
   */
  #nodes;
  /**
   * The last value of `table` that was found.
   * @type {string | undefined}
   */
  #seenTable;

  /**
   * @param {HTMLElement} widget
   * @param {ShadowRoot} shadow
   * @param {Memory} memory
   * @param {Setup[]} setups
   */
  constructor(widget, shadow, memory, setups) {
    this.#widget = widget;
    this.#memory = memory;
    this.#identity = memory.identity;
    this.#original = sqlOf(widget);
    this.#edits = new Edits(widget);
    this.#account = memory.account = Account.for(widget.getAttribute("account"), memory.account);
    this.#account.join(this, setups);

    const frame = box("widget-frame");
    frame.append(this.#root);
    shadow.adoptedStyleSheets = [sheet];
    shadow.replaceChildren(frame);
    ignoreDoubleClicks(frame);
    keepFocus(frame);
    // Docs sites bind bare keys, and cannot tell that one was typed into an editor in here.
    for (const type of ["keydown", "keypress", "keyup"]) {
      frame.addEventListener(type, (event) => event.stopPropagation());
    }
    const { signal } = this.#listeners;
    document.addEventListener("visibilitychange", () => document.hidden && this.pause(), { signal });
    watchPageTheme(() => (this.#root.dataset.theme = attributesOf(widget).theme), signal);

    memory.text ??= this.#edits.read() ?? this.#original;
    this.#components = new Mounted(this.#root, this, memory.text);
    this.configure();
  }

  // For the element and the account.

  isOutdated() {
    return identityOf(this.#widget) !== this.#identity;
  }

  configure() {
    const { theme, table: name, ...attributes } = attributesOf(this.#widget);
    const { scripts: setups, delay } = this.#account;
    const { table, missing } = this.#find(name);
    const problems = [...attributes.problems, ...this.#account.problems, ...missing];
    this.#root.dataset.theme = theme;
    this.#components?.configure({ ...attributes, table, problems, setups, delay });
    const before = this.#reported;
    this.#reported = new Set(problems.map(({ title, message }) => `${title} ${message}`));
    for (const message of this.#reported) if (!before.has(message)) this.#emit("error", { message });
  }

  run() {
    this.#components?.run();
  }

  reset() {
    this.#components?.reset();
  }

  pause() {
    this.#components?.pause();
  }

  /** @param {boolean} replaced */
  catchUp(replaced) {
    this.#components?.catchUp(replaced);
  }

  destroy() {
    this.#components?.destroy();
    this.#components = undefined;
    this.#listeners.abort();
    this.#account.leave(this);
    setTimeout(() => this.#port?.terminate(), GRACE);
  }

  // For the components.

  /** A way to the account, for a start or after the last was ended. */
  connect() {
    return (this.#port = new Port(this.#account, (request, reply) => this.#note(request, reply)));
  }

  /** The author's SQL. */
  original() {
    return this.#original;
  }

  /** @param {string} text */
  edited(text) {
    if (!this.#components || text === this.#memory.text) return;
    this.#memory.text = text;
    this.#edits.write(text === this.#original ? undefined : text);
    this.#emit("edit", { sql: text });
  }

  /**
   * A command, or a frame of Play, is over.
   * @param {boolean} playing
   */
  async settled(playing) {
    // Its last commands may have woken the account after the widget left.
    if (!this.#components) return this.#account.leave(this);
    const { changed, replaced, results } = this.#news;
    this.#news = noNews();
    if (!changed) return;
    for (const other of this.#account.others(this)) {
      if (playing) other.pause();
      other.catchUp(replaced);
    }
    const refreshes = await this.#account.finished();
    if (replaced) this.#emit("reset");
    for (const refresh of refreshes) this.#emit("refresh", refresh);
    if (results) this.#emit("run", { ok: results.every((result) => result.ok), results });
  }

  /**
   * A table is not missing if the reader has dropped it, or has yet to run the SQL that creates it.
   * @param {string | undefined} name
   */
  #find(name) {
    if (!name || !this.#nodes) return { missing: [] };
    const table = tableNamed(this.#nodes, name)?.id;
    if (table !== undefined) this.#seenTable = name;
    const scripts = [this.#widget, ...widgetsAlike(this.#widget, "account")].map(sqlOf);
    const isExpected = this.#seenTable === name || scripts.some((sql) => mayCreate(sql, name));
    return { table, missing: isExpected ? [] : [noSuchTable(this.#nodes, name)] };
  }

  /**
   * @param {Request} request
   * @param {Reply} reply
   */
  #note(request, reply) {
    if ("crashed" in reply) return this.#emit("error", { message: `The engine failed: ${reply.crashed}.` });
    if (!this.#ready) this.#emit("ready");
    this.#ready = true;
    const { response } = reply;
    const news = this.#news;
    news.changed ||= response === "done" || "ran" in response || "moved" in response;
    news.replaced ||= empties(request);
    if (response !== "done" && "overview" in response) {
      const listed = () => this.#nodes?.map((node) => `${node.id} ${node.qualified_name}`).join();
      const before = listed();
      this.#nodes = response.overview.nodes;
      if (listed() !== before) this.configure();
    }
    if (typeof request === "string") return;
    if ("run" in request && response !== "done" && "ran" in response) {
      const { script } = request.run;
      (news.results ??= []).push(...response.ran.map((outcome) => resultOf(outcome, script)));
    }
  }

  /**
   * Later, so that a listener is free to call back in.
   * @param {string} name
   * @param {object} [detail]
   */
  #emit(name, detail) {
    const event = new CustomEvent(`lagline-${name}`, { detail, bubbles: true, composed: true });
    queueMicrotask(() => this.#widget.dispatchEvent(event));
  }
}

/** @returns {{ changed: boolean, replaced: boolean, results?: ReturnType<typeof resultOf>[] }} */
function noNews() {
  return { changed: false, replaced: false };
}

/**
 * Without positions, which count from wherever the request began.
 * @param {Outcome} outcome
 * @param {string} script
 */
function resultOf({ ok, columns, rows, error, statement: { range } }, script) {
  const sql = script.slice(range.start, range.end);
  if (!error) return { sql, ok, columns, rows };
  return { sql, ok, error: { kind: error.kind, code: error.code, message: error.message } };
}

/** @param {string} className */
function box(className) {
  return Object.assign(document.createElement("div"), { className });
}
