// Importing the module defines <lagline-widget>. docs/embedding.md describes its attributes.

import type { Column, ErrorKind, Refresh } from "./views.js";

export declare class LaglineWidget extends HTMLElement {
  /** Presses Run, once the widget has loaded. */
  run(): void;
  /** Presses Reset, once the widget has loaded. */
  reset(): void;
}

export type StatementResult =
  | { sql: string; ok: true; columns: Column[]; rows: (string | null)[][] }
  | { sql: string; ok: false; error: { kind: ErrorKind; code: string | null; message: string } };

/** They all bubble. */
export interface LaglineEventMap {
  "lagline-ready": CustomEvent<null>;
  "lagline-run": CustomEvent<{ ok: boolean; results: StatementResult[] }>;
  "lagline-refresh": CustomEvent<Refresh>;
  "lagline-edit": CustomEvent<{ sql: string }>;
  "lagline-reset": CustomEvent<null>;
  "lagline-error": CustomEvent<{ message: string }>;
}

declare global {
  interface HTMLElementTagNameMap {
    "lagline-widget": LaglineWidget;
  }
  interface GlobalEventHandlersEventMap extends LaglineEventMap {}
}
