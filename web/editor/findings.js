// Errors and notices in the text: those of the last run, and those that the engine's check finds
// whenever the typing pauses. Each is underlined, and explained on a card below its statement.
import { isolateHistory } from "@codemirror/commands";
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, ViewPlugin } from "@codemirror/view";
import { FindingCard, FixedCard } from "./cards.js";
import { inquiry, moved } from "./engine.js";
import { statement as currentStatement } from "./statement.js";

/** @typedef {import("@codemirror/state").EditorState} EditorState */
/** @typedef {import("./engine.js").Range} Range */
/** @typedef {{ title: string, edits: { range: Range, text: string }[] }} Fix */
/**
 * @typedef {object} Finding
 * @property {"error" | "not_simulated" | "notice"} severity
 * @property {string | null} [code]
 * @property {string} message
 * @property {string | null} help
 * @property {Range} range
 * @property {Range} statement
 * @property {Fix[]} fixes
 * @property {string} manual Where the manual explains it.
 */
/**
 * @typedef {object} Findings
 * @property {Finding[]} ran
 * @property {Finding[]} live
 * @property {boolean} typing The statement at the cursor is being written.
 * @property {{ title: string, at: number }} [fixed] The fix that was the last edit.
 */

const DELAY = 600;
const CARDS_A_STATEMENT = 3;
/** Past this many lines from its underline, a card goes inside the statement. */
const FURTHEST_CARD = 8;

/** @type {import("@codemirror/state").StateEffectType<Partial<Findings>>} */
export const setFindings = StateEffect.define();

/**
 * A finding goes when its statement is edited, and a fix when its text is.
 * @param {Finding[]} findings
 * @param {import("@codemirror/state").ChangeDesc} changes
 * @returns {Finding[]}
 */
export function movedFindings(findings, changes) {
  return findings.flatMap((finding) => {
    const [range, statement] = [moved(finding.range, changes), moved(finding.statement, changes)];
    const fixes = finding.fixes.flatMap((fix) => movedFix(fix, changes) ?? []);
    return range && statement ? [{ ...finding, range, statement, fixes }] : [];
  });
}

/**
 * @param {Fix} fix
 * @param {import("@codemirror/state").ChangeDesc} changes
 * @returns {Fix | undefined}
 */
export function movedFix(fix, changes) {
  const edits = fix.edits.flatMap(({ range, text }) => {
    const today = moved(range, changes);
    return today ? [{ range: today, text }] : [];
  });
  return edits.length === fix.edits.length ? { ...fix, edits } : undefined;
}

const field = StateField.define({
  create: () => /** @type {Findings} */ ({ ran: [], live: [], typing: false }),
  update(findings, transaction) {
    const { changes, effects, selection, startState } = transaction;
    if (transaction.docChanged) {
      const is = (/** @type {string} */ event) => transaction.isUserEvent(event);
      findings = {
        ran: movedFindings(findings.ran, changes),
        live: movedFindings(findings.live, changes),
        typing: (is("input") || is("delete")) && !is("input.paste") && !is("input.drop"),
      };
    } else if (selection && findings.typing) {
      const [here, { head }] = [startState.field(currentStatement), selection.main];
      if (!here || head < here.start || head > here.end) findings = { ...findings, typing: false };
    }
    for (const effect of effects) {
      if (effect.is(setFindings)) findings = { ...findings, ...effect.value };
    }
    return findings;
  },
});

const SYNTAX_ERROR = "001003";

/**
 * Whether a finding may only mean that the statement at the cursor is not finished.
 * @param {Finding} finding
 * @param {EditorState} state
 */
function isPremature({ severity, code, range, statement }, state) {
  const { head } = state.selection.main;
  const after = state.sliceDoc(statement.end, statement.end + 200);
  const end = statement.end + after.length - after.trimStart().length;
  if (head < statement.start || head > end) return false;
  const isUnderCursor = range.start <= head && head <= range.end;
  const isClosed = after.trimStart().startsWith(";");
  return !isClosed || (severity !== "notice" && (isUnderCursor || code === SYNTAX_ERROR));
}

/**
 * In the order of the text. The check and the run often say the same, which is shown once.
 * @param {EditorState} state
 */
function shown(state) {
  const { ran, live, typing } = state.field(field);
  const ripe = live.filter((finding) => !typing || !isPremature(finding, state));
  const once = new Map([...ran, ...ripe].map((it) => [`${it.range.start} ${it.message}`, it]));
  return [...once.values()].sort((a, b) => a.range.start - b.range.start);
}

/**
 * The end of the line that a finding's card follows.
 * @param {Finding} finding
 * @param {EditorState} state
 */
function anchor({ range, statement }, { doc }) {
  const [own, last] = [doc.lineAt(range.start), doc.lineAt(statement.end)];
  return (last.number - own.number <= FURTHEST_CARD ? last : own).to;
}

