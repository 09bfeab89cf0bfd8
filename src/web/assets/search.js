// The search box, which answers as one types, and the forms with filters.

import { afterPause, field, maybe, on } from "./dom.js";
import { addressWith, amend, enter, inAddress, show, showContent } from "./navigation.js";

const BOX = "#search input";

let isSearching = false;

export function startSearch() {
  on("input", BOX, searchAsTyped);
  on("submit", "#search", async (_, event) => {
    event.preventDefault();
    await searchAsTyped();
    maybe("#content a")?.focus();
  });
  on("change", "form.filters", applyFilters);
  on("submit", "form.filters", (form, event) => {
    event.preventDefault();
    return applyFilters(form);
  });
  document.addEventListener("shown", () => {
    if (!isSearching) field(BOX).value = inAddress("q");
  });
}

/** One search runs at a time, and the next takes all that was typed meanwhile. */
async function searchAsTyped() {
  if (isSearching) return;
  isSearching = true;
  try {
    let searched;
    // Whoever leaves the box may have gone to another page, and must not be brought back.
    while (searched !== field(BOX).value && document.activeElement === field(BOX)) {
      searched = field(BOX).value;
      await searchByWords(searched);
    }
  } finally {
    isSearching = false;
  }
  improveInAPause();
}

/** @param {string} text */
async function searchByWords(text) {
  const isOnList = location.pathname === "/";
  const address = isOnList ? addressWith({ q: text, page: "" }) : `/?${new URLSearchParams({ q: text })}`;
  // Back leads to where one was before the search, not through each of its letters.
  if (isOnList && inAddress("q")) amend(address);
  else enter(address);
  await show(undefined, { words: "true" });
}

/** The model takes longer than a keystroke. */
const improveInAPause = afterPause(350, async () => {
  if (!isSearching && maybe("[data-can-improve]") && !maybe("[aria-busy]")) await showContent();
});

/** @param {HTMLElement} form */
async function applyFilters(form) {
  /** @type {Record<string, string>} */
  const fields = { page: "", pinned: "", team: "" };
  for (const [name, value] of new FormData(/** @type {HTMLFormElement} */ (form))) {
    fields[name] = String(value).trim();
  }
  // The one group that is shown belongs to one way of grouping.
  if ((fields.by ?? "") !== inAddress("by")) fields.only = "";
  enter(addressWith(fields));
  await showContent();
}
