// The list of what could come next. Nothing in it is chosen until an arrow key says so, so Enter
// stays a new line.
import {
  acceptCompletion,
  autocompletion,
  currentCompletions,
  insertCompletionText,
  pickedCompletion,
  selectedCompletion,
  setSelectedCompletion,
} from "@codemirror/autocomplete";
import { keymap } from "@codemirror/view";
import { LONGEST_ASSISTED, engine } from "./engine.js";

/**
 * @typedef {object} Option
 * @property {string} text
 * @property {keyof typeof BOOSTS} kind
 * @property {string | null} detail
 * @property {string | null} summary
 */

const BOOSTS = { column: 60, property: 40, value: 40, object: 20, keyword: 10, function: 0 };
/** The engine sends no more than this, so a list of this length may have been cut. */
const LONGEST_LIST = 200;
/** A word, or a sign after which few things can stand. */
const OPENS_LIST = /(?:[\w$.@]|::|= ?|')$/;

/** @type {import("@codemirror/autocomplete").CompletionSource} */
async function source(context) {
  const { state, pos, explicit } = context;
  const before = context.matchBefore(OPENS_LIST)?.text;
  if ((!explicit && !before) || state.doc.length > LONGEST_ASSISTED) return null;
  const request = { complete: { script: state.doc.toString(), cursor: pos } };
  /** @type {{ range: import("./engine.js").Range, options: Option[] } | undefined} */
  const found = (await state.facet(engine)(request))?.completions;
  if (!found) return null;

  const typed = state.sliceDoc(found.range.start, pos);
  const isComparison = before?.startsWith("=") && found.options.some((o) => o.kind === "function");
  const isDone = found.options.every(({ text }) => text.toLowerCase() === typed.toLowerCase());
  if (!explicit && (isComparison || isDone)) return null;

  // A quoted value takes the place of the closing quote too.
  const tail = found.range.end - pos;
  /** @type {import("@codemirror/autocomplete").Completion["apply"]} */
  const apply = (view, option, from, to) =>
    view.dispatch({
      ...insertCompletionText(view.state, option.label, from, to + tail),
      annotations: pickedCompletion.of(option),
    });
  const isWhole = typed.length > 1 && found.options.length < LONGEST_LIST;
  return {
    from: found.range.start,
    validFor: (text) => isWhole && text.startsWith(typed) && /^\w*$/.test(text.slice(typed.length)),
    options: found.options.map(({ text, kind, detail, summary }, index) => ({
      label: text,
      type: kind,
      detail: detail ?? undefined,
      info: summary ?? undefined,
      boost: BOOSTS[kind],
      sortText: String(index).padStart(3, "0"),
      apply,
    })),
  };
}

/** @type {import("@codemirror/view").Command} */
function acceptFirst(view) {
  if (currentCompletions(view.state).length === 0) return false;
  if (!selectedCompletion(view.state)) view.dispatch({ effects: setSelectedCompletion(0) });
  return acceptCompletion(view);
}

export const completion = [
  autocompletion({
    override: [source],
    selectOnOpen: false,
    interactionDelay: 0,
    icons: false,
    optionClass: ({ type }) => `is-${type}`,
    activateOnCompletion: ({ label }) => label.endsWith("= "),
  }),
  keymap.of([{ key: "Tab", run: acceptFirst }]),
];
