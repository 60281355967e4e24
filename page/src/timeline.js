// The flame chart's view: zooming, panning, searching and pointing.

import { choice, searchBox } from "#controls";
import { detailsOf, itemRow, summary } from "#details";
import { button, hideTip, html, legend, redraw, showTip } from "#dom";
import { FlamePainter, HEAD_HEIGHT, readColours, ROW_HEIGHT } from "#flame";
import { listenToGestures } from "#gestures";
import { firstAfter, layOut } from "#layout";
import { measuresOf } from "#measures";
import { state, whenChanged } from "#state";

/**
 * @import { Item, Run } from "#run"
 * @import { Box, Layout } from "#layout"
 * @typedef {[number, number]} Range
 */

/** Of the whole. */
const NARROWEST = 1e-7;
/** A narrower box, as a share of the view, is hard to see. */
const LEAST_VISIBLE = 1 / 200;
const LISTED = 8;
const HELP =
  "Ctrl and the wheel, a pinch or + − to zoom, drag or ← → to pan, ↑ ↓ for the next step, Enter or double click to fit it, 0 for all";

export class TimelineView {
  from = 0;
  to = 1;
  isPaintDue = false;
  listTimer = 0;
  /** @type {Layout} */
  layout = { rows: [], boxes: [], length: 1 };
  /** @type {Set<Item> | undefined} The exact ones first. */
  matches;
  /** @type {import("#flame").Scene["changes"]} */
  changes;
  canvas = html("canvas", { tabindex: 0, role: "application", "aria-label": `Flame chart. ${HELP}` });
  spacer = html("div", {}, this.canvas);
  scroller = html("div", { class: "card flame", tabindex: -1 }, this.spacer);
  status = html("span", { class: "faint", role: "status" });
  key = html("div");
  head = html("tr");
  list = html("tbody");

  /**
   * @param {HTMLElement} section
   * @param {Run} run
   */
  constructor(section, run) {
    this.run = run;
    this.measures = measuresOf(run);
    this.measure = this.measures[0];
    const details = detailsOf(run, this.measures);
    const table = html("div", { class: "card" }, html("table", {}, html("thead", {}, this.head), this.list));
    section.append(
      this.tools(),
      this.scroller,
      this.key,
      html("div", { class: "beside" }, table, details.panel),
      details.stacks,
    );
    this.colours = readColours(this.spacer);
    this.updates = [
      whenChanged(["width"], () => this.arrange()),
      whenChanged(["width", "colour"], () => this.colour()),
      whenChanged(["search"], () => this.find()),
      whenChanged(["width", "zoom", "step"], () => ([this.from, this.to] = this.storedRange())),
      whenChanged(["width", "step"], () => this.scrollToSelected()),
      details.update,
    ];
    this.listen();
    new ResizeObserver(() => this.repaint()).observe(section);
    addEventListener("theme", () => {
      this.colours = readColours(this.spacer);
      this.repaint();
    });
  }

  update() {
    for (const update of this.updates) update();
    this.repaint();
  }

  tools() {
    const search = searchBox("Search names and tags", "search", () => this.step([...(this.matches ?? [])], 1));
    const widths = this.measures.map(
      ({ key, name }) => /** @type {[string, string]} */ ([key, `${name}, heaviest first`]),
    );
    const colour = choice(
      "Colour",
      "colour",
      [
        ["", "change"],
        ["owner", "owner"],
      ],
      {},
    );
    return html(
      "div",
      { class: "tools" },
      search,
      choice("Width", "width", [["", "time, in order"], ...widths], { zoom: "" }),
      ...(this.run.data.changes ? [colour] : []),
      button("+", () => this.zoom(0.5), { "aria-label": "Zoom in" }),
      button("−", () => this.zoom(2), { "aria-label": "Zoom out" }),
      button("All", () => this.look(0, Infinity)),
      this.status,
    );
  }

  /** None while the steps stand in the order of time. */
  chosenMeasure() {
    return this.measures.find(({ key }) => key === state.get("width"));
  }

  arrange() {
    this.measure = this.chosenMeasure() ?? this.measures[0];
    this.layout = layOut(this.run, this.chosenMeasure()?.of);
    this.spacer.style.height = `${HEAD_HEIGHT + this.layout.rows.length * ROW_HEIGHT + 8}px`;
    const titles = this.measure.index ? [this.measure.name, "self", "total"] : ["self", "total", "began at"];
    this.head.replaceChildren(
      html("th", { class: "title" }, `Most ${this.measure.name} in view`),
      ...titles.map((title) => html("th", { class: "number" }, title)),
    );
    this.list.replaceChildren();
  }

