// Places steps in the rows of a flame chart.

/**
 * @import { Item, Run } from "#run"
 * @typedef {{item: Item, from: number, to: number, row: number}} Box
 * @typedef {{title: string, boxes: Box[]}} FlameRow A lane's title, or boxes in order that do not overlap.
 * @typedef {{rows: FlameRow[], boxes: Box[], length: number}} Layout Its boxes are by the ids of their items.
 */

/**
 * @param {Run} run
 * @param {((item: Item) => number) | undefined} amountOf With it the heaviest is first, and else the earliest.
 * @returns {Layout}
 */
export function layOut(run, amountOf) {
  /** @type {Layout} */
  const layout = { rows: [], boxes: Array(run.items.length), length: amountOf ? 1 : Math.max(1, run.data.totalNs) };
  const byLane = run.lanes.map(() => /** @type {Item[]} */ ([]));
  for (const item of run.items) byLane[item.lane].push(item);
  byLane.forEach((items, lane) => {
    if (!items.length) return;
    const top = layout.rows.push({ title: `${run.lanes[lane]}${lane ? " (background)" : ""}`, boxes: [] });
    for (const box of amountOf ? byWeight(items, amountOf) : byTime(items)) {
      const { item, from } = box;
      const above = item.parent?.lane === lane ? layout.boxes[item.parent.id] : undefined;
      let row = above ? above.row + 1 : top;
      // Orphans and crossed steps overlap what is not their parent.
      while ((layout.rows[row]?.boxes.at(-1)?.to ?? 0) > from) row++;
      box.row = row;
      layout.length = Math.max(layout.length, box.to);
      (layout.rows[row] ??= { title: "", boxes: [] }).boxes.push(box);
      layout.boxes[item.id] = box;
    }
  });
  return layout;
}

/**
 * @param {Item[]} items
 * @returns {Box[]}
 */
function byTime(items) {
  return items.map((item) => ({ item, from: item.start, to: item.start + item.total, row: 0 }));
}

/**
 * A step is as wide as the amounts of it and all inside it, which always fit in one another.
 * @param {Item[]} items
 * @param {(item: Item) => number} amountOf
 */
function byWeight(items, amountOf) {
  const weights = new Map(items.map((item) => [item, amountOf(item)]));
  const weight = (/** @type {Item} */ item) => weights.get(item) ?? 0;
  const isRoot = (/** @type {Item} */ item) => item.parent?.lane !== item.lane;
  for (const item of items.toReversed()) {
    if (item.parent && !isRoot(item)) weights.set(item.parent, weight(item.parent) + weight(item));
  }
  /** @type {Box[]} */
  const placed = [];
  const place = (/** @type {Item[]} */ siblings, /** @type {number} */ from) => {
    for (const item of siblings.sort((a, b) => weight(b) - weight(a))) {
      placed.push({ item, from, to: (from += weight(item)), row: 0 });
    }
  };
  place(items.filter(isRoot), 0);
  for (const { item, from } of placed)
    place(
      item.children.filter((child) => !isRoot(child)),
      from,
    );
  return placed;
}

/**
 * The index of the first box that ends after an instant.
 * @param {Box[]} boxes
 * @param {number} instant
 */
export function firstAfter(boxes, instant) {
  let [low, high] = [0, boxes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (boxes[middle].to > instant) high = middle;
    else low = middle + 1;
  }
  return low;
}
