// Signing in, and the loop that keeps the page live.

import { call, explain, get, isStatus, key } from "./api.js";
import { byId, el, onSubmit, setText } from "./dom.js";
import { refreshFailures } from "./failures.js";
import { readStatus, showHealth, showLimited, showUnknown } from "./health.js";
import { refreshHotKeys } from "./hotkeys.js";
import { Scrape } from "./scrape.js";
import { plot, plotGap } from "./traffic.js";

const REFRESH_MS = 2000;
const PLAUSIBLE_KEY = /^[!-~]+$/; // anything else cannot go into a header

const keyField = byId("key", HTMLInputElement);
const refusal = byId("sign-in-error", HTMLElement);
let introduced = false;

onSubmit("sign-in", async () => {
  const secret = keyField.value.trim();
  if (!PLAUSIBLE_KEY.test(secret)) {
    setText(refusal, "That is not a key. Keys start with kudos_.");
    return undefined;
  }
  key.set(secret);
  location.reload(); // so that nothing seen with one key is shown under another
  return undefined;
});

byId("sign-out", HTMLElement).addEventListener("click", () => {
  key.forget();
  location.reload();
});

/** @param {boolean} admitted */
function showPage(admitted) {
  byId("sign-in", HTMLElement).hidden = admitted;
  byId("panels", HTMLElement).hidden = !admitted;
  byId("sign-out", HTMLElement).hidden = !admitted || !key.get();
}

function askForKey() {
  setText(refusal, key.get() ? "The server does not know that key. It may have been removed." : "");
  key.forget();
  showPage(false);
  keyField.focus();
}

async function introduce() {
  /** @type {{version: string, spaces?: string[]}} */
  const info = await get("/v1/info");
  setText(byId("node", HTMLElement), `${location.host} · ${info.version}`);
  byId("spaces", HTMLElement).replaceChildren(...(info.spaces ?? []).map((space) => el("option", "", space)));
  introduced = true;
}

async function refreshHealth() {
  const scrape = new Scrape(await (await call("GET", "/metrics")).text(), Date.now());
  const status = await readStatus(scrape);
  showHealth(status);
  plot(scrape, status);
}

async function refresh() {
  try {
    if (!introduced) await introduce();
    showPage(true);
    await Promise.all([refreshHealth(), refreshHotKeys(), refreshFailures()]);
  } catch (error) {
    if (isStatus(error, 401)) return askForKey();
    showPage(true);
    if (isStatus(error, 403) && key.get()) return showLimited();
    showUnknown(explain(error));
    plotGap();
  }
  setTimeout(refresh, REFRESH_MS);
}

refresh();
