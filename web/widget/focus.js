/** @file Keeps the keyboard's place when the element that has the focus goes away. */

/** What may take the focus in place of something inside it. */
const HOMES = "section, [role=group], dialog, main";
/** The pane that has taken the place of the others, as on a phone. */
const ALONE = "[data-presence=alone] section";
/** The button that brings back a folded pane. */
const UNFOLD = ":scope[data-presence=folded] > .pane-controls button";

/**
 * When the focused element is removed, hidden or disabled, a browser sends the keyboard back to
 * the top of the page. This hands the focus to the nearest pane or group that is still there.
 * @param {HTMLElement} root
 */
export function keepFocus(root) {
  /**
   * The focused element, then those that would succeed it.
   * @type {HTMLElement[]}
   */
  let line = [];
  let isDue = false;

  /** A pane that is drawn anew has a successor of the same name. @param {HTMLElement} element */
  const renewed = (element) => {
    if (element.isConnected || !element.matches("section[aria-label]")) return element;
    const sections = [...root.querySelectorAll("section")];
    return sections.find(({ ariaLabel }) => ariaLabel === element.ariaLabel) ?? element;
  };
  const handOn = () => {
    isDue = false;
    const [last] = line;
    if (!last) return;
    const isHeld = last === /** @type {Partial<DocumentOrShadowRoot>} */ (last.getRootNode()).activeElement;
    // If it is still there, it has the focus or the visitor has moved that.
    if (isUsable(last) || !(isHeld || document.activeElement === document.body)) {
      if (!isHeld) line = [];
      return;
    }
    const unfold = last.closest(".pane")?.querySelector(UNFOLD);
    const nearest = line.map(renewed).find(isUsable);
    const better = unfold ?? (nearest?.matches("main") ? nearest.querySelector(ALONE) : null);
    const heir = better instanceof HTMLElement ? better : nearest;
    if (heir && heir.tabIndex < 0) heir.tabIndex = -1;
    heir?.focus({ preventScroll: true });
  };
  // Looking forces a layout, so it waits for the next frame.
  const look = () => {
    if (line.length > 0 && !isDue) requestAnimationFrame(handOn);
    isDue = line.length > 0;
  };

  root.addEventListener("focusin", ({ target }) => {
    if (!(target instanceof HTMLElement)) return;
    // After a dialog comes whatever opened it.
    const openers = target.closest("dialog") ? line.filter((it) => !it.closest("dialog")) : [];
    line = [target, ...homesOf(target), ...openers, ...root.querySelectorAll("main")];
  });
  root.addEventListener("focusout", look);
  new MutationObserver(look).observe(root, {
    subtree: true,
    childList: true,
    attributeFilter: ["class", "disabled", "data-presence"],
  });
}

/**
 * @param {Element} element
 * @returns {HTMLElement[]} From the innermost outward.
 */
function homesOf(element) {
  const home = element.parentElement?.closest(HOMES);
  return home instanceof HTMLElement ? [home, ...homesOf(home)] : [];
}

/** @param {HTMLElement} element */
function isUsable(element) {
  return element.getClientRects().length > 0 && !element.matches(":disabled");
}
