// CodeMirror behind the few verbs that the page needs. web/src/browser/editor.rs is the other side.
import {
  defaultKeymap,
  history,
  historyKeymap,
  indentWithTab,
  isolateHistory,
} from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { forEachDiagnostic, setDiagnostics } from "@codemirror/lint";
import { ChangeSet, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { endsOpen, rangeToRun, sql } from "./sql.js";

/** @typedef {import("./sql.js").Range} Range */
/** @typedef {{ title: string, edits: { range: Range, text: string }[] }} Fix */
/**
 * An error or a notice. Its ranges point into the text that was given to `track`.
 * @typedef {object} Finding
 * @property {"error" | "not_simulated" | "notice"} severity
 * @property {string} message
 * @property {string | null} help
 * @property {Range} range
 * @property {Range} statement
 * @property {Fix[]} fixes
 */
/** @typedef {"edited" | "selected" | "deselected" | "run_statement" | "run_all"} EditorEvent */

const SEVERITIES = /** @type {const} */ ({
  error: { severity: "error", source: "Error" },
  not_simulated: { severity: "warning", source: "Not simulated" },
  notice: { severity: "info", source: "Notice" },
});

/** @type {import("@codemirror/state").StateEffectType<Range | undefined>} */
const setUnderline = StateEffect.define();
const stepMark = Decoration.mark({ class: "underlined" });
const underline = StateField.define({
  create: () => Decoration.none,
  update(marks, { effects, changes }) {
    for (const effect of effects) {
      if (!effect.is(setUnderline)) continue;
      const range = effect.value;
      return Decoration.set(range ? [stepMark.range(range.start, range.end)] : []);
    }
    return marks.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

export class Editor {
  #view;
  /**
   * The edits since the last run began, through which its positions are read.
   * @type {import("@codemirror/state").ChangeDesc | undefined}
   */
  #sinceRun;

  /** @param {(event: EditorEvent) => void} listener */
  constructor(listener) {
    /** @param {EditorEvent} event */
    const emit = (event) => {
      // Later, so that the listener is free to call back in.
      queueMicrotask(() => listener(event));
      return true;
    };
    this.#view = new EditorView({
      extensions: [
        lineNumbers(),
        history(),
        bracketMatching(),
        sql,
        underline,
        placeholder("Write or paste Snowflake SQL."),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "SQL", tabindex: "0" }),
        keymap.of([
          { key: "Mod-Enter", run: () => emit("run_statement"), shift: () => emit("run_all") },
          { key: "Mod-.", run: () => this.#fixAtCursor() },
          ...defaultKeymap,
          ...historyKeymap,
          indentWithTab,
        ]),
        EditorView.updateListener.of(({ docChanged, changes, state, startState }) => {
          if (docChanged) {
            this.#sinceRun = this.#sinceRun?.composeDesc(changes);
            emit("edited");
          }
          const { empty } = state.selection.main;
          if (empty !== startState.selection.main.empty) emit(empty ? "deselected" : "selected");
        }),
      ],
    });
  }

  /** @param {Element} parent */
  mount(parent) {
    parent.append(this.#view.dom);
  }

  text() {
    return this.#view.state.doc.toString();
  }

  /** @param {string} text */
  setText(text) {
    this.#view.dispatch({
      changes: { from: 0, to: this.#view.state.doc.length, insert: text },
      selection: { anchor: 0 },
      scrollIntoView: true,
      annotations: isolateHistory.of("full"),
    });
  }

  /** @param {boolean} atEnd Whether to move it to the end of the text first. */
  showCursor(atEnd) {
    const selection = atEnd ? { anchor: this.#view.state.doc.length } : this.#view.state.selection;
    this.#view.dispatch({ selection, scrollIntoView: true });
  }

  /**
   * Adds a statement for the user to finish, with its first blank selected.
   * @param {string} statement
   * @param {string} blank
   */
  draft(statement, blank) {
    const { start } = this.append(statement);
    const at = start + statement.indexOf(blank);
    if (at >= start) this.#view.dispatch({ selection: { anchor: at, head: at + blank.length } });
    // On a phone its pane has yet to be drawn.
    requestAnimationFrame(() => this.#view.focus());
  }

  /**
   * Adds a statement after the last, and gives its place.
   * @param {string} statement
   * @returns {Range}
   */
  append(statement) {
    const { length } = this.#view.state.doc;
    const newLine = length === 0 || this.text().endsWith("\n") ? "" : "\n";
    const gap = `${newLine}${endsOpen(this.#view.state) ? ";\n" : ""}\n`;
    const start = length + gap.length;
    const end = start + statement.length;
    this.#view.dispatch({
      changes: { from: length, insert: `${gap}${statement}\n` },
      selection: { anchor: end },
      scrollIntoView: true,
      annotations: isolateHistory.of("full"),
    });
    return { start, end };
  }

  rangeToRun() {
    return rangeToRun(this.#view.state);
  }

  /**
   * Begins a run of `text`: the positions given to `show`, `reveal` and `applyFix` point into it.
   * @param {string} text
   */
  track(text) {
    this.#sinceRun = text === this.text() ? ChangeSet.empty(text.length) : undefined;
  }

  /** @param {Finding[]} findings */
  show(findings) {
    const diagnostics = findings.flatMap(({ severity, message, help, range, statement, fixes }) => {
      const place = this.#today(range);
      if (!place) return [];
      const actions = fixes.map((fix) => ({
        name: fix.title,
        apply: () => this.applyFix(fix, statement),
      }));
      const text = help ? `${message}\n${help}` : message;
      return [{ ...place, ...SEVERITIES[severity], message: text, actions }];
    });
    this.#view.dispatch(setDiagnostics(this.#view.state, diagnostics));
  }

  /** @param {Range} range */
  reveal(range) {
    const place = this.#today(range);
    if (!place) return;
    const effects = EditorView.scrollIntoView(place.from, { y: "center" });
    this.#view.dispatch({ selection: { anchor: place.from }, effects });
    this.#view.focus();
  }

  /**
   * Makes the edits as one step of undo, and selects what has to run again.
   * @param {Fix} fix
   * @param {Range} statement
   * @returns {boolean} False if the text to be fixed has been edited since.
   */
  applyFix(fix, statement) {
    const edits = fix.edits.flatMap(({ range, text }) => {
      const place = this.#today(range);
      return place ? [{ ...place, insert: text }] : [];
    });
    if (!this.#sinceRun || edits.length < fix.edits.length) return false;
    const from = Math.min(this.#sinceRun.mapPos(statement.start, -1), ...edits.map((e) => e.from));
    const to = Math.max(this.#sinceRun.mapPos(statement.end, 1), ...edits.map((e) => e.to));
    const changes = this.#view.state.changes(edits);
    this.#view.dispatch({
      changes,
      selection: { anchor: changes.mapPos(to, 1), head: changes.mapPos(from, -1) },
      scrollIntoView: true,
      annotations: isolateHistory.of("full"),
    });
    return true;
  }

  /**
   * Underlines part of a definition, if the editor still holds that definition.
   * @param {string} definition
   * @param {Range | null} range
   */
  underline(definition, range) {
    const at = range && range.start < range.end ? this.text().lastIndexOf(definition) : -1;
    if (!range || at < 0 || range.end > definition.length) {
      this.#view.dispatch({ effects: setUnderline.of(undefined) });
      return;
    }
    const place = { start: at + range.start, end: at + range.end };
    const scroll = EditorView.scrollIntoView(place.start, { yMargin: 80 });
    this.#view.dispatch({ effects: [setUnderline.of(place), scroll] });
  }

  /**
   * Where a range of the last run's text is now, unless it has been edited.
   * @param {Range} range
   */
  #today({ start, end }) {
    const changes = this.#sinceRun;
    if (!changes || start > end || end > changes.length) return undefined;
    let edited = false;
    changes.iterChangedRanges((from, to) => {
      edited ||= from < end && to > start;
    });
    if (edited) return undefined;
    const from = changes.mapPos(start, 1);
    return { from, to: Math.max(from, changes.mapPos(end, -1)) };
  }

  #fixAtCursor() {
    const statement = this.rangeToRun();
    let applied = false;
    forEachDiagnostic(this.#view.state, ({ actions }, from, to) => {
      const action = actions?.[0];
      if (applied || !action || !statement || to < statement.start || from > statement.end) return;
      action.apply(this.#view, from, to);
      applied = true;
    });
    return applied;
  }
}
