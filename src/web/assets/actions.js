// What one can do with a session or a message. Commands are only copied, never run.

import { ask } from "./api.js";
import { field, maybe, on, onButton, one, say } from "./dom.js";
import { go, opensElsewhere } from "./navigation.js";
import { loadFacts, loadHeading } from "./panels.js";
import { addressOfPart, numberOf, reloadStep } from "./steps.js";

/** @typedef {{ said: string, go: string | null, undo: string | null }} Outcome */

export function startActions() {
  on("submit", "form[data-verb]", (form, event) => {
    event.preventDefault();
    return change(/** @type {HTMLFormElement} */ (form));
  });
  onButton("undo", async (button) => {
    await carryOut("/undo", new URLSearchParams({ operation: button.dataset.operation ?? "" }));
  });
  onButton("message", (link, event) => {
    if (opensElsewhere(event)) return;
    event.preventDefault();
    openMessageDialog(link);
  });
  on("click", "[data-copy]", async (button) => {
    await navigator.clipboard.writeText(button.dataset.copy ?? "");
    button.closest("dialog")?.close();
    say(`Copied: ${button.dataset.copy}`);
  });
  on("click", "[data-export]", download);
}

/** @param {HTMLFormElement} form */
async function change(form) {
  const fields = new URLSearchParams({ verb: form.dataset.verb ?? "" });
  for (const [name, value] of new FormData(form)) fields.set(name, String(value));
  const focused = maybe("[id]", form)?.id;
  const outcome = await carryOut(`/session/${one(".session").dataset.session}`, fields);
  if (outcome.go) return;
  const dialog = form.closest("dialog");
  dialog?.close();
  if (dialog) await reloadStep(dialog.dataset.step ?? "", {});
  await Promise.all([loadHeading(), loadFacts()]);
  if (!dialog) maybe(`#${focused ?? "tag"}`)?.focus({ preventScroll: true });
}

/**
 * @param {string} address
 * @param {URLSearchParams} fields
 * @returns {Promise<Outcome>}
 */
async function carryOut(address, fields) {
  /** @type {Outcome} */
  const outcome = await (await ask(address, fields)).json();
  if (outcome.go) await go(outcome.go);
  say(outcome.said, outcome.undo);
  if (outcome.undo) one("[data-do=undo]").focus();
  return outcome;
}

/** @param {HTMLElement} link A message's number. */
function openMessageDialog(link) {
  const { session, program, flags } = one(".session").dataset;
  const number = numberOf(link);
  const bookmark = maybe(`#m${number} .bookmark`);
  const dialog = /** @type {HTMLDialogElement} */ (one("#message"));
  dialog.dataset.step = number;
  one("#message-title").textContent = `Message ${number} · ${link.title}`;
  one("#copy-link").dataset.copy = location.origin + link.getAttribute("href");
  one("#copy-fork").dataset.copy = `${program} fork ${session}:${number}${flags ?? ""}`;
  field("#message [name=at]").value = bookmark?.dataset.on ?? number;
  field("#message [name=text]").value = bookmark?.textContent ?? "";
  // A teammate's session is only read.
  one("[data-verb]", dialog).hidden = Boolean(flags);
  dialog.showModal();
}

/**
 * A plain link could not carry the token.
 * @param {HTMLElement} button
 */
async function download(button) {
  const response = await ask(addressOfPart("export", { format: button.dataset.export }));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = button.dataset.name ?? "session";
  link.click();
  URL.revokeObjectURL(link.href);
}
