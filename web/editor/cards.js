// The cards between the lines of the script. They look as findings do under Results.
import { undo } from "@codemirror/commands";
import { Facet } from "@codemirror/state";
import { WidgetType } from "@codemirror/view";

/** @typedef {import("@codemirror/view").EditorView} EditorView */
/** @typedef {(view: EditorView, card: Element, message: string, title: string) => void} Apply */

/**
 * Gives the address of the manual's folder, if there is one to link to.
 * @type {Facet<() => string | undefined, () => string | undefined>}
 */
export const manualFolder = Facet.define({ combine: ([folder]) => folder });

const LABELS = {
  error: ["Error", "remove"],
  not_simulated: ["Not simulated", "late"],
  notice: ["Notice", "frozen"],
};
const EDITS_PREVIEWED = 3;
const LONGEST_PREVIEW = 240;

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children Text stays text.
 */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/**
 * @param {string} className
 * @param {string} title
 * @param {() => void} onclick
 */
function button(className, title, onclick) {
  return Object.assign(element("button", className, title), { onclick });
}

/**
 * @param {string} label
 * @param {string} colour
 * @param {string} message
 * @param {Node[]} rest
 */
function card(label, colour, message, ...rest) {
  const heading = element("p", "", element("strong", colour, label), " ", message);
  const finding = element("div", `finding ${colour}`, heading, ...rest);
  const made = element("div", "cm-card", finding);
  return Object.assign(made, { role: "group", ariaLabel: label });
}

/**
 * As web/src/components/learn_more.rs draws it.
 * @param {string} href
 */
function learnMore(href) {
  return Object.assign(element("a", "learn-more", "Learn more"), { href, target: "_blank", rel: "noopener" });
}

/** @param {string} sql */
function shortened(sql) {
  return sql.length > LONGEST_PREVIEW ? `${sql.slice(0, LONGEST_PREVIEW).trim()} …` : sql.trim();
}

/**
 * Without Snowflake's preamble, whose line and position the underline shows better.
 * @param {string} message
 */
function plain(message) {
  return message
    .replace(/^SQL compilation error:\s(?:error line \d+ at position \d+\s)?/, "")
    .replace(/^syntax error line \d+ at position \d+/, "syntax error:");
}

export class FindingCard extends WidgetType {
  /**
   * @param {import("./findings.js").Finding} finding
   * @param {import("@codemirror/state").Text} doc
   * @param {Apply} apply
   */
  constructor({ severity, message, help, fixes, manual }, doc, apply) {
    super();
    const previews = fixes.map(({ title, edits }) => ({
      title,
      edits: edits.slice(0, EDITS_PREVIEWED).map(({ range, text }) => ({
        old: shortened(doc.sliceString(range.start, range.end)),
        sql: shortened(text),
      })),
    }));
    this.content = { severity, message, help, previews, manual };
    this.apply = apply;
  }

  /**
   * @override
   * @param {FindingCard} other
   */
  eq(other) {
    return JSON.stringify(this.content) === JSON.stringify(other.content);
  }

  /** @override */
  get estimatedHeight() {
    return 100;
  }

  /**
   * @override
   * @param {EditorView} view
   */
  toDOM(view) {
    const { severity, message, help, previews, manual } = this.content;
    const offers = previews.map(({ title, edits }) => {
      const apply = () => this.apply(view, made, message, title);
      const preview = edits.flatMap(({ old, sql }) => [
        ...(old && (!sql || old.length < 40) ? [element("del", "", old)] : []),
        ...(sql ? [element("ins", "", sql)] : []),
      ]);
      if (edits[0]?.sql.startsWith("-- lagline: allow")) {
        return Object.assign(button("link", title, apply), { title: edits[0].sql });
      }
      return element("div", "fix", button("", title, apply), element("code", "", ...preview));
    });
    const [label, colour] = LABELS[severity];
    const made = card(
      label,
      colour,
      plain(message),
      ...(help ? [element("p", "muted", help)] : []),
      ...(offers.length > 0 ? [element("div", "fixes", ...offers)] : []),
    );
    const folder = view.state.facet(manualFolder)();
    if (folder) made.querySelector("p")?.append(" ", learnMore(folder + manual));
    return made;
  }
}

export class FixedCard extends WidgetType {
  /** @param {string} title */
  constructor(title) {
    super();
    this.title = title;
  }

  /**
   * @override
   * @param {FixedCard} other
   */
  eq(other) {
    return this.title === other.title;
  }

  /**
   * @override
   * @param {EditorView} view
   */
  toDOM(view) {
    const takeBack = () => {
      undo(view);
      view.focus();
    };
    const made = card("Fixed", "add", `${this.title}. `);
    made.querySelector("p")?.append(button("link", "Undo fix", takeBack));
    return made;
  }
}
