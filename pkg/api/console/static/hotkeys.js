// The hot keys, with pin and evict.

import { adminReader, call, explain, url } from "./api.js";
import { button, byId, el, onSubmit, setText, tag } from "./dom.js";
import { rate } from "./format.js";
import { itemLink } from "./lookup.js";

/** @typedef {{space: string, item: string, reads_per_second: number, pinned: boolean}} HotKey */

const getAdmin = adminReader();
const body = byId("hot-keys", HTMLElement);
const note = byId("hot-note", HTMLElement);
/** @type {Map<string, ReturnType<typeof newRow>>} */
let rows = new Map();

onSubmit("pin", () => change("PUT", byId("pin-space", HTMLInputElement).value, byId("pin-item", HTMLInputElement).value));

/** @param {"PUT" | "DELETE"} method @param {string} space @param {string} item */
async function change(method, space, item) {
  await call(method, url`/v1/admin/hotkeys/${space}/${item}`);
  await refreshHotKeys();
  return method === "PUT" ? "Pinned on every node." : "Unpinned and evicted. If it stays hot, it will be back.";
}

export async function refreshHotKeys() {
  try {
    /** @type {{keys: HotKey[]}} */
    const { keys } = await getAdmin("/v1/admin/hotkeys");
    show(keys);
    setText(note, keys.length ? "" : "No item is hot or pinned. Items that are read often show up here by themselves.");
  } catch (error) {
    setText(note, explain(error));
  }
}

/** @param {HotKey[]} keys */
function show(keys) {
  const hottest = Math.max(1, ...keys.map((key) => key.reads_per_second));
  rows = new Map(
    keys.map((key) => {
      const id = `${key.space}/${key.item}`;
      const row = rows.get(id) ?? newRow(key);
      row.update(key, hottest);
      return [id, row];
    }),
  );
  /** @type {Element[]} */
  const wanted = [...rows.values()].map((row) => row.element);
  for (const row of [...body.children]) if (!wanted.includes(row)) row.remove();
  // Rows hold their order under the pointer or the keyboard, or a click could evict a neighbour.
  const held = body.matches(":hover, :has(:focus-visible)");
  wanted.forEach((row, i) => {
    if (held && !row.isConnected) body.append(row);
    if (!held && body.children[i] !== row) body.insertBefore(row, body.children[i] ?? null);
  });
}

/** @param {HotKey} key */
function newRow({ space, item }) {
  const [pinned, reads, bar] = [tag("pinned", "blue"), el("span", ""), el("i", "")];
  const pin = button("Pin", () => change("PUT", space, item), "pin");
  const evict = button("Evict", () => change("DELETE", space, item), "evict");
  pin.ariaLabel = `Pin ${item}`;
  evict.ariaLabel = `Evict ${item}`;
  const name = el("td", "item", tag(space), itemLink(space, item), pinned);
  return {
    element: el("tr", "", name, el("td", "", el("div", "heat", reads, bar)), el("td", "actions", pin, evict)),
    /** @param {HotKey} key @param {number} hottest */
    update(key, hottest) {
      pinned.hidden = !key.pinned;
      pin.hidden = key.pinned;
      reads.textContent = rate(key.reads_per_second);
      bar.style.width = `${(100 * key.reads_per_second) / hottest}%`;
    },
  };
}
