/**
 * @file mdBook's preprocessor. The pages in docs/ are plain Markdown that reads well in the
 * repository, and this adds what only the site can have.
 */

import { argv, exit, stdin, stdout } from "node:process";
import { json } from "node:stream/consumers";
import { examplesOf } from "./examples.js";
import { withSourcesLinked } from "./sources.js";

/** @typedef {{ Chapter?: { source_path: string, content: string, sub_items: Item[] } }} Item */

// mdBook first asks whether its renderer is supported.
if (argv[2] === "supports") exit(0);

const [, book] = /** @type {[unknown, { items: Item[] }]} */ (await json(stdin));
book.items.forEach(prepare);
stdout.write(JSON.stringify(book));

/** @param {Item} item */
function prepare({ Chapter: chapter }) {
  if (!chapter) return;
  const page = chapter.source_path;
  chapter.content = withWidgets(page, withSourcesLinked(chapter.content));
  chapter.content = chapter.content.replace(/^<!-- result -->$/gm, caption("You should see:"));
  // mdBook renames the front page, but not the links to it.
  chapter.content = chapter.content.replaceAll("](README.md", "](index.md");
  if (page === "errors.md") chapter.content = withRowAnchors(chapter.content);
  chapter.sub_items.forEach(prepare);
}

/**
 * @param {string} page
 * @param {string} markdown
 */
function withWidgets(page, markdown) {
  return examplesOf(page, markdown).reduceRight(
    (text, it) => text.slice(0, it.index) + widget(it) + text.slice(it.index + it.block.length),
    markdown,
  );
}

/**
 * In a chain, each gives what the page says, whichever the reader runs first.
 * @param {import("./examples.js").Example} example
 */
function widget({ sql, fails, options }) {
  const usual = /\bCREATE\b[\w\s]*\bDYNAMIC\b/i.test(sql) ? "graph rows" : "none";
  const panels = (options.panels ?? usual).replace("none", "");
  const table = options.table ? ` table="${options.table}"` : "";
  const warning = fails ? caption("This example ends in an error, on purpose.") : "";
  const tag = `<lagline-widget chain="page" theme="page" panels="${panels}"${table}>`;
  return `${warning}${tag}\n\n~~~sql\n${sql}~~~\n\n</lagline-widget>\n`;
}

/** @param {string} text */
function caption(text) {
  return `<p class="caption">${text}</p>\n`;
}

/**
 * The playground links to an error by its code and to a notice by its name. Those are the code
 * spans in a table's first column.
 * @param {string} markdown
 */
function withRowAnchors(markdown) {
  return markdown.replace(/^\|[^|]*/gm, (cell) => cell.replace(/`(\w+)`/g, '<code id="$1">$1</code>'));
}
