// Building the page. Strings only ever become text nodes.

import { explain } from "./api.js";

const TOAST_MS = 6000;

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} name @param {string} className @param {Child[]} children
 */
export function el(name, className, ...children) {
  const node = document.createElement(name);
  if (className) node.className = className;
  node.append(...children.filter((child) => child !== false && child !== undefined));
  return node;
}

/**
 * @template {HTMLElement} T
 * @param {string} id @param {new () => T} type
 */
export function byId(id, type) {
  const node = document.getElementById(id);
  if (!(node instanceof type)) throw new Error(`#${id} is missing`);
  return node;
}

/** Sets text only if it differs, so that screen readers and selections are left alone.
 * @param {HTMLElement} node @param {string} text
 */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Shows a user's text, isolated so that its writing direction cannot reorder its neighbours.
 * @param {string} text
 */
export const verbatim = (text) => el("bdi", "", text);

/** @param {string} text @param {string} [tone] */
export const tag = (text, tone = "") => el("span", `tag ${tone}`, text);

/** @param {string | undefined} at RFC 3339 */
export function time(at) {
  if (!at) return el("span", "quiet", "no time");
  const node = el("time", "", new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" }));
  node.dateTime = node.title = at;
  return node;
}

/** @typedef {() => Promise<string | undefined>} Action resolves to what to tell the user */

/** @param {Child} label @param {Action} action @param {string} [className] */
export function button(label, action, className = "") {
  const node = el("button", className, label);
  node.type = "button";
  return onClick(node, action);
}

/** @param {HTMLButtonElement} node @param {Action} action */
export function onClick(node, action) {
  node.addEventListener("click", async () => {
    if (node.ariaDisabled) return;
    node.ariaDisabled = "true"; // not disabled, which would lose the keyboard's place
    await report(action);
    node.ariaDisabled = null;
  });
  return node;
}

/** @param {string} id of a form @param {Action} action */
export function onSubmit(id, action) {
  byId(id, HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    report(action);
  });
}

/** @param {Action} action */
async function report(action) {
  try {
    const done = await action();
    if (done) toast(done, "");
  } catch (error) {
    toast(explain(error), "bad");
  }
}

let toastTimer = 0;

/** @param {string} text @param {string} tone */
function toast(text, tone) {
  const node = byId("toast", HTMLElement);
  node.textContent = text;
  node.className = tone;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => node.replaceChildren(), TOAST_MS);
}
