/**
 * @file Reads the SQL examples of a page of the manual, for the site and for the test that runs them.
 * docs/development.md gives authors the same rules.
 */

/**
 * @typedef {object} Example
 * @property {string} block The whole fenced block, as the page has it.
 * @property {number} index Where that begins.
 * @property {string} sql
 * @property {boolean} fails Its last statement is meant to.
 * @property {Record<string, string>} options Such as `panels=rows` after the language.
 * @property {string[][] | undefined} result The table marked as its result, headings first.
 */

/** Their blocks are a lesson's parts and deliberate mistakes, which Rust tests check. */
const TESTED_ELSEWHERE = ["lessons.md", "check.md"];
const FENCED = /^(`{3,})(.*)\n([^]*?)^\1$/gm;
const RESULT = /^<!-- result -->\s*((?:^\|.*\n?)+)/m;
const WORDS = /^(error|panels=.+|table=.+)$/;

/**
 * @param {string} page Its file's name.
 * @param {string} markdown
 * @returns {Example[]}
 */
export function examplesOf(page, markdown) {
  if (TESTED_ELSEWHERE.includes(page)) return [];
  const blocks = [...markdown.matchAll(FENCED)].filter(([, , info]) => /^sql(?! fragment)( |$)/.test(info));
  return blocks.map(({ 0: block, 2: info, 3: sql, index }, at) => {
    const words = info.trim().split(/ +/).slice(1);
    const unknown = words.find((word) => !WORDS.test(word));
    if (unknown) throw new Error(`${page}: an SQL block cannot be marked "${unknown}"`);
    const options = Object.fromEntries(words.filter((word) => word !== "error").map((it) => it.split("=")));
    const result = resultIn(markdown.slice(index + block.length, blocks[at + 1]?.index));
    return { block, index, sql, fails: words.includes("error"), options, result };
  });
}

/** @param {string} markdown */
function resultIn(markdown) {
  const lines = RESULT.exec(markdown)?.[1].trim().split("\n").toSpliced(1, 1);
  const cells = (/** @type {string} */ line) => line.trim().split(/(?<!\\)\|/).slice(1, -1);
  return lines?.map((line) => cells(line).map((cell) => cell.replaceAll(/`|\\(?=\|)/g, "").trim()));
}
