// CodeMirror behind the few verbs that the page needs. web/src/browser/editor.rs is the other side.
import {
  defaultKeymap,
  history,
  historyKeymap,
  indentWithTab,
  isolateHistory,
  undo,
} from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { Annotation, ChangeSet, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { manualFolder } from "./cards.js";
import { completion } from "./completion.js";
import { engine, moved } from "./engine.js";
import { findings, fixAtCursor, fixing, movedFindings, movedFix, setFindings } from "./findings.js";
import { endsOpen, sql } from "./sql.js";
import { currentStatement } from "./statement.js";

/** @typedef {import("./engine.js").Range} Range */
/**
 * @typedef {"mounted" | "edited" | "selected" | "deselected" | "run_statement" | "run_all"} EditorEvent
 */

/** @type {import("@codemirror/state").StateEffectType<Range | undefined>} */
const setUnderline = StateEffect.define();
const stepMark = Decoration.mark({ class: "underlined" });
const underline = StateField.define({
  create: () => Decoration.none,
  update(marks, { effects, changes, newDoc }) {
    for (const effect of effects) {
      if (!effect.is(setUnderline)) continue;
      const { start, end } = effect.value ?? { start: 0, end: 0 };
      // Line by line, to leave out the indentation.
      const lines = [...newDoc.sliceString(start, end).matchAll(/\S.*/g)];
      return Decoration.set(
        lines.map(({ 0: sql, index }) => stepMark.range(start + index, start + index + sql.length)),
      );
    }
    return marks.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** Marks an edit that the page made, and not the user. */
const written = Annotation.define();
const BY_THE_PAGE = [written.of(true), isolateHistory.of("full")];

/** Scrolls the editor alone. CodeMirror would also scroll the page that a widget is part of. */
const scrollWithin = EditorView.scrollHandler.of((view, { head }) => {
  if (view.root === document || view.hasFocus) return false;
  const [{ top, bottom }, scroller] = [view.lineBlockAt(head), view.scrollDOM];
  if (top < scroller.scrollTop || bottom > scroller.scrollTop + scroller.clientHeight) {
    scroller.scrollTop = top - scroller.clientHeight / 3;
  }
  return true;
});

export class Editor {
  #view;
  #emit;
  /** @type {import("./engine.js").Ask} */
  #ask = async () => null;
  /** @type {string | undefined} */
  #manual;
  /**
   * The text of the last run, and the edits since, through which its positions are read.
   * @type {{ doc: import("@codemirror/state").Text, changes: import("@codemirror/state").ChangeDesc } | undefined}
   */
  #run;
  /**
   * The text as `applyFix` left it, and the run's edits before that.
   * @type {{ doc: import("@codemirror/state").Text, changes: import("@codemirror/state").ChangeDesc } | undefined}
   */
  #fixed;
  /**
   * Where the SQL of each fix applied since the run is now, until it is edited.
   * @type {Map<string, Range | undefined>}
   */
  #applied = new Map();
  #userEdits = 0;

  /** @param {(event: EditorEvent) => void} listener */
  constructor(listener) {
    /** @param {EditorEvent} event */
    const emit = (event) => {
      // Later, so that the listener is free to call back in.
      queueMicrotask(() => listener(event));
      return true;
    };
    this.#emit = emit;
    this.#view = new EditorView({
      // Until it is mounted, its styles belong in no document.
      root: document.createElement("div").attachShadow({ mode: "open" }),
      extensions: [
        engine.of((request) => this.#ask(request)),
        manualFolder.of(() => this.#manual),
        lineNumbers(),
        history(),
        bracketMatching(),
        sql,
        currentStatement,
        completion,
        findings,
        underline,
        scrollWithin,
        placeholder("Write or paste Snowflake SQL."),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "SQL", tabindex: "0" }),
        keymap.of([
          { key: "Mod-Enter", run: () => emit("run_statement"), shift: () => emit("run_all") },
          { key: "Mod-.", run: fixAtCursor },
          ...defaultKeymap,
          ...historyKeymap,
          indentWithTab,
        ]),
        EditorView.updateListener.of(({ docChanged, changes, state, startState, transactions }) => {
          if (docChanged) {
            if (transactions.some((it) => it.docChanged && !it.annotation(written))) this.#userEdits += 1;
            this.#follow(changes, state.doc);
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
    this.#view.setRoot(/** @type {Document | ShadowRoot} */ (parent.getRootNode()));
    this.#emit("mounted");
  }

  /** @param {import("./engine.js").Ask} ask */
  connect(ask) {
    this.#ask = ask;
  }

  /** @param {string | undefined} manual The folder that findings link into. */
  linkTo(manual) {
    this.#manual = manual;
  }

  destroy() {
    this.#view.destroy();
  }

  text() {
    return this.#view.state.doc.toString();
  }

  /** How many edits there have been, other than those of `setText` and `append`. */
  userEdits() {
    return this.#userEdits;
  }

  /** @param {string} text */
  setText(text) {
    this.#view.dispatch({
      changes: { from: 0, to: this.#view.state.doc.length, insert: text },
      selection: { anchor: 0 },
      scrollIntoView: true,
      annotations: BY_THE_PAGE,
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
    const gap = length === 0 ? "" : `${newLine}${endsOpen(this.#view.state) ? ";\n" : ""}\n`;
    const start = length + gap.length;
    // The editor counts any line ending as one character.
    const end = start + this.#view.state.toText(statement).length;
    this.#view.dispatch({
      changes: { from: length, insert: `${gap}${statement}\n` },
      selection: { anchor: end },
      scrollIntoView: true,
      annotations: BY_THE_PAGE,
    });
    return { start, end };
  }

  /**
   * Adds a script at the end, selected so that it can be run alone.
   * @param {string} script
   */
  addSelected(script) {
    const { start, end } = this.append(script);
    this.#view.dispatch({ selection: { anchor: end, head: start }, scrollIntoView: true });
  }

  /** @returns {Range} It is empty at the cursor if nothing is selected. */
  selection() {
    const { from, to } = this.#view.state.selection.main;
    return { start: from, end: to };
  }

  /**
   * Begins a run of `text`: the positions given to `show`, `reveal` and `applyFix` point into it.
   * @param {string} text
   */
  track(text) {
    const { doc } = this.#view.state;
    this.#fixed = undefined;
    this.#applied.clear();
    this.#run = text === this.text() ? { doc, changes: ChangeSet.empty(doc.length) } : undefined;
  }

  /** @param {import("./findings.js").Finding[]} findings */
  show(findings) {
    const ran = this.#run ? movedFindings(findings, this.#run.changes) : [];
    this.#view.dispatch({ effects: setFindings.of({ ran, typing: false }) });
  }

  /** @param {Range} range */
  reveal(range) {
    const place = this.#run && moved(range, this.#run.changes);
    if (!place) return;
    const effects = EditorView.scrollIntoView(place.start, { y: "center" });
    this.#view.dispatch({ selection: { anchor: place.start }, effects });
    this.#view.focus();
  }

  /**
   * Makes the edits as one step of undo, and selects what has to run again.
   * @param {import("./findings.js").Fix} fix
   * @param {Range} statement
   * @returns {boolean} False if the text to be fixed has been edited since.
   */
  applyFix(fix, { start, end }) {
    const changes = this.#run?.changes;
    const today = changes && movedFix(fix, changes);
    if (!changes || !today) return false;
    const statement = { start: changes.mapPos(start, 1), end: changes.mapPos(end, 1) };
    const { spec, range } = fixing(this.#view.state, today, statement);
    const selection = { anchor: range.end, head: range.start };
    this.#view.dispatch({ ...spec, selection, scrollIntoView: true });
    this.#fixed = { doc: this.#view.state.doc, changes };
    this.#applied.set(`${start} ${fix.title}`, range);
    return true;
  }

  /**
   * Where the SQL that `applyFix` selected is now, unless it has been edited.
   * @param {string} title The fix's.
   * @param {Range} statement
   */
  fixedRange(title, { start }) {
    return this.#applied.get(`${start} ${title}`);
  }

  /** @returns {boolean} False unless the last edit was that of `applyFix`. */
  undoFix() {
    if (this.#fixed?.doc !== this.#view.state.doc || !undo(this.#view)) return false;
    if (this.#run) this.#run.changes = this.#fixed.changes;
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
   * @param {import("@codemirror/state").ChangeSet} changes
   * @param {import("@codemirror/state").Text} doc The text after them.
   */
  #follow(changes, doc) {
    for (const [fix, range] of this.#applied) this.#applied.set(fix, range && moved(range, changes));
    if (!this.#run) return;
    // Undo can bring the run's text back.
    const isBack = doc.eq(this.#run.doc);
    this.#run.changes = isBack ? ChangeSet.empty(doc.length) : this.#run.changes.composeDesc(changes);
  }
}
