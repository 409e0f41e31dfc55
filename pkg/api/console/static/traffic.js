// The four charts, and the metrics behind them.

import { Chart } from "./chart.js";
import { byId } from "./dom.js";
import { duration, percent, rate } from "./format.js";
import { Interval } from "./scrape.js";

/** @import { Match, Scrape } from "./scrape.js" */
/** @import { Status } from "./health.js" */
/** @typedef {(interval: Interval, status: Status) => number} Measure */

// Applications' calls. Long polls, and the console's own calls, would only blur the picture.
const WRITES = ["like", "unlike", "sendEvents", "eraseUser", "eraseItem"];
const READS = ["getItem", "getItems", "lookupItems", "listItemLikes", "listUserLikes", "getUser"];

/** @param {string[]} routes @returns {Match} */
const among = (routes) => (labels) => routes.includes(labels.route ?? "");
const [isRead, isWrite, isCall] = [among(READS), among(WRITES), among([...READS, ...WRITES])];

/** @param {Match} match @returns {Measure} */
const requests = (match) => (interval) => interval.rate("kudos_request_duration_seconds_count", match);

/** @param {number} q @returns {Measure} */
const latency = (q) => (interval) => interval.quantile(q, "kudos_request_duration_seconds_bucket", isCall);

/** @param {string} tier @returns {Measure} */
const hitRate = (tier) => (interval) =>
  interval.rate("kudos_cache_reads_total", (labels) => labels.tier === tier && labels.result === "hit") /
  interval.rate("kudos_cache_reads_total", (labels) => labels.tier === tier);

/** @param {string} name @param {string} tone @param {Measure} measure */
const series = (name, tone, measure) => ({ name, tone, measure });

const charts = [
  {
    title: "Traffic",
    unit: "requests a second",
    format: rate,
    floor: 10,
    series: [
      series("Reads", "blue", requests(isRead)),
      series("Writes", "rose", requests(isWrite)),
      series(
        "5xx",
        "warn",
        requests((labels) => isCall(labels) && labels.status === "5xx"),
      ),
    ],
  },
  {
    title: "Latency",
    unit: "reads and writes",
    format: duration,
    floor: 0.002,
    series: [series("Median", "teal", latency(0.5)), series("p99", "blue", latency(0.99))],
  },
  {
    title: "Lag",
    unit: "from log to store",
    format: duration,
    floor: 0.1,
    series: [series("Oldest unapplied write", "rose", (_, status) => status.lag_ms / 1000)],
  },
  {
    title: "Hit rate",
    unit: "by cache tier",
    format: percent,
    floor: 1,
    series: [series("Hot", "rose", hitRate("hot")), series("Shared", "teal", hitRate("shared"))],
  },
].map((spec) => ({ spec, chart: new Chart(spec) }));

byId("charts", HTMLElement).append(...charts.map(({ chart }) => chart.element));

/** @type {Scrape | undefined} */
let previous;

/** @param {Scrape} scrape @param {Status} status */
export function plot(scrape, status) {
  const interval = previous && new Interval(previous, scrape);
  previous = scrape;
  if (!interval) return;
  for (const { spec, chart } of charts) {
    chart.add({ at: scrape.at, values: spec.series.map((s) => s.measure(interval, status)) });
  }
}

/** Breaks every line, for a time that the console could not see. */
export function plotGap() {
  previous = undefined;
  for (const { chart } of charts) chart.add({ at: Date.now(), values: [] });
}
