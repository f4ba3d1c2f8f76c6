/** @file The measurements of one engine, taken inside the page. */

/** @import { Change, Rows, View } from "./workload.js" */
import { FIRST_RESULT, ROUNDS, change, checksum, movers, readsCustomers } from "./workload.js";

/**
 * What an adapter's `open()` gives. Each method may return a promise.
 * @typedef {object} Engine
 * @property {() => Rows | Promise<Rows>} first Creates a table, inserts, and gives a GROUP BY's rows.
 * @property {() => unknown} [finishLoading] Waits for what it downloads in the background. It is not timed.
 * @property {(rows: number, view: View) => unknown} load Fills both tables, with this view's indexes.
 * @property {(view: View) => unknown} build Creates and populates the view.
 * @property {(view: View, change: Change) => unknown} apply Changes orders, until the view is fresh.
 * @property {() => unknown} [prepareMoves] Builds what helps `move`. It is not timed.
 * @property {(view: View, ids: number[]) => unknown} move Changes customers, until the view is fresh.
 * @property {(view: View) => Rows | Promise<Rows>} read The view's rows, in the order of `COLUMNS`.
 */

/** @param {() => unknown} work */
async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** @param {Engine} engine */
async function coldStart(engine) {
  const result = await engine.first();
  const sinceNavigation = performance.now();
  if ((await checksum(result)) !== (await checksum(FIRST_RESULT))) {
    throw new Error(`wrong first result: ${result.join(" ")}`);
  }
  return sinceNavigation;
}

/**
 * @param {Engine} engine
 * @param {View} view
 * @param {number} rows
 */
export async function maintain(engine, view, rows) {
  await engine.finishLoading?.();
  const load = await timed(() => engine.load(rows, view));
  const build = await timed(() => engine.build(view));
  const [changes, moves] = /** @type {number[][]} */ ([[], []]);
  for (let round = 0; round < ROUNDS; round++) {
    const next = change(round, rows);
    changes.push(await timed(() => engine.apply(view, next)));
  }
  if (readsCustomers(view)) {
    await engine.prepareMoves?.();
    for (let round = 0; round < ROUNDS; round++) {
      const ids = movers(round, rows);
      moves.push(await timed(() => engine.move(view, ids)));
    }
  }
  return { load, build, changes, moves, checksum: await checksum(await engine.read(view)) };
}

/**
 * Takes the measurement that the URL names: `?view=V&rows=N`, or else a cold start.
 * @param {() => Promise<Engine>} open
 */
export async function measure(open) {
  if (!crossOriginIsolated) throw new Error("the page is not cross-origin isolated");
  const query = new URLSearchParams(location.search);
  const view = /** @type {View | null} */ (query.get("view"));
  return view ? maintain(await open(), view, Number(query.get("rows"))) : coldStart(await open());
}
