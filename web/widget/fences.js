/**
 * @file Gives a widget to each code block that asks for one, so that an author writes an ordinary
 * fenced block and Markdown never touches the SQL.
 *
 * A block asks with a comment on its first line, because that is the one thing that every Markdown
 * tool passes on unchanged. Invariant: a block is never moved or rewritten, since a framework may
 * own it. Its widget stands beside it, and hides it while it is live.
 */

/** @import { LaglineWidget } from "./widget.js" */
import { settingsIn, textOf } from "./text.js";

/**
 * @typedef {object} Example
 * @property {[string, string][]} settings Names and values. The last of a name counts.
 * @property {string[]} setups
 * @property {string} sql
 */

const MARKER = /^--\s*lagline-(widget|setup)(?!\S)(.*)\n*/;
/** What a site puts around a block, with its title, its line numbers and its buttons. */
const FRAME = "div:is(.highlight, .codehilite, [class*='language-']):not(:has(p))";

/** @type {Map<HTMLElement, { widget: LaglineWidget, key: string }>} */
const placed = new Map();
/**
 * The blocks that are a setup.
 * @type {HTMLElement[]}
 */
const hidden = [];

/**
 * Keeps the widgets in step with the page's blocks, however it navigates.
 * @param {typeof LaglineWidget} Widget
 */
export function watchFences(Widget) {
  // Until Docusaurus has taken over its HTML, it would take a new element for a fault in that.
  const { dataset } = document.documentElement;
  let isHydrating = dataset.hasHydrated === "false";
  const update = () => {
    isHydrating &&= dataset.hasHydrated !== "true";
    if (!isHydrating && document.readyState !== "loading") place(examples(), Widget);
  };
  const changes = { subtree: true, childList: true, characterData: true, attributeFilter: ["data-has-hydrated"] };
  new MutationObserver(update).observe(document, changes);
  document.addEventListener("DOMContentLoaded", update);
  update();
}

/** Each block that asks for a widget. Those that are a setup are hidden, and go to the next. */
function examples() {
  const meta = /** @type {HTMLMetaElement | null} */ (document.querySelector('meta[name="lagline-blocks"]'));
  const defaults = Object.entries({ theme: "page", ...meta?.dataset });
  /** @type {Map<HTMLElement, Example>} */
  const found = new Map();
  /** @type {string[]} */
  const setups = [];
  // A framework may have put other code in one.
  for (const block of hidden.splice(0)) block.style.display = "";
  for (const pre of document.querySelectorAll("pre")) {
    const code = pre.querySelector("code");
    const isChosen = meta?.content && code?.closest(meta.content);
    if (pre.closest("lagline-widget") || !(isChosen || pre.textContent?.includes("lagline-"))) continue;
    const text = textOf(code ?? pre);
    const [marker = "", kind, words = ""] = MARKER.exec(text) ?? [];
    const sql = text.slice(marker.length);
    const block = /** @type {HTMLElement} */ (pre.closest(FRAME) ?? pre);
    if (kind === "setup") {
      setups.push(sql);
      hidden.push(block);
      block.style.display = "none";
    } else if (kind || isChosen) {
      found.set(block, { settings: [...defaults, ...settingsIn(words)], setups: setups.splice(0), sql });
    }
  }
  return found;
}

/**
 * @param {Map<HTMLElement, Example>} wanted
 * @param {typeof LaglineWidget} Widget
 */
function place(wanted, Widget) {
  for (const [block, { widget, key }] of placed) {
    if (widget.parentNode === block.parentNode && key === JSON.stringify(wanted.get(block))) continue;
    widget.standFor(undefined);
    widget.remove();
    placed.delete(block);
  }
  for (const [block, example] of wanted) {
    if (placed.has(block)) continue;
    const widget = widgetFor(example, Widget);
    widget.standFor(block);
    block.before(widget);
    placed.set(block, { widget, key: JSON.stringify(example) });
  }
}

/**
 * @param {Example} example
 * @param {typeof LaglineWidget} Widget
 */
function widgetFor({ settings, setups, sql }, Widget) {
  const widget = new Widget();
  for (const [name, value] of settings) {
    // Any other attribute would let the text of a block run scripts, as `onclick` does.
    if (name === "id" || Widget.observedAttributes.includes(name)) widget.setAttribute(name, value);
    else widget.dataset.unknown = name;
  }
  /** @type {(role: string, text: string) => void} */
  const hold = (role, text) => {
    const template = document.createElement("template");
    template.dataset[role] = "";
    template.content.append(text);
    widget.append(template);
  };
  for (const setup of setups) hold("setup", setup);
  hold("sql", sql);
  return widget;
}
