/**
 * @file A widget that fills an iframe, for sites that allow no scripts. The fragment of the frame's
 * address says what it holds, so that no server sees it.
 */

import "../widget/widget.js";

const EVENTS = ["ready", "run", "refresh", "edit", "reset", "error"];

function draw() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const widget = document.createElement("lagline-widget");
  for (const name of ["panels", "table", "theme", "variables"]) {
    const value = parameters.get(name);
    if (value !== null) widget.setAttribute(name, value);
  }
  const [sql, setup] = ["sql", "setup"].map((name) =>
    Object.assign(document.createElement("pre"), { textContent: parameters.get(name) }),
  );
  setup.hidden = true;
  setup.dataset.setup = "";
  widget.append(setup, sql);
  widget.style.cssText = "position: fixed; inset: 0; margin: 0";
  document.body.replaceChildren(widget);
}

draw();
addEventListener("hashchange", draw);
for (const name of EVENTS) {
  // Whoever framed this page wrote its SQL, so any parent may hear how it ran.
  addEventListener(`lagline-${name}`, (event) => {
    const { type, detail } = /** @type {CustomEvent} */ (event);
    parent.postMessage({ type, detail }, "*");
  });
}
