// Shows the page that the address names. Other scripts hear of it by the event `shown`.

import { Refusal, askForHtml, keepToken } from "./api.js";
import { afterPause, all, fragmentOf, maybe, on, one } from "./dom.js";
import { currentPlace, returnTo, showAtTop, startingStep } from "./place.js";

/** @typedef {import("./place.js").Place} Place */

/** Counts the requests for pages, so that a slow answer cannot replace a later one. */
let latestRequest = 0;

export function startNavigation() {
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => {
    keepToken();
    show(history.state ?? undefined);
  });
  addEventListener("scroll", afterPause(300, rememberPlace));
  on("click", "a[href^='/']:not([data-do])", (link, event) => {
    if (event.defaultPrevented || opensElsewhere(event)) return;
    event.preventDefault();
    return go(link.getAttribute("href") ?? "/");
  });
  keepToken();
  show(history.state ?? undefined);
}

/**
 * @param {Event} click
 * @returns {boolean}
 */
export function opensElsewhere(click) {
  return click instanceof MouseEvent && (click.ctrlKey || click.metaKey || click.shiftKey);
}

/**
 * The present address with some fields changed. An empty value removes its field.
 * @param {Record<string, string | undefined>} fields
 * @param {string} path
 * @returns {string}
 */
export function addressWith(fields, path = location.pathname) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(fields)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  return query.size > 0 ? `${path}?${query}` : path;
}

/**
 * @param {string} name
 * @returns {string}
 */
export function inAddress(name) {
  return new URLSearchParams(location.search).get(name) ?? "";
}

/** @param {string} address Becomes a new step in the browser's history. */
export function enter(address) {
  rememberPlace();
  if (address !== location.pathname + location.search) history.pushState(null, "", address);
}

/** @param {string} address Takes the place of the present one. */
export function amend(address) {
  history.replaceState(history.state, "", address);
}

/**
 * @param {string} address
 * @param {Place} [place]
 */
export async function go(address, place) {
  enter(address);
  if (await show(place)) (maybe(".step.target") ?? one("#main")).focus({ preventScroll: true });
}

/**
 * @param {Place} [place]
 * @param {Record<string, string>} fields What the server needs to know beyond the address.
 * @returns {Promise<boolean>} False if another page was asked for meanwhile.
 */
export async function show(place, fields = {}) {
  const page = await fetchPage({ ...fields, near: place?.step });
  if (!page) return false;
  keepPanelsIn(page);
  one("#main").replaceChildren(page);
  announce();
  if (place) returnTo(place);
  else showAtTop(startingStep());
  document.dispatchEvent(new CustomEvent("shown", { detail: { isReturn: Boolean(place) } }));
  return true;
}

/**
 * Draws what lies below the filters again, and leaves the form alone, in which someone may be
 * typing.
 * @param {Record<string, string>} fields
 */
export async function showContent(fields = {}) {
  const page = await fetchPage(fields);
  if (!page) return;
  const old = maybe("#content");
  const content = maybe("#content", page);
  if (!old || !content) {
    one("#main").replaceChildren(page);
  } else {
    const focused = old.contains(document.activeElement) && document.activeElement?.getAttribute("href");
    old.replaceWith(content);
    one(".page").dataset.title = one(".page", page).dataset.title;
    const again = all("a", content).find((link) => link.getAttribute("href") === focused);
    again?.focus({ preventScroll: true });
  }
  announce();
}

/**
 * @param {Record<string, string | undefined>} fields
 * @returns {Promise<DocumentFragment | null>} Null if another page was asked for meanwhile.
 */
async function fetchPage(fields) {
  const request = ++latestRequest;
  one("#main").ariaBusy = "true";
  const page = await askForHtml(addressWith(fields)).catch((error) => {
    if (error instanceof Refusal) return fragmentOf(error.html);
    throw error;
  });
  if (request !== latestRequest) return null;
  one("#main").ariaBusy = null;
  return page;
}

/**
 * A jump within a session leaves its panels standing, so that they do not blink.
 * @param {DocumentFragment} page
 */
function keepPanelsIn(page) {
  const session = maybe(".session")?.dataset.session;
  if (!session || session !== maybe(".session", page)?.dataset.session) return;
  for (const panel of ["#outline", "#facts"]) one(panel, page).append(...one(panel).childNodes);
}

function announce() {
  document.title = `${maybe(".page")?.dataset.title ?? "Error"} · sessions`;
  for (const link of all("#top nav a")) {
    link.ariaCurrent = link.getAttribute("href") === location.pathname ? "page" : null;
  }
}

function rememberPlace() {
  // While a page is on its way, the address is already the new one and the place is still the old.
  if (!one("#main").ariaBusy) history.replaceState(currentPlace(), "");
}
