// The conversation: more of it as one scrolls or as it grows, its images, and what is unfolded.

import { ask, askForHtml } from "./api.js";
import { all, maybe, onButton, one } from "./dom.js";
import { addressWith, amend, enter, go, inAddress, show } from "./navigation.js";
import { currentPlace, keepingPlace, showAtTop } from "./place.js";

/** Loads what comes within this distance of the window. */
const nearTheWindow = new IntersectionObserver(loadWhatCameNear, { rootMargin: "1500px" });

/** Changes to the list of steps take turns, since each starts from what the last one left. */
let lastChange = Promise.resolve();

export function startSteps() {
  document.addEventListener("shown", (event) => {
    nearTheWindow.disconnect();
    one("#news").hidden = true;
    if (!maybe("#steps")) return;
    const target = maybe(".step.target");
    keepingPlace(() => {
      prepare(one("#steps"));
      if (target) unfold(target);
    });
    const { isReturn } = /** @type {CustomEvent} */ (event).detail;
    if (!isReturn && inAddress("end")) scrollToEnd();
  });
  addEventListener("scroll", () => {
    if (isAtEnd()) one("#news").hidden = true;
  });
  onButton("dialogue", async () => {
    const place = currentPlace();
    amend(addressWith({ view: inAddress("view") ? "" : "dialogue" }));
    await show(scrollY > 0 ? place : { offset: 0 });
    maybe("[data-do=dialogue]")?.focus({ preventScroll: true });
  });
  onButton("expand", (button) => {
    const isExpanded = !inAddress("expand");
    amend(addressWith({ expand: isExpanded ? "true" : "" }));
    button.ariaPressed = String(isExpanded);
    keepingPlace(() => {
      for (const fold of all("#steps details")) fold.toggleAttribute("open", isExpanded);
    });
  });
  onButton("end", () => go(addressWith({ end: "true", at: "", mark: "" })));
  onButton("whole", (button) => reloadStep(numberOf(button), { isWhole: true }));
  onButton("reveal", (button) => reloadStep(numberOf(button), { isWhole: true, isRevealed: true }));
}

/**
 * The address of a part of the open session, in the present view.
 * @param {string} part
 * @param {Record<string, string | undefined>} fields
 * @returns {string}
 */
export function addressOfPart(part, fields = {}) {
  return addressWith(fields, `/session/${one(".session").dataset.session}/${part}`);
}

/**
 * @param {HTMLElement} inside
 * @returns {string} The number of the step that holds it.
 */
export function numberOf(inside) {
  return inside.closest(".step")?.getAttribute("data-number") ?? "";
}

/**
 * Goes to a message, with a new page only if this one lacks it.
 * @param {string} number
 * @param {{ isNewEntry: boolean }} how Whether Back returns from there.
 * @returns {Promise<HTMLElement | null>}
 */
export async function goToStep(number, { isNewEntry }) {
  const address = addressWith({ at: number, end: "", mark: "" });
  if (isNewEntry) enter(address);
  else amend(address);
  const step = maybe(`#m${number}`);
  if (!step) {
    await show();
    return maybe(".step.target");
  }
  maybe(".step.target")?.classList.remove("target");
  step.classList.add("target");
  unfold(step);
  showAtTop(step);
  return step;
}

/**
 * @param {string} number
 * @param {{ isWhole?: boolean, isRevealed?: boolean }} how
 */
export async function reloadStep(number, { isWhole, isRevealed }) {
  const old = maybe(`#m${number}`);
  const fields = { near: number, at: isWhole ? number : inAddress("at"), reveal: isRevealed ? "true" : "" };
  const step = maybe(".step", await askForHtml(addressOfPart("step", fields)));
  if (!step || !old?.isConnected) return;
  step.classList.toggle("target", old.classList.contains("target"));
  if (isWhole) unfold(step);
  keepingPlace(() => {
    replaceStep(old, step);
    prepare(step);
  });
}

/** Adds what was said since, if the page reaches to the session's end. */
export function follow() {
  return inTurn(async () => {
    const end = maybe("[data-end]");
    if (!end) return;
    // The page moves by itself only for someone who asked for the end, and has stayed there.
    const isFollowing = Boolean(inAddress("end")) && isAtEnd();
    const before = all("#steps > .step").length;
    await extendAt(end, "later", end.dataset.follow);
    if (isFollowing) scrollToEnd();
    else if (all("#steps > .step").length > before && !isAtEnd()) one("#news").hidden = false;
  });
}

/** @param {IntersectionObserverEntry[]} entries */
function loadWhatCameNear(entries) {
  for (const entry of entries.filter((entry) => entry.isIntersecting)) {
    const element = /** @type {HTMLElement} */ (entry.target);
    const { earlier, later } = element.dataset;
    nearTheWindow.unobserve(element);
    if (earlier) inTurn(() => extendAt(element, "earlier", earlier));
    else if (later) inTurn(() => extendAt(element, "later", later));
    else loadImage(element);
  }
}

/**
 * @param {() => Promise<void>} change
 * @returns {Promise<void>}
 */
function inTurn(change) {
  const outcome = lastChange.then(change);
  lastChange = outcome.catch(() => {});
  return outcome.then();
}

/**
 * Puts the neighbouring steps where a marker stands.
 * @param {HTMLElement} marker
 * @param {"earlier" | "later"} side
 * @param {string | undefined} near
 */
async function extendAt(marker, side, near) {
  if (!marker.isConnected) return;
  const steps = await askForHtml(addressOfPart(side, { near, end: "" })).catch((error) => {
    marker.textContent = error.message;
    throw error;
  });
  if (!marker.isConnected) return;
  keepingPlace(() => {
    for (const step of all(".step", steps)) {
      const old = maybe(`#${step.id}`);
      if (old && old.dataset.version !== step.dataset.version) replaceStep(old, step);
      else if (old) step.remove();
    }
    marker.replaceWith(steps);
    prepare(one("#steps"));
  });
}

/**
 * @param {HTMLElement} old
 * @param {HTMLElement} step
 */
function replaceStep(old, step) {
  const hadFocus = old.contains(document.activeElement);
  if (maybe("details[open]", old)) unfold(step);
  old.replaceWith(step);
  if (hadFocus) step.focus({ preventScroll: true });
}

/** @type {WeakSet<HTMLElement>} */
const prepared = new WeakSet();

/** @param {HTMLElement} root The list of steps, or one of them. */
function prepare(root) {
  for (const element of [root, ...all(".step, .more", root)]) {
    if (prepared.has(element) || element.id === "steps") continue;
    prepared.add(element);
    if (inAddress("expand")) unfold(element);
    if (element.matches("[data-earlier], [data-later], [data-image]")) nearTheWindow.observe(element);
  }
  document.dispatchEvent(new Event("grown"));
}

/** @param {HTMLElement} step */
async function loadImage(step) {
  const url = await (await ask(addressOfPart("image", { at: step.dataset.number }))).text();
  const description = maybe("p.note", step);
  if (!url || !description) return;
  const image = new Image();
  image.src = url;
  image.alt = description.textContent ?? "";
  // What does not decode stays as its description.
  const isSound = await image.decode().then(() => true, () => false);
  if (isSound && step.isConnected) keepingPlace(() => description.replaceWith(image));
}

/** @param {HTMLElement} step */
function unfold(step) {
  for (const fold of all("details", step)) fold.setAttribute("open", "");
}

/** @returns {boolean} */
function isAtEnd() {
  const end = maybe("[data-end]");
  return end !== null && end.getBoundingClientRect().top < innerHeight;
}

function scrollToEnd() {
  maybe("#steps")?.scrollIntoView({ block: "end" });
}
