// The run's steps and gaps, and which of them is selected. Both views listen to this.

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
 * @property {[number, number, number, number | null, number, number, number, number, boolean, number[][]][]} steps
 * @property {import("#why").Why[]} why Of a sampled run: for each step, and then for each gap.
 * @property {string} loaded What its runtime loads, such as `classes`.
 * @property {(number | null)[][]} work In the same order: bytes, classes, CPU time, blocked time, wait for a processor.
 *
 * @typedef {object} Item A step or a gap.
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
 * @property {number[][]} tags Keys and values, as indexes into `texts`.
 * @property {import("#why").Why | undefined} why
 * @property {(number | null)[]} work As in the data, or empty.
 * @property {string} [text] All that a search looks in.
 */

export class Run extends EventTarget {
  /** @type {Item | undefined} */
  selected;

  /** @param {RunData} data */
  constructor(data) {
    super();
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
        work: data.work[this.items.length] ?? [],
        tags,
      };
      parent?.children.push(item);
      this.items.push(item);
    }
    for (const { name, startNs: start, totalNs: total } of data.gaps) {
      const where = { parent: undefined, children: [], thread: this.lanes[0], lane: 0 };
      this.items.push({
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
        work: data.work[this.items.length] ?? [],
        tags: [],
      });
    }
    this.items.sort((a, b) => a.start - b.start);
  }

  /**
   * @param {Item} item
   * @returns {[string, string][]}
   */
  tagsOf(item) {
    return item.tags.map(([key, value]) => [this.data.texts[key], this.data.texts[value]]);
  }

  /** @param {Item | undefined} item */
  select(item) {
    this.selected = item;
    this.dispatchEvent(new Event("select"));
  }

  /** @param {string} text In lower case. */
  search(text) {
    return this.items.filter((item) => {
      item.text ??= [item.label, item.name, ...this.tagsOf(item).map(([, value]) => value)].join("\n").toLowerCase();
      return item.text.includes(text);
    });
  }
}
