// What stands around a conversation: its heading, the outline of its prompts, and its facts.

import { askForHtml } from "./api.js";
import { afterPause, all, maybe, on, onButton, one } from "./dom.js";
import { opensElsewhere } from "./navigation.js";
import { firstVisibleStep, keepingPlace } from "./place.js";
import { addressOfPart, goToStep } from "./steps.js";

export function startPanels() {
  document.addEventListener("shown", async () => {
    if (!maybe(".session")) return;
    await loadOutline();
    await loadFacts();
  });
  addEventListener("scroll", afterPause(40, markCurrentPrompt));
  on("click", "#outline a[data-prompt]", async (link, event) => {
    if (opensElsewhere(event)) return;
    event.preventDefault();
    openPanel(null);
    const step = await goToStep(link.dataset.prompt ?? "", { isNewEntry: true });
    step?.focus({ preventScroll: true });
  });
  // On a narrow screen the panels lie over the conversation, one at a time.
  for (const name of ["outline", "facts"]) {
    onButton(name, (button) => openPanel(button.ariaExpanded === "true" ? null : name));
  }
}

/** @param {string | null} name */
export function openPanel(name) {
  for (const button of all(".toolbar [aria-expanded]")) {
    const isOpen = button.dataset.do === name;
    button.ariaExpanded = String(isOpen);
    one(`#${button.dataset.do}`).classList.toggle("open", isOpen);
  }
  if (name) maybe(`#${name} :is([aria-current], a, button)`)?.focus({ preventScroll: true });
  markCurrentPrompt();
}

export function loadHeading() {
  return load("heading", {});
}

export async function loadOutline() {
  await load("outline", { near: firstVisibleStep()?.dataset.number });
  markCurrentPrompt();
}

export function loadFacts() {
  return load("facts", {});
}

/**
 * @param {string} name Both the element's id and the part that fills it.
 * @param {Record<string, string | undefined>} fields
 */
async function load(name, fields) {
  const panel = maybe(`#${name}`);
  if (!panel) return;
  const content = await askForHtml(addressOfPart(name, fields));
  if (!panel.isConnected) return;
  const unfolded = all("details[open] > summary", panel).map((title) => title.firstChild?.textContent);
  for (const title of all("summary", content)) {
    if (unfolded.includes(title.firstChild?.textContent)) title.parentElement?.setAttribute("open", "");
  }
  keepingPlace(() => panel.replaceChildren(content));
}

/** @returns {HTMLElement | undefined} The outline's link to the prompt whose turn is being read. */
export function currentPrompt() {
  const first = firstVisibleStep();
  // The last line of the step before may still show above a prompt that one has jumped to.
  const next = first?.nextElementSibling;
  const isJustAbove = next?.matches(".turn") && next.getBoundingClientRect().top < innerHeight / 4;
  const here = Number((isJustAbove && !first?.matches(".turn") ? next : first)?.getAttribute("data-number"));
  const links = all("#outline a[data-prompt]");
  return links.findLast((link) => Number(link.dataset.prompt) <= here);
}

function markCurrentPrompt() {
  const outline = maybe("#outline");
  if (!outline) return;
  const current = currentPrompt();
  const marked = maybe("[aria-current]", outline);
  if (marked && marked !== current) marked.ariaCurrent = null;
  if (!current) return;
  current.ariaCurrent = "true";
  const top = current.getBoundingClientRect().top - outline.getBoundingClientRect().top;
  if (top < 0 || top > outline.clientHeight - current.offsetHeight) {
    outline.scrollTop += top - outline.clientHeight / 3;
  }
}
