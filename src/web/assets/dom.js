// Small helpers for the document, which every other script uses.

const TOAST_MILLISECONDS = 5000;

/**
 * An element that the page is known to have.
 * @param {string} selector
 * @param {ParentNode} root
 * @returns {HTMLElement}
 */
export function one(selector, root = document) {
  return /** @type {HTMLElement} */ (root.querySelector(selector));
}

/**
 * @param {string} selector
 * @param {ParentNode} root
 * @returns {HTMLElement | null}
 */
export function maybe(selector, root = document) {
  return root.querySelector(selector);
}

/**
 * @param {string} selector
 * @param {ParentNode} root
 * @returns {HTMLElement[]}
 */
export function all(selector, root = document) {
  return /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
}

/**
 * @param {string} selector
 * @returns {HTMLInputElement}
 */
export function field(selector) {
  return /** @type {HTMLInputElement} */ (one(selector));
}

/**
 * Only for what our server wrote, in which all text is escaped.
 * @param {string} html
 * @returns {DocumentFragment}
 */
export function fragmentOf(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

/**
 * Handles an event on whatever fits the selector, now or on a later page.
 * @param {string} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: Event) => unknown} handle
 */
export function on(type, selector, handle) {
  document.addEventListener(type, async (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element instanceof HTMLElement) await handle(element, event);
  });
}

/**
 * @param {string} name The `data-do` of a button.
 * @param {(button: HTMLElement, event: Event) => unknown} handle
 */
export function onButton(name, handle) {
  on("click", `[data-do="${name}"]`, handle);
}

/**
 * Waits for a pause in the calls before it acts.
 * @param {number} milliseconds
 * @param {() => unknown} act
 * @returns {() => void}
 */
export function afterPause(milliseconds, act) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(act, milliseconds);
  };
}

let toastTimer = 0;

/**
 * Says something for a moment. What can be undone stays until the next thing is said.
 * @param {string} text
 * @param {string | null} operation The operation in the trash that takes it back.
 */
export function say(text, operation = null) {
  const toast = one("#toast");
  const undo = one("button", toast);
  one("span", toast).textContent = text;
  toast.hidden = false;
  undo.hidden = !operation;
  undo.dataset.operation = operation ?? "";
  clearTimeout(toastTimer);
  if (!operation) toastTimer = setTimeout(() => (toast.hidden = true), TOAST_MILLISECONDS);
}
