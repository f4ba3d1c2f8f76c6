/** @file Reads an author's text: code, out of whatever HTML it is in, and lists of settings. */

/** What a highlighter adds among the code, and what a widget holds beside it. */
const NOT_CODE = "button, .linenos, .lineno, .ln, .md-annotation, [data-setup]";
const SETTING = /([^\s=]+)(?:=(?:"([^"]*)"|'([^']*)'|(\S*)))?/g;

/**
 * @param {string} words Such as `panels="graph rows" table=orders`.
 * @returns {[string, string][]}
 */
export function settingsIn(words) {
  return [...words.matchAll(SETTING)].map(([, name, ...value]) => [name, value.join("")]);
}

/**
 * An element's text, less the blank lines and the indentation that the markup around it gave it.
 * @param {Element} element
 */
export function textOf(element) {
  const text = flatten(element instanceof HTMLTemplateElement ? element.content : element);
  const lines = text.replace(/^\s*\n/, "").trimEnd().split("\n");
  const indents = lines.map((line) => line.search(/\S/)).filter((indent) => indent >= 0);
  const indent = indents.reduce((least, indent) => Math.min(least, indent), Infinity);
  return lines.map((line) => line.slice(indent)).join("\n");
}

/**
 * @param {Node} node
 * @returns {string}
 */
function flatten(node) {
  const piece = (/** @type {Node} */ child) => {
    if (child instanceof Text) return child.data;
    if (!(child instanceof Element) || child.matches(NOT_CODE)) return "";
    return child.localName === "br" ? "\n" : flatten(child);
  };
  return [...node.childNodes].map(piece).join("");
}
