/**
 * @file Remembers a reader's edits in `localStorage`, for as long as the author's example is the
 * one that they edited. The account is not remembered: every visit starts from the setup.
 */

import { identityOf } from "./source.js";

const VERSION = 1;

export class Edits {
  #key;

  /** @param {Element} widget */
  constructor(widget) {
    const identity = identityOf(widget);
    const twins = [...document.querySelectorAll(widget.localName)].filter(
      (other) => identityOf(other) === identity,
    );
    const place = widget.id || Math.max(twins.indexOf(widget), 0);
    this.#key = `lagline.widget:${location.pathname}:${place}:${digest(identity)}`;
  }

  /** @returns {string | undefined} */
  read() {
    try {
      const { version, text } = JSON.parse(localStorage.getItem(this.#key) ?? "{}");
      return version === VERSION && typeof text === "string" ? text : undefined;
    } catch {
      return undefined;
    }
  }

  /** @param {string | undefined} text Nothing, when the SQL is the author's again. */
  write(text) {
    try {
      if (text === undefined) localStorage.removeItem(this.#key);
      else localStorage.setItem(this.#key, JSON.stringify({ version: VERSION, text }));
    } catch {
      // Where storage is full or turned off, edits last as long as the page.
    }
  }
}

/**
 * FNV-1a. `crypto.subtle` is missing on pages served over plain HTTP.
 * @param {string} text
 */
function digest(text) {
  const mix = (/** @type {number} */ hash, /** @type {number} */ byte) =>
    Math.imul(hash ^ byte, 0x01000193) >>> 0;
  return new TextEncoder().encode(text).reduce(mix, 0x811c9dc5).toString(16);
}
