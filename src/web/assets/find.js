// Finding within a session. The server says which steps have the text, since the page holds only
// some of them, and this marks it in those that are here.

import { ask } from "./api.js";
import { afterPause, all, field, maybe, on, onButton, one } from "./dom.js";
import { addressWith, amend, inAddress } from "./navigation.js";
import { firstVisibleStep, topOfView } from "./place.js";
import { addressOfPart, goToStep, numberOf, reloadStep } from "./steps.js";

const BOX = "#find input";

/** The numbers of the steps that hold `text`, in the order of the conversation. */
let hits = { text: "", numbers: /** @type {string[]} */ ([]) };

/** The text that each step has had marked. @type {WeakMap<HTMLElement, string>} */
const markedIn = new WeakMap();

/** True while a new page is shown for a hit, which must not disturb the typing. */
let isJumping = false;

export function startFind() {
  document.addEventListener("grown", markAll);
  document.addEventListener("shown", async (event) => {
    if (!maybe("#find") || isJumping) return;
    const target = maybe(".step.target");
    if (target && !(/** @type {CustomEvent} */ (event).detail.isReturn)) showFirstMark(target);
    hits = { text: "", numbers: [] };
    await fetchHits();
  });
  on("input", BOX, afterPause(250, findWhatIsTyped));
  on("submit", "#find", (_, event) => event.preventDefault());
  on("keydown", BOX, (_, event) => {
    if (!(event instanceof KeyboardEvent) || event.key !== "Enter" || event.isComposing) return;
    return field(BOX).value === hits.text ? moveBy(event.shiftKey ? -1 : 1) : findWhatIsTyped();
  });
  onButton("next-hit", () => moveBy(1));
  onButton("previous-hit", () => moveBy(-1));
}

async function findWhatIsTyped() {
  if (!maybe(BOX) || field(BOX).value === inAddress("find")) return;
  amend(addressWith({ find: field(BOX).value, mark: "" }));
  markAll();
  if (!(await fetchHits())) return;
  const here = Number(firstVisibleStep()?.dataset.number ?? 0);
  const nearest = hits.numbers.find((number) => Number(number) >= here) ?? hits.numbers[0];
  if (nearest) await goToHit(nearest);
}

/** @returns {Promise<boolean>} False if something else is looked for by now. */
async function fetchHits() {
  const text = inAddress("find");
  const page = one(".page");
  /** @type {number[]} */
  const numbers = text ? await (await ask(addressOfPart("hits"))).json() : [];
  if (text !== inAddress("find") || !page.isConnected) return false;
  hits = { text, numbers: numbers.map(String) };
  showCount();
  return true;
}

/** @param {1 | -1} direction */
async function moveBy(direction) {
  const { numbers } = hits;
  if (numbers.length === 0) return;
  const current = numbers.indexOf(inAddress("at"));
  const next = current < 0 ? 0 : (current + direction + numbers.length) % numbers.length;
  await goToHit(numbers[next]);
}

/** @param {string} number */
async function goToHit(number) {
  const toolbar = one(".toolbar");
  const focused = document.activeElement;
  isJumping = true;
  const step = await goToStep(number, { isNewEntry: false }).finally(() => (isJumping = false));
  if (!step) return;
  // On a new page, the old toolbar has what was typed while that page was on its way.
  if (!toolbar.isConnected) {
    one(".toolbar").replaceWith(toolbar);
    if (focused instanceof HTMLElement && toolbar.contains(focused)) focused.focus({ preventScroll: true });
  }
  showCount();
  if (maybe("[data-do=whole]", step)) await reloadStep(numberOf(step), { isWhole: true });
  showFirstMark(maybe(`#${step.id}`) ?? step);
}

function showCount() {
  const { text, numbers } = hits;
  const current = numbers.indexOf(inAddress("at")) + 1;
  const count = numbers.length === 0 ? "None" : `${current || "–"} of ${numbers.length}`;
  one("#hit-count").textContent = text ? count : "";
}

/** @param {HTMLElement} step A long one, in which the mark may be out of sight. */
function showFirstMark(step) {
  const mark = maybe("details > :not(summary) mark", step) ?? maybe("mark", step);
  const box = mark?.getBoundingClientRect();
  if (box && (box.top < topOfView() || box.bottom > innerHeight * 0.8)) {
    scrollBy(0, box.top - innerHeight / 3);
  }
}

/** What is looked for is marked everywhere, and the words of a search result in its message. */
function markAll() {
  const text = inAddress("find");
  const words = inAddress("mark").split(" ");
  for (const step of all("#steps > .step")) {
    const wanted = text || !step.matches(".target") ? [text] : words;
    const escaped = wanted.filter(Boolean).map((part) => part.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
    const pattern = escaped.sort((a, b) => b.length - a.length).join("|");
    if (pattern === (markedIn.get(step) ?? "")) continue;
    markedIn.set(step, pattern);
    for (const mark of all("mark", step)) mark.replaceWith(...mark.childNodes);
    step.normalize();
    if (pattern) mark(step, new RegExp(`(${pattern})`, "iu"));
  }
}

/**
 * @param {HTMLElement} step
 * @param {RegExp} pattern With one group around all of it.
 */
function mark(step, pattern) {
  const walker = document.createTreeWalker(step, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));
  for (const text of texts) {
    if (!pattern.test(text.data) || text.parentElement?.closest(".number, .step > h2, button")) continue;
    const parts = document.createDocumentFragment();
    // Splitting puts what the group caught at the odd places.
    for (const [index, part] of text.data.split(pattern).entries()) {
      const isHit = index % 2 === 1;
      parts.append(isHit ? Object.assign(document.createElement("mark"), { textContent: part }) : part);
    }
    text.replaceWith(parts);
  }
}
