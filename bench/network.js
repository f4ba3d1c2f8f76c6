/** @file A slow connection. It is the server that holds back, so workers are slowed as pages are. */

import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";

const CHUNK_BYTES = 8192;

/** Each request costs a round trip, and those that are under way share the bandwidth equally. */
export class Network {
  /**
   * In the order of the requests, with times from `performance.now()`.
   * @type {{ path: string, bytes: number, asked: number, arrived?: number }[]}
   */
  transfers = [];
  /** @type {Map<string, Buffer>} */
  #gzipped = new Map();
  #bytesPerMs;
  #roundTripMs;
  /** When all that has been sent so far will have arrived. */
  #busyUntil = 0;

  /**
   * @param {string} folder Its files are compressed now, so that this is not timed.
   * @param {{ megabits: number, roundTripMs: number }} speed
   */
  constructor(folder, { megabits, roundTripMs }) {
    this.#bytesPerMs = (megabits * 1000) / 8;
    this.#roundTripMs = roundTripMs;
    for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
      const file = join(entry.parentPath, entry.name);
      if (entry.isFile()) this.#gzipped.set(file, gzipSync(readFileSync(file), { level: 9 }));
    }
  }

  /**
   * @param {string} path
   * @param {string} file In the folder.
   * @param {import("node:http").ServerResponse} response
   */
  async send(path, file, response) {
    const body = /** @type {Buffer} */ (this.#gzipped.get(file));
    /** @type {Network["transfers"][number]} */
    const transfer = { path, bytes: body.length, asked: performance.now() };
    this.transfers.push(transfer);
    await sleep(this.#roundTripMs);
    response.setHeader("Content-Encoding", "gzip");
    this.#busyUntil = Math.max(this.#busyUntil, performance.now());
    for (let at = 0; at < body.length && !response.destroyed; at += CHUNK_BYTES) {
      const chunk = body.subarray(at, at + CHUNK_BYTES);
      this.#busyUntil += chunk.length / this.#bytesPerMs;
      await sleep(Math.max(0, this.#busyUntil - performance.now()));
      response.write(chunk);
    }
    response.end();
    transfer.arrived = performance.now();
  }
}
