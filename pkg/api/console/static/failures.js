// The failure stream, with replay and drop.

import { adminReader, call, explain, page, url } from "./api.js";
import { button, byId, el, onClick, setText, tag, time, verbatim } from "./dom.js";
import { count, plural } from "./format.js";
import { itemLink, userLink } from "./lookup.js";

/** @typedef {{op: string, space?: string, item?: string, user?: string, kind?: string}} FailedEvent */
/** @typedef {{id: string, cause: string, attempts: number, failed_at: string, events: FailedEvent[]}} Failure */

const PAGE_SIZE = 10; // a failure may hold thousands of events, and the page is fetched again and again
const EVENTS_SHOWN = 3;

const getAdmin = adminReader();
const note = byId("failures-note", HTMLElement);
const replayAll = onClick(byId("replay-all", HTMLButtonElement), () => replay({}));
const firstPage = onClick(byId("failures-first", HTMLButtonElement), () => turnTo(undefined));
const nextPage = onClick(byId("failures-next", HTMLButtonElement), () => turnTo(next));
const dialog = byId("confirm", HTMLDialogElement);
byId("confirm-yes", HTMLElement).addEventListener("click", () => dialog.close("yes"));
byId("confirm-no", HTMLElement).addEventListener("click", () => dialog.close());

/** @type {string | undefined} */
let cursor;
/** @type {string | undefined} */
let next;
let shownIds = "";

/** @param {string | undefined} to @returns {Promise<undefined>} */
async function turnTo(to) {
  cursor = to;
  await refreshFailures();
}

export async function refreshFailures() {
  try {
    /** @type {{failures: Failure[], next?: string}} */
    const reply = await getAdmin(page("/v1/admin/failures", cursor, PAGE_SIZE));
    if (cursor && !reply.failures.length) return await turnTo(undefined);
    const ids = reply.failures.map((failure) => failure.id).join();
    if (ids !== shownIds) byId("failures", HTMLElement).replaceChildren(...reply.failures.map(row));
    [shownIds, next] = [ids, reply.next];
    [replayAll.hidden, firstPage.hidden, nextPage.hidden] = [!ids, !cursor, !next];
    setText(note, ids ? "" : "Nothing has failed.");
  } catch (error) {
    setText(note, explain(error));
  }
}

/** @param {Failure} failure */
function row(failure) {
  const more = failure.events.length - EVENTS_SHOWN;
  const again = button("Replay", () => replay({ ids: [failure.id] }), "replay");
  const discard = button("Drop", () => drop(failure), "drop");
  again.ariaLabel = `Replay failure ${failure.id}`;
  discard.ariaLabel = `Drop failure ${failure.id}`;
  return el(
    "tr",
    "",
    el("td", "", time(failure.failed_at)),
    el("td", "", ...failure.events.slice(0, EVENTS_SHOWN).map(describe), more > 0 && el("p", "quiet", `and ${count(more)} more`)),
    el("td", "cause", verbatim(failure.cause)),
    el("td", "", count(failure.attempts)),
    el("td", "actions", again, discard),
  );
}

/** @param {FailedEvent} event */
function describe({ op, space = "", item, user, kind }) {
  const parts = [
    tag(kind || op, "rose"),
    item && tag(space),
    item && itemLink(space, item),
    item && user && "by",
    user && userLink(user),
  ];
  return el("p", "", ...parts.filter(Boolean).flatMap((part) => [part, " "]));
}

/** @param {{ids?: string[]}} filter */
async function replay(filter) {
  const { replayed } = await (await call("POST", "/v1/admin/failures/replay", filter)).json();
  await refreshFailures();
  return `Replayed ${plural(replayed, "failure")}.`;
}

/** @param {Failure} failure */
async function drop(failure) {
  setText(
    byId("confirm-text", HTMLElement),
    `${plural(failure.events.length, "acknowledged event")} will never be applied. This cannot be undone.`,
  );
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  if (dialog.returnValue !== "yes") return undefined;
  await call("DELETE", url`/v1/admin/failures/${failure.id}`);
  await refreshFailures();
  return "Dropped.";
}
