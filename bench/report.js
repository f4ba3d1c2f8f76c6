/** @file Statistics and Markdown for the benchmarks' results. */

import { gzipSync } from "node:zlib";

/** @param {number[]} values */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** @param {number[]} values */
export const sum = (values) => values.reduce((a, b) => a + b, 0);

/** @param {Iterable<Buffer>} files */
export const gzippedKB = (files) => sum(Array.from(files, (file) => gzipSync(file, { level: 9 }).length)) / 1000;

/** @param {number} n */
export const figure = (n) =>
  n.toLocaleString("en-US", Math.abs(n) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

/**
 * @param {string[]} header
 * @param {string[][]} rows
 */
export const table = (header, rows) =>
  [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
