/** @file What a page of the manual does once it has loaded. It reads well without any of it. */

/** mdBook's copy of highlight.js. */
const { hljs } = /** @type {{ hljs?: { highlightBlock(code: Element): void } }} */ (window);

markPlace();
for (const code of document.querySelectorAll('pre > code[class^="language-"]:not(.language-text)')) {
  if (!code.closest("lagline-widget")) hljs?.highlightBlock(code);
}
// What may scroll sideways has to be within the keyboard's reach.
for (const box of document.querySelectorAll("main pre, .table-wrapper")) box.setAttribute("tabindex", "0");
// The search listens only for keys, and so would miss text that is pasted or dictated.
const search = document.querySelector("#mdbook-searchbar");
search?.addEventListener("input", () => search.dispatchEvent(new Event("keyup")));
// Without a service worker, which takes HTTPS or localhost, the manual still works online.
addEventListener("load", () => {
  navigator.serviceWorker?.register("../sw.js", { updateViaCache: "none" }).catch(() => {});
});

/** Marks this page in the table of contents, and lists its sections there. */
function markPlace() {
  const contents = /** @type {HTMLElement} */ (document.querySelector("#contents"));
  const pageOf = (/** @type {{ pathname: string }} */ { pathname }) => pathname.replace(/(index)?(\.html)?$/, "");
  const link = [...contents.querySelectorAll("a")].find((link) => pageOf(link) === pageOf(location));
  if (!link) return;
  link.ariaCurrent = "page";
  const sections = Object.assign(document.createElement("ol"), { className: "sections" });
  for (const { id, textContent } of document.querySelectorAll("main h2")) {
    const item = sections.appendChild(document.createElement("li"));
    item.append(Object.assign(document.createElement("a"), { href: `#${id}`, textContent }));
  }
  sections.addEventListener("click", () => contents.togglePopover(false));
  link.closest("li")?.append(sections);
  const reveal = () => (contents.scrollTop = link.offsetTop - contents.clientHeight / 3);
  contents.addEventListener("toggle", reveal);
  reveal();
}
