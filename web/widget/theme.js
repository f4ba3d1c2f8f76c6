/** @file Tells whether the page around a widget is light or dark, whatever switches it. */

/**
 * By the colour of its text, which unlike its background is inherited.
 * @param {Element} widget
 */
export function pageTheme(widget) {
  const [, ...channels] = /^rgba?\((\d+), (\d+), (\d+)/.exec(getComputedStyle(widget).color) ?? [];
  if (channels.length === 0) return "System";
  const brightness = channels.reduce((sum, channel) => sum + Number(channel), 0) / channels.length;
  return brightness > 128 ? "Dark" : "Light";
}

/**
 * Sites switch by an attribute of `<html>` or `<body>`, or follow the system, and some fade.
 * @param {() => void} changed Called whenever the theme may have changed.
 * @param {AbortSignal} signal
 */
export function watchPageTheme(changed, signal) {
  const switches = new MutationObserver(changed);
  for (const root of [document.documentElement, document.body]) {
    switches.observe(root, { attributes: true });
    root.addEventListener("transitionend", ({ target }) => target === root && changed(), { signal });
  }
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", changed, { signal });
  signal.addEventListener("abort", () => switches.disconnect());
}
