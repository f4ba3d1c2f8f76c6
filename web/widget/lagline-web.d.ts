// The glue that wasm-bindgen generates from web/src, and Trunk puts into the package.

export default function init(): Promise<unknown>;

export function playground(worker?: Worker): void;

export class Mounted {
  constructor(root: Element, host: import("./mount.js").Mount, text: string);
  configure(settings: object): void;
  run(): void;
  reset(): void;
  pause(): void;
  catchUp(replaced: boolean): void;
  destroy(): void;
}

declare global {
  /** Every style sheet, as web/bundle.js adapts them to a shadow root. */
  const WIDGET_CSS: string;
}
