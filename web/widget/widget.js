/**
 * @file The element `<lagline-widget>`. Every page that has one loads this file, so it does little
 * but wait until a widget is seen. The rest comes with `mount.js`.
 */

/** @import { Memory, Mount } from "./mount.js" */
import { watchFences } from "./fences.js";

const NAME = "lagline-widget";

// A site that is rendered on a server imports this file there too.
const Base = globalThis.HTMLElement ?? Object;

export class LaglineWidget extends Base {
  static observedAttributes = ["account", "chain", "panels", "playground", "setup", "table", "theme", "variables"];

  #root = this.attachShadow({ mode: "open" });
  #sight = new IntersectionObserver((entries) => {
    if (entries.some((entry) => entry.isIntersecting)) this.#start();
  });
  #content = new MutationObserver(() => this.#renew());
  /** @type {Promise<Mount | undefined> | undefined} */
  #mount;
  /** @type {Memory} */
  #memory = {};
  /** @type {HTMLElement | undefined} */
  #block;

  constructor() {
    super();
    this.#showSource();
  }

  /** Presses Run, once the widget has loaded. */
  run() {
    this.#start().then((mount) => mount?.run());
  }

  /** Presses Reset, once the widget has loaded. */
  reset() {
    this.#start().then((mount) => mount?.reset());
  }

  /**
   * Makes a code block outside the widget what readers see until it has loaded.
   * @param {HTMLElement | undefined} block
   */
  standFor(block) {
    this.#block?.style.removeProperty("display");
    this.#block = block;
  }

  connectedCallback() {
    this.#sight.observe(this.#block ?? this);
    this.#content.observe(this, { childList: true, characterData: true, subtree: true });
  }

  disconnectedCallback() {
    // An element that is only being moved is back by then.
    setTimeout(() => this.isConnected || this.#stop());
  }

  attributeChangedCallback() {
    this.#renew();
  }

  #start() {
    return (this.#mount ??= import("./mount.js")
      .then(({ mount }) => mount(this, this.#root, this.#memory))
      .then((mount) => {
        this.#block?.style.setProperty("display", "none");
        return mount;
      })
      .catch((error) => void this.#fail(error)));
  }

  #stop() {
    const mount = this.#mount;
    this.#mount = undefined;
    this.#sight.disconnect();
    this.#content.disconnect();
    mount?.then((mount) => {
      mount?.destroy();
      if (!this.#mount) this.#showSource();
    });
  }

  /** A framework may give the same element another example, as the reader goes to the next page. */
  async #renew() {
    const started = this.#mount;
    const mount = await started;
    if (!mount || started !== this.#mount) return;
    if (!mount.isOutdated()) return mount.configure();
    this.#stop();
    if (this.isConnected) this.connectedCallback();
  }

  #showSource() {
    this.standFor(this.#block);
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(":host(:not([hidden])) { display: block }");
    this.#root.adoptedStyleSheets = [sheet];
    this.#root.replaceChildren(document.createElement("slot"));
  }

  /** @param {unknown} error */
  #fail(error) {
    const note = document.createElement("p");
    note.role = "alert";
    note.textContent = `Lagline could not be loaded, so this example cannot run. ${error}`;
    this.#showSource();
    this.#root.append(note);
    const detail = { message: note.textContent };
    this.dispatchEvent(new CustomEvent("lagline-error", { detail, bubbles: true, composed: true }));
  }
}

if (globalThis.customElements && !customElements.get(NAME)) {
  customElements.define(NAME, LaglineWidget);
  watchFences(LaglineWidget);
}
