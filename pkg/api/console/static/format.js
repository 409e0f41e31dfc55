// Numbers as people read them. NaN is a value that is not known, and is never shown as 0.

const exact = new Intl.NumberFormat();
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });

/** @param {(n: number) => string} format @returns {(n: number) => string} */
const known = (format) => (n) => (Number.isFinite(n) ? format(n) : "–");

export const count = known((n) => exact.format(n));
export const rate = known((n) => compact.format(Math.round(n * 10) / 10));
export const percent = known((ratio) => `${Math.round(ratio * 100)}%`);
export const duration = known((seconds) => {
  if (seconds < 1) return `${rough.format(seconds * 1000)} ms`;
  if (seconds < 120) return `${rough.format(seconds)} s`;
  return seconds < 7200 ? `${rough.format(seconds / 60)} min` : `${rough.format(seconds / 3600)} h`;
});

/** @param {number} n @param {string} noun */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
