// The keyboard's short cuts. The dialog `#help` lists them.

import { all, field, maybe, onButton, one } from "./dom.js";
import { currentPrompt, openPanel } from "./panels.js";

/** @type {Record<string, () => unknown>} */
const KEYS = {
  "/": () => typeIn("#search input"),
  f: () => typeIn("#find input"),
  j: () => moveBy(1),
  k: () => moveBy(-1),
  n: () => press("next-hit"),
  N: () => press("previous-hit"),
  d: () => press("dialogue"),
  e: () => press("expand"),
  G: () => press("end"),
  "?": () => press("help"),
  Escape: () => openPanel(null),
};

export function startKeys() {
  document.addEventListener("keydown", handle);
  onButton("help", () => /** @type {HTMLDialogElement} */ (one("#help")).showModal());
  onButton("skip", () => (maybe("#steps .number") ?? maybe("#content a") ?? one("#main")).focus());
}

/** @param {KeyboardEvent} event */
function handle(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || maybe("dialog[open]")) return;
  const focused = /** @type {HTMLElement} */ (event.target);
  if (focused.matches("input, textarea, select")) {
    if (event.key === "Escape") focused.blur();
    else if (event.key === "ArrowDown" && focused.matches("#search input")) moveBy(1);
    else return;
  } else if (Object.hasOwn(KEYS, event.key)) {
    KEYS[event.key]();
  } else {
    return;
  }
  event.preventDefault();
}

/** @param {string} selector */
function typeIn(selector) {
  if (!maybe(selector)) return;
  field(selector).focus({ preventScroll: true });
  field(selector).select();
}

/** @param {string} name */
function press(name) {
  maybe(`:is(#top, .toolbar) [data-do="${name}"]`)?.click();
}

/**
 * To the next prompt of a session, or the next entry of a list.
 * @param {1 | -1} direction
 */
function moveBy(direction) {
  if (maybe(".session")) {
    const links = all("#outline a");
    const target = maybe(`#outline a[data-prompt="${maybe(".step.target:focus")?.dataset.number}"]`);
    const current = target ?? currentPrompt();
    links[current ? links.indexOf(current) + direction : 0]?.click();
  } else {
    const links = all("#content :is(a.title, .figures a)");
    const current = links.findIndex((link) => link.closest("li, tr")?.contains(document.activeElement));
    links[Math.max(current + direction, 0)]?.focus();
  }
}
