// Reading Prometheus's text format, and the rates between two readings.

/** @typedef {Record<string, string | undefined>} Labels */
/** @typedef {(labels: Labels) => boolean} Match */

/** One reading of /metrics. Kudos's labels never hold quotes, so none are unescaped. */
export class Scrape {
  /** @param {string} text @param {number} at in milliseconds */
  constructor(text, at) {
    this.at = at;
    this.samples = [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name, labels = "", value]) => ({
      name,
      /** @type {Labels} */
      labels: Object.fromEntries([...labels.matchAll(/(\w+)="([^"]*)"/g)].map(([, k, v]) => [k, v])),
      value: Number(value),
    }));
  }

  /** @param {string} name @param {Match} [match] */
  sum(name, match = () => true) {
    return this.samples.reduce((sum, s) => (s.name === name && match(s.labels) ? sum + s.value : sum), 0);
  }
}

/** What happened between two readings. */
export class Interval {
  /** @param {Scrape} before @param {Scrape} after */
  constructor(before, after) {
    this.before = before;
    this.after = after;
  }

  /** A counter's increase per second; NaN across a restart.
   * @param {string} name @param {Match} [match]
   */
  rate(name, match) {
    const increase = this.after.sum(name, match) - this.before.sum(name, match);
    return increase < 0 ? Number.NaN : (1000 * increase) / (this.after.at - this.before.at);
  }

  /** Interpolates within a bucket, as histogram_quantile does; NaN without observations.
   * @param {number} q @param {string} name @param {Match} match
   */
  quantile(q, name, match) {
    /** @param {string} le */
    const upTo = (le) => this.rate(name, (labels) => labels.le === le && match(labels));
    const rank = q * upTo("+Inf");
    if (!(rank > 0)) return Number.NaN;
    const bounds = new Set(this.after.samples.filter((s) => s.name === name).map((s) => s.labels.le ?? ""));
    bounds.delete("+Inf");
    let [low, below] = [0, 0];
    for (const le of bounds) {
      const [high, within] = [Number(le), upTo(le)];
      if (within >= rank) return low + ((high - low) * (rank - below)) / (within - below);
      [low, below] = [high, within];
    }
    return low;
  }
}
