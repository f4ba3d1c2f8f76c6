// How the editor's parts put questions to the engine, which alone understands the SQL.
import { Facet } from "@codemirror/state";

/** @typedef {{ start: number, end: number }} Range UTF-16 offsets, the end excluded. */
/**
 * Takes a `Question` of web/src/browser/editor.rs, and gives its `Answer`, or null if there is none.
 * @typedef {(request: object) => Promise<any>} Ask
 */

/** @type {Facet<Ask, Ask>} */
export const engine = Facet.define({ combine: ([ask]) => ask });

/** Past this many characters, sending the script at every pause would make typing slow. */
export const LONGEST_ASSISTED = 2_000_000;

/**
 * Asks once the editor has been left alone, and drops the answer if it has changed again.
 * @param {import("@codemirror/view").EditorView} view
 * @param {number} delay In milliseconds.
 * @param {(script: string) => object} request
 * @param {(response: any) => import("@codemirror/state").StateEffect<any>} effect
 */
export function inquiry(view, delay, request, effect) {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  let round = 0;
  const cancel = () => {
    clearTimeout(timer);
    round += 1;
  };
  const ask = async () => {
    const [asked, { doc }] = [round, view.state];
    if (doc.length > LONGEST_ASSISTED) return;
    const response = await view.state.facet(engine)(request(doc.toString()));
    if (response && asked === round) view.dispatch({ effects: effect(response) });
  };
  const renew = () => {
    cancel();
    timer = setTimeout(ask, delay);
  };
  return { renew, cancel };
}

/**
 * Where a range is after some edits, unless one of them is inside it.
 * @param {Range} range
 * @param {import("@codemirror/state").ChangeDesc} changes
 * @returns {Range | undefined}
 */
export function moved({ start, end }, changes) {
  let edited = start > end || end > changes.length;
  changes.iterChangedRanges((from, to) => {
    edited ||= from < end && to > start;
  });
  if (edited) return undefined;
  const from = changes.mapPos(start, 1);
  return { start: from, end: Math.max(from, changes.mapPos(end, -1)) };
}
