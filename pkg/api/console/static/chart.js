// A live line chart. Its legend holds the values as text: the latest, or those under the pointer.

import { el } from "./dom.js";

const SHORTEST_MS = 60_000; // the time axis grows from this
const LONGEST_MS = 600_000; // to this, and older points are forgotten
const [LEFT, TOP, BOTTOM] = [44, 6, 18]; // room for the axes' labels

/** @typedef {{at: number, values: number[]}} Point NaN leaves a gap */
/** @typedef {{name: string, tone: string}} Series */
/** @typedef {{title: string, unit: string, format: (n: number) => string, floor: number, series: Series[]}} Spec floor is the lowest top of the axis */

export class Chart {
  /** @type {Point[]} */
  #points = [];
  /** @type {number | undefined} */
  #pointer;
  #plot = svg("svg", { role: "img" });
  #caption;
  #readings;
  #spec;

  /** @param {Spec} spec */
  constructor(spec) {
    this.#spec = spec;
    this.#caption = el("span", "quiet");
    this.#readings = spec.series.map(() => el("dd", ""));
    const legend = spec.series.map((s, i) => el("div", s.tone, el("dt", "", s.name), this.#readings[i]));
    const title = el("figcaption", "", el("h2", "", spec.title), this.#caption);
    this.element = el("figure", "card chart", title, el("dl", "legend", ...legend), this.#plot);
    this.#plot.addEventListener("pointermove", (event) => this.#point(event.clientX - this.#plot.getBoundingClientRect().left));
    this.#plot.addEventListener("pointerleave", () => this.#point(undefined));
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  /** @param {Point} point */
  add(point) {
    this.#points = [...this.#points.filter((p) => point.at - p.at <= LONGEST_MS), point];
    this.#draw();
  }

  /** @param {number | undefined} x */
  #point(x) {
    this.#pointer = x;
    this.#draw();
  }

  #draw() {
    const { title, unit, format, floor, series } = this.#spec;
    const [points, pointer] = [this.#points, this.#pointer];
    const { width, height } = this.#plot.getBoundingClientRect();
    const end = points.at(-1)?.at ?? 0;
    const span = Math.max(SHORTEST_MS, end - (points[0]?.at ?? end));
    const peak = Math.max(0, ...points.flatMap((p) => p.values).filter(Number.isFinite));
    const top = roundUp(Math.max(floor, peak));
    /** @param {number} at */
    const x = (at) => width - ((end - at) / span) * (width - LEFT);
    /** @param {number} value */
    const y = (value) => TOP + (1 - value / top) * (height - TOP - BOTTOM);

    const under = pointer === undefined ? undefined : (points.findLast((p) => x(p.at) <= pointer) ?? points[0]);
    this.#caption.textContent = under ? new Date(under.at).toLocaleTimeString() : unit;
    // A series with no data beside one that has some is not in use, like the hot tier without Redis.
    const measured = series.map((_, i) => points.some((p) => Number.isFinite(p.values[i])));
    this.#readings.forEach((reading, i) => {
      reading.parentElement?.toggleAttribute("hidden", !measured[i] && measured.includes(true));
      reading.textContent = format((under ?? points.at(-1))?.values[i] ?? Number.NaN);
    });
    this.#plot.ariaLabel = `${title} over the last ${spanName(span)}, peaking at ${format(peak)}`;
    this.#plot.replaceChildren(
      ...[0, top / 2, top].flatMap((value) => [
        svg("path", { class: "grid", d: `M${LEFT} ${y(value)}H${width}` }),
        svg("text", { x: LEFT - 6, y: y(value) + 3.5, "text-anchor": "end" }, format(value)),
      ]),
      svg("text", { x: LEFT, y: height - 2 }, `${spanName(span)} ago`),
      svg("text", { x: width, y: height - 2, "text-anchor": "end" }, "now"),
      ...series.flatMap((s, i) =>
        trace(
          s.tone,
          y(0),
          points.map((p) => [x(p.at), y(p.values[i] ?? Number.NaN)]),
        ),
      ),
      under ? svg("path", { class: "cursor", d: `M${x(under.at)} ${TOP}V${y(0)}` }) : "",
    );
  }
}

/**
 * Draws each unbroken run of a series as a line over a shaded area.
 * @param {string} tone @param {number} ground @param {[number, number][]} places
 */
function trace(tone, ground, places) {
  /** @type {[number, number][][]} */
  const runs = [[]];
  for (const place of places) {
    if (Number.isFinite(place[1])) runs.at(-1)?.push(place);
    else runs.push([]);
  }
  return runs.flatMap((run) => {
    if (!run[0]) return [];
    const line = `M${run.join("L")}h0`; // h0 makes a lone point a dot
    return [
      svg("path", { class: `area ${tone}`, d: `${line}V${ground}H${run[0][0]}Z` }),
      svg("path", { class: `line ${tone}`, d: line }),
    ];
  });
}

/** Returns a round number at or above n, whose half is also round.
 * @param {number} n
 */
function roundUp(n) {
  const decade = 10 ** Math.floor(Math.log10(n));
  return decade * ([1, 2, 3, 4, 6, 8].find((step) => step * decade >= n) ?? 10);
}

/** @param {number} ms */
function spanName(ms) {
  return ms < 120_000 ? `${Math.round(ms / 1000)} s` : `${Math.round(ms / 60_000)} min`;
}

/** @param {string} name @param {Record<string, string | number>} attributes @param {string} [text] */
function svg(name, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [attribute, value] of Object.entries(attributes)) node.setAttribute(attribute, String(value));
  node.textContent = text;
  return node;
}
