// Looking up an item or a user. Every id on the page leads here.

import { explain, get, page, url } from "./api.js";
import { button, byId, el, onSubmit, tag, time, verbatim } from "./dom.js";
import { count } from "./format.js";

/** @typedef {{count: number, stale?: boolean, erasing?: boolean}} Total */
/** @typedef {{user?: string, item?: string, kind: string, at?: string}} Like */

const PAGE_SIZE = 25;

const what = byId("lookup-what", HTMLSelectElement);
const spaceField = byId("lookup-space", HTMLInputElement);
const idField = byId("lookup-id", HTMLInputElement);
const found = byId("found", HTMLElement);
let latest = 0; // a slow answer must not replace that of a later look-up

const fitForm = () => {
  spaceField.disabled = spaceField.hidden = what.value === "user";
};
what.addEventListener("change", fitForm);
fitForm();
onSubmit("lookup", () => lookUp(what.value, spaceField.value, idField.value));

/** @param {string} space @param {string} item */
export const itemLink = (space, item) => button(verbatim(item), () => lookUp("item", space, item), "link");

/** @param {string} user */
export const userLink = (user) => button(verbatim(user), () => lookUp("user", spaceField.value, user), "link");

/** @param {string} kind "item" or "user" @param {string} space @param {string} id @returns {Promise<undefined>} */
async function lookUp(kind, space, id) {
  [what.value, spaceField.value, idField.value] = [kind, space, id];
  fitForm();
  const mine = ++latest;
  const view = kind === "item" ? itemView(space, id) : userView(id, space);
  const nodes = await view.catch((error) => [el("p", "note error", explain(error))]);
  if (mine !== latest) return;
  found.replaceChildren(...nodes);
  found.scrollIntoView({ block: "nearest" });
}

/** @param {string} space @param {string} item */
async function itemView(space, item) {
  const path = url`/v1/spaces/${space}/items/${item}`;
  /** @type {Total & {kinds: Record<string, number>}} */
  const summary = await get(path);
  const kinds = largestFirst(summary.kinds).map(([kind, n]) => tag(`${kind} ${count(n)}`, "rose"));
  return [total(summary, "of", item, kinds), await list(`${path}/likes`, "User", (like) => userLink(like.user ?? ""))];
}

/** @param {string} user @param {string} preferred the space to list, if the user has likes there */
async function userView(user, preferred) {
  /** @type {Total & {spaces: Record<string, number>}} */
  const totals = await get(url`/v1/users/${user}`);
  const spaces = largestFirst(totals.spaces);
  const space = Object.hasOwn(totals.spaces, preferred) ? preferred : spaces[0]?.[0];
  const tabs = spaces.map(([name, n]) => {
    const tab = button(`${name} ${count(n)}`, () => lookUp("user", name, user));
    tab.ariaPressed = String(name === space);
    return tab;
  });
  const head = total(totals, "by", user, tabs);
  if (!space) return [head];
  return [head, await list(url`/v1/spaces/${space}/users/${user}/likes`, "Item", (like) => itemLink(space, like.item ?? ""))];
}

/** @param {Record<string, number>} counts */
const largestFirst = (counts) => Object.entries(counts).sort((a, b) => b[1] - a[1]);

/** @param {Total} figures @param {string} preposition @param {string} id @param {Node[]} split */
function total(figures, preposition, id, split) {
  return el(
    "div",
    "total",
    el("strong", "", count(figures.count)),
    el("span", "quiet", `${figures.count === 1 ? "like" : "likes"} ${preposition}`),
    verbatim(id),
    figures.stale && tag("stale", "warn"),
    figures.erasing && tag("erasing", "warn"),
    el("span", "split", ...split),
  );
}

/** A newest-first list that grows a page at a time.
 * @param {string} path @param {string} heading @param {(like: Like) => Node} link
 */
async function list(path, heading, link) {
  const rows = el("tbody", "");
  const stale = tag("stale", "warn");
  const more = button("Show more", load, "more");
  /** @type {string | undefined} */
  let cursor;

  /** @returns {Promise<undefined>} */
  async function load() {
    /** @type {{likes: Like[], next?: string, stale?: boolean}} */
    const reply = await get(page(path, cursor, PAGE_SIZE));
    rows.append(
      ...reply.likes.map((like) =>
        el("tr", "", el("td", "", link(like)), el("td", "", tag(like.kind)), el("td", "actions", time(like.at))),
      ),
    );
    [cursor, more.hidden, stale.hidden] = [reply.next, !reply.next, !reply.stale];
  }

  await load();
  const head = el("tr", "", el("th", "", `${heading} `, stale), el("th", "", "Kind"), el("th", "actions", "Time"));
  return el("div", "scroll", el("table", "", el("thead", "", head), rows), more);
}
