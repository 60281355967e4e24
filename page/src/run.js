// The run's steps and gaps, and which of them the state selects and finds.

import { search } from "#search";
import { state } from "#state";

/**
 * @typedef {{name: string, startNs: number, totalNs: number}} Slice
 *
 * @typedef {object} RunData As `src/render/page/data.rs` writes it.
 * @property {number} totalNs
 * @property {Slice[]} phases
 * @property {Slice[]} gaps
 * @property {{name: string, atNs: number}[]} marks
 * @property {{name: string, background: boolean}[]} threads
 * @property {string[]} texts
 * @property {[number, number, number, number | null, number, number, number, number, boolean, number[]][]} steps
 * @property {import("#why").Why[]} why Of a sampled run: for each step, and then for each gap.
 * @property {string} loaded What its runtime loads, such as `classes`.
 * @property {(number | null)[][]} work In the same order: bytes, classes, CPU time, blocked time, wait for a processor.
 * @property {[number, string] | null} stuck The step in which the start went wrong, and how.
 * @property {Record<string, [number, number | null][]> | null} changes By label and then by measure: the change, and the amount before.
 * @property {number} changedIn The measure among those that has failed a gate, or 0 for time.
 *
 * @typedef {object} Item A step or a gap.
 * @property {number} id Its place in the data, by which the address names it.
 * @property {string} label
 * @property {string} name
 * @property {string} owner
 * @property {Item | undefined} parent
 * @property {Item[]} children
 * @property {string} thread
 * @property {number} lane 0 for the start-up thread.
 * @property {number} start
 * @property {number} total
 * @property {number} self
 * @property {boolean} open
 * @property {boolean} gap
 * @property {string} [fault] How the start went wrong in it.
 * @property {number[]} tags Keys and values in turn, as indexes into `texts`.
 * @property {import("#why").Why | undefined} why
 * @property {(number | null)[] | undefined} work
 * @property {string} [text] All that a search looks in.
 */

export class Run {
  /** @param {RunData} data */
  constructor(data) {
    this.data = data;
    this.lanes = [data.threads.find((thread) => !thread.background)?.name ?? "main"];
    const laneOf = data.threads.map((thread) => (thread.background ? this.lanes.push(thread.name) - 1 : 0));

    /** @type {Item[]} In the order of their starts, so parents come first. */
    this.items = [];
    const { texts } = data;
    for (const [label, name, owner, parentIndex, thread, start, total, self, open, tags] of data.steps) {
      const parent = parentIndex === null ? undefined : this.items[parentIndex];
      /** @type {Item} */
      const item = {
        id: this.items.length,
        label: texts[label],
        name: texts[name],
        owner: texts[owner],
        parent,
        children: [],
        thread: data.threads[thread].name,
        lane: laneOf[thread],
        start,
        total,
        self,
        open,
        gap: false,
        why: data.why[this.items.length],
        work: data.work[this.items.length],
        tags,
      };
      parent?.children.push(item);
      this.items.push(item);
    }
    for (const { name, startNs: start, totalNs: total } of data.gaps) {
      const where = { parent: undefined, children: [], thread: this.lanes[0], lane: 0 };
      this.items.push({
        id: this.items.length,
        label: name,
        name,
        owner: "",
        ...where,
        start,
        total,
        self: total,
        open: false,
        gap: true,
        why: data.why[this.items.length],
        work: data.work[this.items.length],
        tags: [],
      });
    }
    this.byId = [...this.items];
    this.items.sort((a, b) => a.start - b.start);
    if (data.stuck) this.byId[data.stuck[0]].fault = data.stuck[1];
  }

  /**
   * At first, where the start went wrong.
   * @returns {Item | undefined}
   */
  get selected() {
    return this.byId[Number(state.get("step") || this.data.stuck?.[0])];
  }

  /**
   * @param {Item} item
   * @returns {[string, string][]}
   */
  tagsOf({ tags }) {
    const { texts } = this.data;
    return Array.from({ length: tags.length / 2 }, (_, at) => [texts[tags[2 * at]], texts[tags[2 * at + 1]]]);
  }

  /**
   * @param {Item} item
   * @param {number} measure
   * @returns {[number, number | null] | undefined}
   */
  changeOf({ label }, measure) {
    const { changes } = this.data;
    return changes && Object.hasOwn(changes, label) ? changes[label][measure] : undefined;
  }

  /**
   * All that have its label, which a report adds up to one row. One inside another does not count twice.
   * @param {Item} item
   */
  rowOf({ label, gap }) {
    const row = { count: 0, self: 0, total: 0, until: 0 };
    for (const { start, total, self } of this.items.filter((it) => it.label === label && it.gap === gap)) {
      row.count += 1;
      row.self += self;
      row.total = Math.max(row.self, row.total + Math.max(0, start + total - Math.max(start, row.until)));
      row.until = Math.max(row.until, start + total);
    }
    return row;
  }

  /** The exact matches and the others, or nothing without a search. */
  found() {
    const textOf = (/** @type {Item} */ item) =>
      (item.text ??= [item.label, item.name, ...this.tagsOf(item).map(([, value]) => value)].join("\n").toLowerCase());
    return state.get("search").trim() ? search(this.items, state.get("search"), (it) => it.label, textOf) : undefined;
  }
}