  colour() {
    const { run } = this;
    const failed = this.measures.find(({ index }) => index === run.data.changedIn);
    const measure = this.chosenMeasure() ?? failed ?? this.measure;
    const of = (/** @type {Item} */ item) => run.changeOf(item, measure.index)?.[0] ?? 0;
    const largest = () => run.items.reduce((most, item) => Math.max(most, Math.abs(of(item))), 0);
    this.changes = run.data.changes && !state.get("colour") ? { of, largest: largest(), measure } : undefined;
    /** @type {[string, string][]} */
    const keys = this.changes
      ? [
          ["more", `more ${measure.name} (+)`],
          ["less", "less (-)"],
          ["gap", "the same"],
        ]
      : [
          ["application", "application"],
          ["library", "library"],
          ["gap", "gap: no step"],
        ];
    if (run.data.stuck) keys.push(["open", `where it ${run.data.stuck[1]}`]);
    this.key.replaceChildren(legend(keys, HELP));
  }

  find() {
    const found = this.run.found();
    this.matches = found && new Set(found.flat());
  }

  selectedBox() {
    return this.run.selected && this.layout.boxes[this.run.selected.id];
  }

  /** Without a zoom it is all, unless what is selected cannot be seen in that. */
  storedRange() {
    const [from, to] = state.get("zoom").split("-").map(Number);
    return to > from ? this.bounded(from, to - from) : this.showing(this.selectedBox(), this.bounded(0, Infinity));
  }

  /**
   * That range if the box can be seen in it, and else one around the box.
   * @param {Box | undefined} box
   * @param {Range} range
   */
  showing(box, range) {
    const [from, to] = range;
    const isVisible = !box || (box.to > from && box.from < to && box.to - box.from > (to - from) * LEAST_VISIBLE);
    return isVisible || box.to === box.from ? range : this.around(box, 2);
  }

  /**
   * @param {Box} box
   * @param {number} margin On each side, in its own widths.
   */
  around({ from, to }, margin) {
    return this.bounded(from - (to - from) * margin, (to - from) * (1 + 2 * margin));
  }

  /**
   * @param {number} from
   * @param {number} length
   * @returns {Range}
   */
  bounded(from, length) {
    const shown = Math.min(this.layout.length, Math.max(this.layout.length * NARROWEST, 1, length));
    const first = Math.max(0, Math.min(from, this.layout.length - shown));
    return [first, first + shown];
  }

  /** @param {Range} range */
  stored([from, to]) {
    return `${+from.toFixed(2)}-${+to.toFixed(2)}`;
  }

  scrollToSelected() {
    const box = this.selectedBox();
    if (!box) return;
    const top = box.row * ROW_HEIGHT;
    const lowest = top + HEAD_HEIGHT + ROW_HEIGHT - this.scroller.clientHeight;
    this.scroller.scrollTop = Math.max(lowest, Math.min(top, this.scroller.scrollTop));
  }

  /** @param {Item | undefined} item */
  select(item) {
    state.go({ step: item?.id ?? "none", zoom: this.stored([this.from, this.to]), page: "" });
  }

  /**
   * @param {Item[]} items
   * @param {number} by
   */
  step(items, by) {
    const at = this.run.selected ? items.indexOf(this.run.selected) : -1;
    const item = items.at((at + by) % items.length);
    if (!item) return;
    state.walk({
      step: item.id,
      zoom: this.stored(this.showing(this.layout.boxes[item.id], [this.from, this.to])),
      page: "",
    });
  }

  /** @param {Item | undefined} item */
  fit(item) {
    const box = item && this.layout.boxes[item.id];
    if (box) state.go({ zoom: this.stored(this.around(box, 0.05)) });
  }

  /**
   * @param {number} from
   * @param {number} length
   */
  look(from, length) {
    state.adjust({ zoom: this.stored(this.bounded(from, length)) });
  }

