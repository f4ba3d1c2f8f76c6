// SQL's colours. The engine answers every question about its meaning.
import { SQLDialect, StandardSQL } from "@codemirror/lang-sql";
import { HighlightStyle, ensureSyntaxTree, syntaxHighlighting } from "@codemirror/language";
import { tags } from "@lezer/highlight";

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
 * Whether the last statement lacks its semicolon, and so would swallow one that is added.
 * @param {import("@codemirror/state").EditorState} state
 */
export function endsOpen(state) {
  const tree = ensureSyntaxTree(state, state.doc.length, 10_000);
  const last = tree?.topNode.getChildren("Statement").at(-1);
  return last !== undefined && last.lastChild?.name !== ";";
}

export const sql = [snowflake.language, syntaxHighlighting(colours)];
