// What a step's width, and its change, can stand for.

import { duration, megabytes, tickTime } from "#units";

/**
 * @import { Item, Run } from "#run"
 *
 * @typedef {object} Measure
 * @property {string} key As the address has it.
 * @property {number} index Among the changes of a label. Time is the first, and the work follows in its own order.
 * @property {string} name
 * @property {(item: Item) => number} of In its self time.
 * @property {(amount: number) => string} say
 * @property {(amount: number, largest: number) => string} tick
 */

/**
 * Time, and the work that the run has.
 * @param {Run} run
 * @returns {Measure[]}
 */
export function measuresOf({ data }) {
  const count = (/** @type {number} */ amount) => `${Math.round(amount)}`;
  const work = [
    {
      key: "allocation",
      name: "allocation",
      say: megabytes,
      tick: (/** @type {number} */ it) => `${+(it / 1e6).toFixed(6)} MB`,
    },
    {
      key: "loaded",
      name: `${data.loaded} loaded`,
      say: count,
      tick: (/** @type {number} */ it) => `${+it.toFixed(2)}`,
    },
    { key: "cpu", name: "CPU time", say: duration, tick: tickTime },
    { key: "blocked", name: "blocked time", say: duration, tick: tickTime },
    { key: "queued", name: "wait for a processor", say: duration, tick: tickTime },
  ].map((it, at) => ({ ...it, index: at + 1, of: (/** @type {Item} */ item) => item.work?.[at] ?? 0 }));
  return [
    { key: "self", index: 0, name: "self time", say: duration, tick: tickTime, of: (item) => item.self },
    ...work.filter(({ index }) => data.work.some((amounts) => amounts[index - 1])),
  ];
}

/**
 * @param {Measure} measure
 * @param {number} change
 */
export function signed({ say }, change) {
  return `${change < 0 ? "-" : "+"}${say(Math.abs(change))}`;
}