/** @param {EditorState} state */
function decorate(state) {
  /** @type {Map<number, number>} */
  const counts = new Map();
  const below = (/** @type {import("@codemirror/view").WidgetType} */ widget) =>
    Decoration.widget({ widget, block: true, side: 1 });
  const marks = shown(state).flatMap((finding) => {
    const { range, statement, severity } = finding;
    // What is missing has no text of its own, and a whole statement is marked by its first line.
    const from = range.start < range.end ? range.start : Math.max(range.start - 1, 0);
    const isWhole = range.start === statement.start && range.end === statement.end;
    const to = isWhole ? Math.min(range.end, state.doc.lineAt(from).to) : range.end;
    const mark = Decoration.mark({ class: `cm-flagged is-${severity}` });
    const count = counts.get(statement.start) ?? 0;
    counts.set(statement.start, count + 1);
    const card = below(new FindingCard(finding, state.doc, applyFromCard));
    return [
      ...(from < to ? [mark.range(from, to)] : []),
      ...(count < CARDS_A_STATEMENT ? [card.range(anchor(finding, state))] : []),
    ];
  });
  const { fixed } = state.field(field);
  if (fixed) marks.push(below(new FixedCard(fixed.title)).range(state.doc.lineAt(fixed.at).to));
  return Decoration.set(marks, true);
}

/**
 * A card outlives the positions that it was drawn from, so its finding is looked up again.
 * @type {import("./cards.js").Apply}
 */
function applyFromCard(view, card, message, title) {
  const { state } = view;
  const line = state.doc.lineAt(view.posAtDOM(card));
  const isIt = (/** @type {Finding} */ it) => it.message === message && anchor(it, state) === line.to;
  const finding = shown(state).find(isIt);
  const fix = finding?.fixes.find((fix) => fix.title === title);
  if (finding && fix) applyInPlace(view, fix, finding.statement);
  view.focus();
}

/**
 * Makes the edits as one step of undo, and withdraws the findings that offered them.
 * @param {EditorState} state
 * @param {Fix} fix
 * @param {Range} statement
 * @returns {{ spec: import("@codemirror/state").TransactionSpec, range: Range }} With the range
 *   of the statement and the edits together, afterwards.
 */
export function fixing(state, { title, edits }, statement) {
  const changes = state.changes(
    edits.map(({ range, text }) => ({ from: range.start, to: range.end, insert: text })),
  );
  const start = Math.min(statement.start, ...edits.map(({ range }) => range.start));
  const end = Math.max(statement.end, ...edits.map(({ range }) => range.end));
  const offersIt = (/** @type {Finding} */ finding) =>
    finding.statement.start === statement.start && finding.fixes.some((it) => it.title === title);
  const rest = (/** @type {Finding[]} */ findings) =>
    movedFindings(
      findings.filter((finding) => !offersIt(finding)),
      changes,
    );
  const { ran, live } = state.field(field);
  const effects = setFindings.of({ ran: rest(ran), live: rest(live) });
  return {
    spec: { changes, effects, annotations: isolateHistory.of("full") },
    range: { start: changes.mapPos(start, -1), end: changes.mapPos(end, 1) },
  };
}

/**
 * Leaves a card that says what was done, and can undo it.
 * @param {EditorView} view
 * @param {Fix} fix
 * @param {Range} statement
 */
function applyInPlace(view, fix, statement) {
  const { spec, range } = fixing(view.state, fix, statement);
  const effects = setFindings.of({ fixed: { title: fix.title, at: range.end } });
  const isClosed = view.state.update(spec).state.sliceDoc(range.end, range.end + 1) === ";";
  const selection = { anchor: range.end + Number(isClosed) };
  view.dispatch(spec, { selection, effects, sequential: true });
}

/** @type {import("@codemirror/view").Command} */
export function fixAtCursor(view) {
  const { head } = view.state.selection.main;
  const line = view.state.doc.lineAt(head);
  const here = shown(view.state).filter(
    ({ statement, fixes }) =>
      fixes.length > 0 && statement.start <= line.to && statement.end >= line.from,
  );
  const finding = here.find(({ range }) => range.start <= head && head <= range.end) ?? here[0];
  if (finding) applyInPlace(view, finding.fixes[0], finding.statement);
  return finding !== undefined;
}

const check = ViewPlugin.define((view) => {
  const { renew, cancel } = inquiry(
    view,
    DELAY,
    (script) => ({ check: { script } }),
    (response) => setFindings.of({ live: response.checked.findings }),
  );
  renew();
  return {
    update({ docChanged, state, startState }) {
      // A run changes the account, from which the check borrows.
      if (docChanged || state.field(field).ran !== startState.field(field).ran) renew();
    },
    destroy: cancel,
  };
});

/** A card under the line being written would be out of sight when that is the last line in view. */
const revealCards = EditorView.updateListener.of(({ view, transactions }) => {
  const isNews = transactions.some(({ effects }) => effects.some((it) => it.is(setFindings)));
  if (!isNews || !view.hasFocus) return;
  const scroller = view.scrollDOM;
  view.requestMeasure({
    read() {
      const { top, bottom } = view.lineBlockAt(view.state.selection.main.head);
      const offset = view.documentPadding.top - scroller.scrollTop;
      const [above, hidden] = [top + offset, bottom + offset - scroller.clientHeight];
      // The line itself stays in view, and one that was scrolled away is left there.
      return above <= scroller.clientHeight ? Math.min(above, hidden) : 0;
    },
    write(by) {
      if (by > 0) scroller.scrollTop += by;
    },
  });
});

export const findings = [
  field,
  check,
  revealCards,
  EditorView.decorations.compute([field, "selection"], decorate),
  EditorView.focusChangeEffect.of((_, focused) =>
    focused ? null : setFindings.of({ typing: false }),
  ),
];
