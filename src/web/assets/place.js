// Where the reader is on a page, and keeping them there while the page changes.

import { all, maybe, one } from "./dom.js";

/**
 * A step of a session with its distance from the top of the window, or else only how far the page
 * is scrolled.
 * @typedef {{ step?: string, offset: number }} Place
 */

/** @returns {number} Where the bars that stay on top end. */
export function topOfView() {
  return (maybe(".toolbar") ?? one("#top")).getBoundingClientRect().bottom;
}

/** @returns {HTMLElement | undefined} */
export function firstVisibleStep() {
  const top = topOfView();
  return all("#steps > .step").find((step) => step.getBoundingClientRect().bottom > top);
}

/** @returns {Place} */
export function currentPlace() {
  const step = firstVisibleStep();
  if (!step) return { offset: scrollY };
  return { step: step.dataset.number, offset: step.getBoundingClientRect().top };
}

/** @param {Place} place */
export function returnTo(place) {
  if (!place.step) return scrollTo(0, place.offset);
  const step = maybe(`#m${place.step}`);
  if (step) scrollBy(0, step.getBoundingClientRect().top - place.offset);
  else showAtTop(startingStep());
}

/** @returns {HTMLElement | null} The step that the server chose to open the page at. */
export function startingStep() {
  const number = maybe("#start")?.dataset.number;
  return number ? maybe(`#m${number}`) : null;
}

/** @param {HTMLElement | null} step */
export function showAtTop(step) {
  const MARGIN = 12;
  if (!step) return scrollTo(0, 0);
  // The toolbar moves until it sticks, so the first try can fall short.
  for (let tries = 0; tries < 2; tries++) {
    scrollBy(0, step.getBoundingClientRect().top - topOfView() - MARGIN);
  }
}

/** @param {() => void} change */
export function keepingPlace(change) {
  const place = currentPlace();
  change();
  returnTo(place);
}
