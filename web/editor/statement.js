// The bar in the margin, which marks the statement that Ctrl+Enter would run.
import { StateEffect, StateField } from "@codemirror/state";
import { GutterMarker, ViewPlugin, gutter } from "@codemirror/view";
import { inquiry } from "./engine.js";

/** @typedef {import("./engine.js").Range} Range */

const DELAY = 60;

/** @type {import("@codemirror/state").StateEffectType<Range | null>} */
const setStatement = StateEffect.define();

/** The engine's last answer, stretched over the edits since. */
export const statement = StateField.define({
  create: () => /** @type {Range | null} */ (null),
  update(range, { effects, changes }) {
    for (const effect of effects) if (effect.is(setStatement)) return effect.value;
    if (!range || changes.empty) return range;
    return { start: changes.mapPos(range.start, -1), end: changes.mapPos(range.end, 1) };
  },
});

const follow = ViewPlugin.define((view) => {
  const { renew, cancel } = inquiry(
    view,
    DELAY,
    (script) => ({ statement_at: { script, cursor: view.state.selection.main.head } }),
    (response) => setStatement.of(response.statement ?? null),
  );
  renew();
  return {
    update({ docChanged, selectionSet }) {
      if (docChanged || selectionSet) renew();
    },
    destroy: cancel,
  };
});

const bar = new (class extends GutterMarker {
  /** @override */
  elementClass = "cm-current-statement";
})();

const margin = gutter({
  class: "cm-statement-gutter",
  lineMarker({ state }, line) {
    const range = state.selection.main.empty ? state.field(statement) : null;
    return range && line.to >= range.start && line.from < range.end ? bar : null;
  },
  lineMarkerChange: ({ selectionSet, state, startState }) =>
    selectionSet || state.field(statement) !== startState.field(statement),
});

export const currentStatement = [statement, follow, margin];
