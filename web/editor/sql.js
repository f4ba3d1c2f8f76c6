// What the editor knows about SQL: its colours, and which statement the cursor is on.
import { SQLDialect, StandardSQL } from "@codemirror/lang-sql";
import {
  HighlightStyle,
  ensureSyntaxTree,
  syntaxHighlighting,
  syntaxTree,
} from "@codemirror/language";
import { GutterMarker, gutter } from "@codemirror/view";
import { tags } from "@lezer/highlight";

/** @typedef {import("@codemirror/state").EditorState} EditorState */
/** @typedef {{ start: number, end: number }} Range UTF-16 offsets, the end excluded. */

// Only the words that give a statement its shape: `day` or `size` is more often a column.
const KEYWORDS = `add all alter and as asc at backfill before between by call case cast changes
  clone cluster column copy create cross database default delete desc describe distinct downstream
  drop dynamic else end except execute exists false flatten from frozen full function grant group
  having if ilike immutable in initialization_warehouse initialize inner insert intersect interval
  into is join lateral left like limit list matched materialized merge not null on or order outer
  over overwrite partition qualify refresh refresh_mode rename replace resume right role scheduler
  schema select set show stage stream suspend table tables target_lag task then to transient true
  truncate undrop union unset update use using values view warehouse when where with`;

const snowflake = SQLDialect.define({
  ...StandardSQL.spec,
  keywords: KEYWORDS.split(/\s+/).join(" "),
  types:
    "array bigint boolean date decimal double float int integer number object string text time " +
    "timestamp timestamp_ltz timestamp_ntz timestamp_tz varchar variant",
  backslashEscapes: true,
  slashComments: true,
  doubleDollarQuotedStrings: true,
});

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.bool, tags.null], color: "var(--accent)" },
  { tag: tags.string, color: "var(--add)" },
  { tag: [tags.number, tags.typeName], color: "var(--frozen)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
]);

/**
 * The statement around the cursor. Between two, it is the earlier one, unless the cursor is on a
 * comment that leads into the later.
 * @param {EditorState} state
 * @param {ReturnType<typeof syntaxTree>} tree
 * @returns {Range | undefined}
 */
function statementAtCursor(state, tree) {
  const cursor = state.selection.main.head;
  const line = state.doc.lineAt(cursor);
  let before = tree.topNode.childBefore(cursor);
  while (before && before.name !== "Statement") before = before.prevSibling;
  let after = tree.topNode.childAfter(cursor);
  while (after && after.name !== "Statement") after = after.nextSibling;
  const stays = before && (before.to > line.from || line.text.trim() === "");
  const node = stays ? before : (after ?? before);
  return node ? { start: node.from, end: node.to } : undefined;
}

/**
 * The editor parses lazily, and a half-parsed statement could be a DELETE without its WHERE.
 * @param {EditorState} state
 */
function wholeTree(state) {
  return ensureSyntaxTree(state, state.doc.length, 10_000);
}

/**
 * What Ctrl+Enter runs: the selection, or else the statement at the cursor.
 * @param {EditorState} state
 * @returns {Range | undefined}
 */
export function rangeToRun(state) {
  const { empty, from, to } = state.selection.main;
  if (!empty) return { start: from, end: to };
  const tree = wholeTree(state);
  return tree ? statementAtCursor(state, tree) : undefined;
}

/**
 * Whether the last statement lacks its semicolon, and so would swallow one that is added.
 * @param {EditorState} state
 */
export function endsOpen(state) {
  const last = wholeTree(state)?.topNode.getChildren("Statement").at(-1);
  return last !== undefined && last.lastChild?.name !== ";";
}

const bar = new (class extends GutterMarker {
  /** @override */
  elementClass = "cm-current-statement";
})();

const currentStatementGutter = gutter({
  class: "cm-statement-gutter",
  lineMarker({ state }, line) {
    if (!state.selection.main.empty) return null;
    const statement = statementAtCursor(state, syntaxTree(state));
    return statement && line.to >= statement.start && line.from < statement.end ? bar : null;
  },
  lineMarkerChange: (update) =>
    update.selectionSet || syntaxTree(update.state) !== syntaxTree(update.startState),
});

export const sql = [snowflake.language, syntaxHighlighting(colours), currentStatementGutter];
