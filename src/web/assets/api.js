// Asks the server, with the token. Unlike a cookie, local storage is not shared with other ports.

import { fragmentOf } from "./dom.js";

/** The server refused, or is not there. */
export class Refusal extends Error {
  /** @param {string} html A page that says why. */
  constructor(html) {
    super(fragmentOf(html).textContent ?? "");
    this.html = html;
  }
}

const UNREACHABLE = `<div class="page message" data-title="No server">
  <h1>The server does not answer.</h1>
  <p>Run <code>sessions serve</code>, and open the address that it prints.</p></div>`;

/**
 * Takes the token out of the address, so that a copied link never has it.
 * @returns {boolean} Whether there was one.
 */
export function keepToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return false;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

/**
 * @param {string} address
 * @param {URLSearchParams} [form] Makes it a request for a change.
 * @returns {Promise<Response>}
 */
export async function ask(address, form) {
  const request = {
    method: form ? "POST" : "GET",
    body: form,
    headers: { Authorization: `Bearer ${localStorage.getItem("token")}` },
  };
  const response = await fetch(`/api${address}`, request).catch(() => null);
  if (!response) throw new Refusal(UNREACHABLE);
  if (response.ok) return response;
  const reason = await response.text();
  throw new Refusal(reason || `<div class="page message"><h1>That is too much to ask at once.</h1></div>`);
}

/**
 * @param {string} address
 * @returns {Promise<DocumentFragment>}
 */
export async function askForHtml(address) {
  return fragmentOf(await (await ask(address)).text());
}
