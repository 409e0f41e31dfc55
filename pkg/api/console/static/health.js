// The verdict at the top of the page: what is wrong, what it means, and the figures behind it.

import { adminReader, isStatus } from "./api.js";
import { byId, el, setText } from "./dom.js";
import { count, duration, percent, plural } from "./format.js";

/** @import { Scrape } from "./scrape.js" */
/**
 * @typedef {{backlog: number, retrying: number, failed: number, erasing: number, lag_ms: number,
 *   log_used_percent: number, log: string, store: string, cache: string}} Status
 */

// The alert rules have the same thresholds.
const SLOW_LAG_MS = 30_000;
const FILLING_PERCENT = 75;

const getAdmin = adminReader();

/** Asks for the status. Without an admin key, or without the log, the node's gauges stand in.
 * @param {Scrape} scrape @returns {Promise<Status>}
 */
export async function readStatus(scrape) {
  try {
    return await getAdmin("/v1/admin/status");
  } catch (error) {
    if (!isStatus(error, 403) && !isStatus(error, 503)) throw error;
  }
  /** @param {string} part */
  const state = (part) => (scrape.sum("kudos_up", (labels) => labels.part === part) ? "ok" : "down");
  return {
    backlog: scrape.sum("kudos_backlog_messages"),
    retrying: scrape.sum("kudos_retrying_messages"),
    failed: scrape.sum("kudos_failed_messages"),
    erasing: scrape.sum("kudos_erasing_rows"),
    lag_ms: 1000 * scrape.sum("kudos_backlog_age_seconds"),
    log_used_percent: 100 * scrape.sum("kudos_log_used_ratio"),
    log: state("log"),
    store: state("store"),
    cache: state("cache"),
  };
}

/** Names the worst trouble.
 * @param {Status} s @returns {[tone: string, verdict: string, advice: string]}
 */
function judge(s) {
  if (s.log === "full")
    return ["bad", "The log is full", "Writes are refused until the backlog is applied. Check the store and the appliers."];
  if (s.log !== "ok")
    return ["bad", "The log is down", "Writes are refused; those acknowledged are safe. Check NATS, or the data folder’s disk."];
  if (s.store !== "ok") return ["bad", "The store is down", "Writes wait safely in the log. Reads are stale or unknown."];
  if (s.cache !== "ok") return ["warn", "The cache is down", "Reads go to the store and may be marked stale. Check Redis."];
  if (s.log_used_percent > FILLING_PERCENT)
    return ["warn", "The log is filling up", "At 100% writes are refused. Check the store and the appliers."];
  if (s.lag_ms > SLOW_LAG_MS)
    return ["warn", "The store is behind", "Users see their own writes, and other people’s late. Check the appliers."];
  if (s.failed)
    return [
      "warn",
      `${plural(s.failed, "failure")} to replay`,
      "These writes are kept, but not counted yet. The causes are listed below.",
    ];
  if (s.retrying)
    return [
      "warn",
      "Some writes are being retried",
      "The store refused their rows. They keep their order and need no action yet.",
    ];
  return ["good", "All in order", "Writes are being logged and applied."];
}

/** @param {Status} status */
export function showHealth(status) {
  showVerdict(...judge(status));
  document.body.classList.remove("unreachable");
  const parts = Object.entries({ Log: status.log, Store: status.store, Cache: status.cache });
  byId("parts", HTMLElement).replaceChildren(
    ...parts.map(([name, state]) => el("li", state === "ok" ? "good" : "bad", `${name} `, el("b", "", state))),
  );
  /** Without the log, its queues are not known.
   * @param {string} name @param {string} value @param {boolean} [worrying]
   */
  const figure = (name, value, worrying) =>
    el("div", worrying ? "warn" : "", el("dt", "", name), el("dd", "", status.log === "down" ? "–" : value));
  byId("queues", HTMLElement).replaceChildren(
    figure("Backlog", count(status.backlog)),
    figure("Lag", duration(status.lag_ms / 1000), status.lag_ms > SLOW_LAG_MS),
    figure("Retrying", count(status.retrying), status.retrying > 0),
    figure("Failed", count(status.failed), status.failed > 0),
    figure("Erasing", count(status.erasing)),
    figure("Log used", percent(status.log_used_percent / 100), status.log_used_percent > FILLING_PERCENT),
  );
}

/** @param {string} cause */
export function showUnknown(cause) {
  showVerdict("bad", "Health is not known", cause);
  document.body.classList.add("unreachable");
}

export function showLimited() {
  showVerdict("", "This key is limited to spaces", "It can look up items and users there. Health and charts cover every space.");
  byId("charts", HTMLElement).hidden = true;
}

/** @param {string} tone @param {string} verdict @param {string} advice */
function showVerdict(tone, verdict, advice) {
  byId("health", HTMLElement).className = `card ${tone}`;
  setText(byId("verdict", HTMLElement), verdict);
  setText(byId("advice", HTMLElement), advice);
  document.title = tone === "warn" || tone === "bad" ? `${verdict} · Kudos` : "Kudos";
}