  /**
   * @param {number} factor
   * @param {number} [anchor] The share of the width that stays where it is. By default it is that of what is selected.
   */
  zoom(factor, anchor) {
    const [length, box] = [this.to - this.from, this.selectedBox()];
    const [left, right] = box ? [Math.max(box.from, this.from), Math.min(box.to, this.to)] : [1, 0];
    const still = anchor ?? (left <= right ? ((left + right) / 2 - this.from) / length : 0.5);
    const [from, to] = this.bounded(0, length * factor);
    this.look(this.from + (length - (to - from)) * still, to - from);
  }

  /** @param {number} share */
  pan(share) {
    this.look(this.from + (this.to - this.from) * share, this.to - this.from);
  }

  /** @param {MouseEvent} event */
  itemAt({ offsetX, offsetY }) {
    const row = Math.floor((offsetY - HEAD_HEIGHT + this.scroller.scrollTop) / ROW_HEIGHT);
    const boxes = (offsetY >= HEAD_HEIGHT && this.layout.rows[row]?.boxes) || [];
    const pixel = (this.to - this.from) / this.canvas.clientWidth;
    const instant = this.from + offsetX * pixel;
    const box = boxes[firstAfter(boxes, instant)];
    return box?.from <= instant + pixel ? box.item : undefined;
  }

  listen() {
    const { canvas, scroller } = this;
    listenToGestures(canvas, {
      pan: (share, pixelsDown) => {
        this.pan(share);
        scroller.scrollTop += pixelsDown;
      },
      zoom: (factor, anchor) => this.zoom(factor, anchor),
      tap: (event) => this.select(this.itemAt(event)),
    });
    canvas.addEventListener("pointermove", (event) => {
      const item = event.buttons ? undefined : this.itemAt(event);
      if (item) showTip(event.x, event.y, ...summary(item));
      else hideTip();
    });
    canvas.addEventListener("pointerleave", hideTip);
    canvas.addEventListener("dblclick", (event) => this.fit(this.itemAt(event)));
    canvas.addEventListener("keydown", (event) => this.onKey(event));
    scroller.addEventListener("scroll", () => this.repaint());
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      "+": () => this.zoom(0.7),
      "=": () => this.zoom(0.7),
      "-": () => this.zoom(1 / 0.7),
      0: () => this.look(0, Infinity),
      ArrowLeft: () => this.pan(-0.15),
      ArrowRight: () => this.pan(0.15),
      ArrowDown: () => this.step(this.run.items, 1),
      ArrowUp: () => this.step(this.run.items, -1),
      Enter: () => this.fit(this.run.selected),
      Escape: () => this.select(undefined),
    };
    const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : actions[event.key];
    if (action) event.preventDefault();
    action?.();
  }

  /** Many changes within one frame are one painting. */
  repaint() {
    if (!this.isPaintDue) requestAnimationFrame(() => this.paint());
    this.isPaintDue = true;
  }

  paint() {
    this.isPaintDue = false;
    const { canvas, layout, from, to, matches, measure, changes } = this;
    canvas.style.height = `${this.scroller.clientHeight}px`;
    const pen = canvas.getContext("2d");
    if (!pen || !canvas.clientWidth) return;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) =>
      Math.round(size * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    const landmarks = this.chosenMeasure() ? undefined : this.run.data;
    const [scroll, selected] = [this.scroller.scrollTop, this.run.selected];
    new FlamePainter(pen, this.colours, {
      layout,
      from,
      to,
      matches,
      landmarks,
      scroll,
      selected,
      measure,
      changes,
    }).paint();
    const found = matches ? ` · ${matches.size} found${matches.size ? ", Enter for the next" : ""}` : "";
    this.status.textContent = `${measure.say(from)} to ${measure.say(to)}${found}`;
    // The table looks at every step, so it waits until the chart stands still.
    clearTimeout(this.listTimer);
    this.listTimer = setTimeout(() => this.listInView(), this.list.rows.length ? 120 : 0);
  }

  listInView() {
    const { of, say, index } = this.measure;
    /** @type {Item[]} */
    let most = [];
    for (const { item, from, to } of this.layout.boxes) {
      if (to <= this.from || from >= this.to || this.matches?.has(item) === false) continue;
      if (most.length === LISTED && of(item) <= of(most[LISTED - 1])) continue;
      most = [...most, item].sort((a, b) => of(b) - of(a)).slice(0, LISTED);
    }
    const row = (/** @type {Item} */ item) =>
      itemRow(this.run, item, () => this.select(item), index ? { first: say(of(item)) } : {});
    redraw(this.list, ...most.map(row));
  }
}
