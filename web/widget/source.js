/** @file Reads what an author wrote in and on a widget: its SQL, its setup and its attributes. */

import { settingsIn, textOf } from "./text.js";
import { pageTheme } from "./theme.js";

/**
 * Something that the author has to mend.
 * @typedef {{ title: string, message: string, line?: string }} Problem
 */
/**
 * SQL that runs out of sight, or why it could not be had.
 * @typedef {object} Setup
 * @property {string} name
 * @property {string} sql
 * @property {Problem} [problem]
 * @property {Record<string, string>} [variables] Values for the template variables from here on.
 * @property {boolean} [isExample] It is an earlier widget's SQL, which may be meant to fail.
 */

const PANELS = ["graph", "rows", "timeline"];
/** Every widget has these, so naming them does no harm. */
const FIXTURES = ["sql", "results"];
const THEMES = new Map([
  ["auto", "System"],
  ["light", "Light"],
  ["dark", "Dark"],
]);

/** @type {Map<string, Promise<string>>} */
const files = new Map();
/**
 * The addresses of those that have yet to arrive.
 * @type {Set<string>}
 */
export const awaited = new Set();

/** @param {Element} widget */
export function sqlOf(widget) {
  const blocks = [...widget.querySelectorAll("pre, [data-sql]")].filter((pre) => !pre.closest("[data-setup]"));
  // A highlighter may put line numbers in a block of their own, and buttons beside the code.
  const code = blocks.map((pre) => pre.querySelector("code")).find(Boolean);
  return textOf(code ?? blocks[0] ?? widget);
}

/**
 * Tells one example from another, without fetching anything.
 * @param {Element} widget
 */
export function identityOf(widget) {
  const inline = [...widget.querySelectorAll("[data-setup]")].map(textOf);
  const [account, setup] = ["account", "setup"].map((name) => widget.getAttribute(name));
  // Readers' edits are stored under this, so an attribute that is absent must not alter it.
  const optional = ["chain", "variables"].flatMap((name) => widget.getAttribute(name) ?? []);
  return JSON.stringify([account, setup, inline, sqlOf(widget), ...optional]);
}

/**
 * All that runs before a widget's reader does anything. It runs in the order of the page, whichever
 * widget the reader comes to first.
 * @param {Element} widget
 * @returns {Promise<Setup[]>}
 */
export async function setupsOf(widget) {
  const sharers = widgetsAlike(widget, "account");
  if (sharers.length > 0) return (await Promise.all(sharers.map(ownSetups))).flat();
  const chain = widgetsAlike(widget, "chain");
  const earlier = chain.slice(0, chain.indexOf(widget)).map(async (link, index) => [
    ...(await ownSetups(link)),
    { name: `Example ${index + 1} of this chain`, sql: sqlOf(link), isExample: true },
  ]);
  return (await Promise.all([...earlier, ownSetups(widget)])).flat();
}

/**
 * Those that give an attribute the same value, the widget among them. None if it gives no value.
 * @param {Element} widget
 * @param {string} attribute
 */
export function widgetsAlike(widget, attribute) {
  const value = widget.getAttribute(attribute);
  const all = new Set([...document.querySelectorAll(widget.localName), widget]);
  return [...all].filter((other) => value && other.getAttribute(attribute) === value);
}

/**
 * @param {Element} widget
 * @returns {Promise<Setup[]>}
 */
async function ownSetups(widget) {
  const words = widget.getAttribute("variables");
  const scripts = await scriptsOf(widget);
  if (!words) return scripts;
  const pairs = settingsIn(words).map(([name, value]) => [name.toLowerCase(), value]);
  return [{ name: `The variables ${words}`, sql: "", variables: Object.fromEntries(pairs) }, ...scripts];
}

/**
 * What the attribute `setup` names, and then what the widget holds.
 * @param {Element} widget
 * @returns {Promise<Setup[]>}
 */
