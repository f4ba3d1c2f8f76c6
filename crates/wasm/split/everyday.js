/**
 * @file What a visitor is likely to do in the first seconds: open an example or a lesson, run common
 * SQL, and look at it in the playground or a widget. All that it runs adds to the first download.
 */

/** @import { Node, Request, Response } from "../js/views.js" */
import { readFile, readdir } from "node:fs/promises";

/** @typedef {(request: Request) => any} Ask Gives what the response carries. */

const ROOT = new URL("../../../", import.meta.url);
const FIRST_SQL = /^```sql\n(.*?)^```/ms;
/** Of each account. More tables would run the same code again. */
const TABLES_VIEWED = 6;
const MISTAKES = `
  SELECT * FROM ordres; SELECT amuont FROM orders; SELEC 1; SELECT id FROM orders WHERE; SELECT 1 / 0;
  SELECT id, COUNT(*) FROM orders; INSERT INTO orders VALUES (1); CREATE TABLE orders (id INT);`;

/** @param {{ handle(request: Request): Response }} engine */
export async function doEverydayWork(engine) {
  /** @type {Ask} */
  const ask = (request) => {
    const response = engine.handle(request);
    if (response !== "done" && "failed" in response) throw new Error(response.failed.message);
    return Object.values(response)[0];
  };
  const examples = await textsIn("examples/", ".sql");
  const setups = (await textsIn("lessons/", ".md")).map((lesson) => FIRST_SQL.exec(lesson)?.[1] ?? "");
  for (const script of ["", ...examples, ...setups]) {
    ask({ create: {} });
    useThePlayground(ask, script);
  }

  const common = await readFile(new URL("everyday.sql", import.meta.url), "utf8");
  ask({ create: { seed: 1, start: "2026-01-05 00:00:00", limits: {} } });
  useThePackage(ask, common);
  ask("start_over");
  useThePlayground(ask, common);
  useThePlayground(ask, MISTAKES, common);
}

/**
 * @param {string} folder
 * @param {string} ending
 */
async function textsIn(folder, ending) {
  const url = new URL(folder, ROOT);
  const names = (await readdir(url)).filter((name) => name.endsWith(ending) && name !== "README.md");
  return Promise.all(names.sort().map((name) => readFile(new URL(name, url), "utf8")));
}

/**
 * @param {Ask} ask
 * @param {string} script
 * @param {string} before What the editor has above it.
 */
function useThePlayground(ask, script, before = "") {
  ask({ check: { script, mode: "editor" } });
  ask({ statement_at: { script, cursor: script.length } });
  for (const keyword of ["SELECT ", "FROM ", "WHERE ", ";\n"]) {
    ask({ complete: { script, cursor: script.lastIndexOf(keyword) + keyword.length + 1 } });
  }
  ask({ variables: { script } });
  ask({ begin: { run: { script, keep_going: true, max_rows: 200, before } } });
  while (!ask({ continue: { max_events: 16 } }).finished);
  ask("save_pieces");
  // For a widget's link to the playground.
  ask({ share: { text: script, saved: null, with_history: false } });
  // An overview has more to say while a change waits or a refresh runs.
  for (let frame = 0; frame < 6; frame++) {
    ask({ advance_to: { to: ask("overview").now + 20_000, max_events: 16 } });
    ask("next_event");
  }
  ask("save_pieces");

  /** @type {{ nodes: Node[], start: number, now: number }} */
  const { nodes, start, now } = ask("overview");
  const lanes = (/** @type {number[]} */ ids) =>
    ask({ at_present: { lanes: { ids, from: start, to: now + 60_000, pixels: 800 } } });
  /** @type {{ warehouses: [number, string][] }} */
  const { warehouses } = lanes([]);
  lanes([...nodes.map(({ id }) => id), ...warehouses.map(([id]) => id)]);
  const tables = nodes.filter((node) => node.dynamic || node.kind === "table");
  for (const node of tables.slice(0, TABLES_VIEWED)) inspect(ask, node);
}

/**
 * @param {Ask} ask
 * @param {Node} node
 */
function inspect(ask, { id: table_id, dynamic }) {
  ask({ rows: { table_id, version: null, changes_only: false, offset: 0, limit: 50 } });
  if (!dynamic) return;
  for (const { data_timestamp } of ask({ refreshes: { table_id, limit: 2, hide_no_data: true } })) {
    ask({ steps: { table_id, data_timestamp } });
  }
}

/**
 * As `Lagline` and a widget do.
 * @param {Ask} ask
 * @param {string} script It must run without an error.
 */
function useThePackage(ask, script) {
  ask({ set_variables: {} });
  ask({ watch: { on: true } });
  const { error } = ask({ run: { script, keep_going: false, max_rows: null, fix: false, typed: true } }).at(-1);
  if (error) throw new Error(`everyday.sql, line ${error.line}: ${error.message}`);
  ask("left_behind");
  ask({ advance_by: { duration: "5 minutes" } });
  ask("take_finished");
  ask({ watch: { on: false } });
}
