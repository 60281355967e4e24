// Numbers as the reports say them.

/** @param {number} nanos */
export function duration(nanos) {
  const ms = nanos / 1e6;
  if (ms >= 999.5) return `${(ms / 1e3).toFixed(ms >= 99950 ? 0 : ms >= 9995 ? 1 : 2)} s`;
  return `${ms.toFixed(ms >= 99.95 ? 0 : ms >= 9.995 ? 1 : 2)} ms`;
}

/** @param {number} bytes */
export function megabytes(bytes) {
  return `${(bytes / 1e6).toFixed(2)} MB`;
}

/** @param {number} share */
export function percent(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}

/**
 * About `count` round numbers within a range.
 * @param {number} from
 * @param {number} to
 * @param {number} count
 */
export function ticks(from, to, count) {
  const rough = (to - from) / Math.max(1, count);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => (first + index) * step);
}

/**
 * A tick's time, with as many digits as it has.
 * @param {number} nanos
 * @param {number} largest
 */
export function tickTime(nanos, largest) {
  return largest >= 2e9 ? `${+(nanos / 1e9).toFixed(9)} s` : `${+(nanos / 1e6).toFixed(6)} ms`;
}