async function scriptsOf(widget) {
  const name = widget.getAttribute("setup")?.trim();
  const inline = [...widget.querySelectorAll("[data-setup]")];
  const held = inline.map((block) => ({ name: "The setup", sql: textOf(block) }));
  if (!name) return held;
  try {
    const sql = name.startsWith("#") ? textOf(elementNamed(name, widget)) : await download(name);
    return [{ name: `The setup ${name}`, sql }, ...held];
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    const problem = { title: `The setup ${name} could not be read.`, message };
    return [{ name, sql: "", problem }, ...held];
  }
}

/** @param {Element} widget */
export function attributesOf(widget) {
  /** @type {Problem[]} */
  const problems = [];
  /** @type {(title: string, message: string) => undefined} */
  const refuse = (title, message) => void problems.push({ title, message });

  const words = (widget.getAttribute("panels") ?? "graph rows").toLowerCase().match(/[^\s,]+/g);
  const named = [...new Set(words)].filter((word) => !FIXTURES.includes(word));
  const isPanel = (/** @type {string} */ word) =>
    PANELS.includes(word) || refuse(`There is no panel “${word}”.`, "Use graph, rows or timeline.");
  const panels = named.filter(isPanel);

  const wanted = widget.getAttribute("theme")?.toLowerCase() || "auto";
  const theme = wanted === "page" ? pageTheme(widget) : THEMES.get(wanted);
  if (!theme) refuse(`There is no theme “${wanted}”.`, "Use auto, page, light or dark.");

  const unknown = widget.getAttribute("data-unknown");
  if (unknown) refuse(`There is no setting “${unknown}”.`, 'Write each as name=value or name="two words".');
  if (widget.getAttribute("account") && widget.getAttribute("chain")) {
    refuse("This example has both an account and a chain.", "Remove one. The chain is ignored.");
  }

  const meta = document.querySelector('meta[name="lagline-playground"]');
  const given = widget.getAttribute("playground") ?? meta?.getAttribute("content");
  const address = given ?? ownSite();
  const playground =
    address === "none"
      ? undefined
      : (webAddress(address) ?? refuse(`“${address}” is no playground.`, "Give a web address, or none."));
  // A folder called `pkg` may be all that is hosted, so the manual is not guessed at.
  const manual = given && playground ? manualOf(playground) : undefined;
  const table = widget.getAttribute("table") || undefined;
  return { panels, table, theme: theme ?? "System", playground, manual, problems };
}

/** In a built site the package is the folder `pkg`, beside the playground. */
function ownSite() {
  return /^(https?:.*\/)pkg\/[^/]*$/.exec(import.meta.url)?.[1] ?? "none";
}

/** @param {string} playground Its page, or its folder with or without the last slash. */
function manualOf(playground) {
  const { origin, pathname } = new URL(playground);
  return `${origin}${pathname.replace(/\/([^/]*\.html)?$/, "")}/manual/`;
}

/** @param {string} address */
function webAddress(address) {
  const url = URL.canParse(address, document.baseURI) && new URL(address, document.baseURI);
  return url && /^https?:$/.test(url.protocol) ? url.href.split("#")[0] : undefined;
}

/**
 * @param {string} name With its `#`.
 * @param {Element} widget
 */
function elementNamed(name, widget) {
  const roots = [/** @type {Document | ShadowRoot} */ (widget.getRootNode()), document];
  const element = roots.map((root) => root.getElementById?.(name.slice(1))).find(Boolean);
  if (!element) throw new Error("No element on this page has that id.");
  return element;
}

/**
 * Once for the page, unless it fails.
 * @param {string} address
 */
function download(address) {
  const { href } = new URL(address, document.baseURI);
  const known = files.get(href);
  if (known) return known;
  const file = read(href).finally(() => awaited.delete(href));
  awaited.add(href);
  files.set(href, file);
  file.catch(() => files.delete(href));
  return file;
}

/** @param {string} href */
async function read(href) {
  const response = await fetch(href).catch(() => {
    throw new Error(`${href} did not answer, or this page may not read it (CORS or CSP).`);
  });
  if (!response.ok) throw new Error(`${href} answered ${response.status}.`);
  const text = await response.text();
  // Single-page sites answer every unknown path with their front page.
  if (/^\s*<(!doctype|html)/i.test(text)) throw new Error(`${href} is a web page, not SQL.`);
  return text;
}
