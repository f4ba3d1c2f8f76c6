/** @file What the package does when the engine, or its caller, goes wrong. */

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { on } from "node:events";
import { cp, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";

import { Lagline } from "../../../../dist/pkg/lagline.js";

const PACKAGE = new URL("../../../../dist/pkg/", import.meta.url);

/** Runs `body` as a program that has imported the package. */
function runProgram(body) {
  const source = `import { Lagline } from "${PACKAGE}lagline.js"; ${body}`;
  return spawnSync(process.execPath, ["--input-type=module", "-e", source], { encoding: "utf8" });
}

test("a crash ends that instance and no other", async (t) => {
  const [victim, bystander] = [await Lagline.create(), await Lagline.create()];
  // The engine decodes its answers through this, so it is thrown out in the middle of a call.
  const decode = t.mock.method(TextDecoder.prototype, "decode", () => {
    throw new Error("out of luck");
  });
  const stopped = { name: "LaglineError", kind: "internal", message: /stopped: out of luck/ };
  await assert.rejects(victim.query("SELECT 1"), stopped);
  decode.mock.restore();

  await assert.rejects(victim.save(), stopped);
  assert.deepEqual((await bystander.query("SELECT 1")).rows, [["1"]]);
});

test("a missing engine file is reported", async (t) => {
  const folder = await mkdtemp(join(tmpdir(), "lagline-"));
  t.after(() => rm(folder, { recursive: true }));
  await cp(PACKAGE, folder, { recursive: true, filter: (path) => !path.endsWith(".wasm") });
  const broken = await import(pathToFileURL(join(folder, "lagline.js")));
  for (const worker of [false, true]) {
    await assert.rejects(broken.Lagline.create({ worker }), /could not be loaded.*engine_bg\.wasm/);
  }
});

test("the worker answers early messages in order, and survives a malformed one", async (t) => {
  const worker = new Worker(new URL("worker.js", PACKAGE));
  t.after(() => worker.terminate());
  worker.postMessage({ id: "a", request: { fly: {} } });
  worker.postMessage({ id: "b", request: "overview" });
  const replies = [];
  for await (const [reply] of on(worker, "message")) {
    if (replies.push(reply) === 2) break;
  }
  assert.deepEqual(replies.map((reply) => reply.id), ["a", "b"]);
  assert.match(replies[0].response.failed.message, /malformed/);
  assert.deepEqual(replies[1].response.overview.nodes, []);
});

test("a worker that is never closed lets the program end", () => {
  const { status, stdout } = runProgram(`
    const db = await Lagline.create({ worker: true });
    console.log((await db.query("SELECT 42")).rows[0][0]);`);
  assert.deepEqual([status, stdout], [0, "42\n"]);
});

test("a listener's error is uncaught, and does not fail the call", () => {
  const { stdout } = runProgram(`
    process.on("uncaughtException", (error) => console.log(error.message));
    const db = await Lagline.create();
    db.on("refresh", () => { throw new Error("listener"); });
    await db.query(\`CREATE TABLE t (n INT);
      CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh AS SELECT n FROM t\`);
    console.log("call");`);
  assert.equal(stdout, "call\nlistener\n");
});

test("the example in the package's README prints what it says", async () => {
  const readme = await readFile(new URL("README.md", PACKAGE), "utf8");
  const [, code, output] = readme.match(/```js\nimport .*?\n(.*?)```\s*```text\n(.*?)```/s);
  assert.equal(runProgram(code).stdout, output);
});
