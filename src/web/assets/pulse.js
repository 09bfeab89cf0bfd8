// Asks twice a second whether the page is behind the archive, and brings it up to date.

import { ask } from "./api.js";
import { maybe, one } from "./dom.js";
import { showContent } from "./navigation.js";
import { loadFacts, loadHeading, loadOutline } from "./panels.js";
import { follow } from "./steps.js";

const PAUSE_MILLISECONDS = 400;
/** The facts cost a reading of the whole session, so a running one has them less often. */
const FACTS_PAUSE_MILLISECONDS = 10_000;

let factsAreBehindSince = 0;

export async function startPulse() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MILLISECONDS));
    if (document.hidden || !maybe(".page:not(.message)")) continue;
    await catchUp().catch((error) => showNotice(error.message));
  }
}

async function catchUp() {
  const page = one(".page");
  // A page without a version is not kept up to date, and only wants the notice.
  const session = page.dataset.version && page.dataset.session;
  /** @type {{ notice: string | null, version: string }} */
  const pulse = await (await ask(session ? `/pulse?session=${session}` : "/pulse")).json();
  if (!page.isConnected || maybe("[aria-busy]")) return;
  if (pulse.version === "gone") return showNotice("This session has been deleted.");
  showNotice(pulse.notice);
  if (page.dataset.version && pulse.version !== page.dataset.version) {
    if (session) await catchUpWithSession();
    else await showContent();
    page.dataset.version = pulse.version;
  }
  const areFactsDue = factsAreBehindSince && Date.now() - factsAreBehindSince > FACTS_PAUSE_MILLISECONDS;
  if (areFactsDue && !maybe("#facts:focus-within")) {
    factsAreBehindSince = 0;
    await loadFacts();
  }
}

async function catchUpWithSession() {
  await follow();
  await loadHeading();
  if (!maybe("#outline:focus-within")) await loadOutline();
  factsAreBehindSince ||= Date.now();
}

/** @param {string | null} text */
function showNotice(text) {
  const notice = one("#notice");
  notice.hidden = !text;
  // A screen reader would say it again if it were written again.
  if (notice.textContent !== (text ?? "")) notice.textContent = text;
}
