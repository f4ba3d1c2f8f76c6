/** @file Finds the table that a widget's `table` attribute names, or says that there is none. */

/** @import { Node } from "../../crates/wasm/js/views.js" */
/** @import { Problem } from "./source.js" */

/** How many of the tables that there are a message lists. */
const LISTED = 8;

/**
 * @param {Node[]} nodes
 * @param {string} name With or without its schema and database, in any case.
 */
export function tableNamed(nodes, name) {
  const ending = (/** @type {string} */ path) => `.${path.trim().replaceAll('"', "").toLowerCase()}`;
  return nodes.find((node) => ending(node.qualified_name).endsWith(ending(name)));
}

/**
 * @param {Node[]} nodes
 * @param {string} name
 * @returns {Problem}
 */
export function noSuchTable(nodes, name) {
  const labels = nodes.slice(0, LISTED).map((node) => node.label);
  const more = nodes.length > LISTED ? `, and ${nodes.length - LISTED} more` : "";
  const message = nodes.length > 0 ? `This example has ${labels.join(", ")}${more}.` : "This example has none.";
  return { title: `There is no table “${name}”.`, message };
}

/**
 * Whether running some SQL might yet make the table.
 * @param {string} sql
 * @param {string} name
 */
export function mayCreate(sql, name) {
  const words = (/** @type {string} */ text) => text.toLowerCase().match(/[\p{L}\p{N}_$]+/gu) ?? [""];
  const written = new Set(words(sql));
  return written.has("create") && written.has(words(name).at(-1) ?? "");
}
