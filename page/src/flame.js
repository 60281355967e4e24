// Draws a flame chart. Only what is in view is touched, and at most one box for each pixel.

import { firstAfter } from "#layout";
import { signed } from "#measures";
import { ticks } from "#units";

/**
 * @import { Item, RunData } from "#run"
 * @import { Layout } from "#layout"
 *
 * @typedef {object} Scene
 * @property {Layout} layout
 * @property {number} from
 * @property {number} to
 * @property {number} scroll
 * @property {RunData | undefined} landmarks Phases and marks, which have no place when heaviest is first.
 * @property {Set<Item> | undefined} matches
 * @property {Item | undefined} selected
 * @property {import("#measures").Measure} measure
 * @property {{of: (item: Item) => number, largest: number, measure: import("#measures").Measure} | undefined} changes To colour by, in place of the owners.
 */

export const ROW_HEIGHT = 22;
export const HEAD_HEIGHT = 3 * ROW_HEIGHT;

/** Of the largest change. */
const WORTH_A_FIGURE = 0.05;

const COLOURS = [
  "card",
  "line",
  "text",
  "faint",
  "accent",
  "application",
  "library",
  "library-2",
  "gap",
  "open",
  "bad",
  "more",
  "less",
];

/**
 * A canvas does not understand the style sheet's variables, so the browser resolves them.
 * @param {HTMLElement} element
 */
export function readColours(element) {
  const resolve = (/** @type {string} */ name) => {
    element.style.color = `var(--${name})`;
    return [name, getComputedStyle(element).color];
  };
  return /** @type {Record<string, string>} */ (Object.fromEntries(COLOURS.map(resolve)));
}

/** @param {string} label */
function withoutPackage(label) {
  return label.replace(/^(?:[a-z0-9]+\.)+(?=\w*[A-Z])/, "");
}

export class FlamePainter {
  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Record<string, string>} colours
   * @param {Scene} scene
   */
  constructor(pen, colours, scene) {
    this.pen = pen;
    this.colours = colours;
    this.scene = scene;
    this.width = pen.canvas.clientWidth;
    this.height = pen.canvas.clientHeight;
  }

  /** @param {number} instant */
  x(instant) {
    const { from, to } = this.scene;
    return Math.max(-4, Math.min(this.width + 4, ((instant - from) / (to - from)) * this.width));
  }

  /**
   * @param {string} colour
   * @param {[number, number, number, number]} rectangle
   */
  fill(colour, ...rectangle) {
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillRect(...rectangle);
  }

  /**
   * @param {string} text
   * @param {string} colour
   * @param {number} left
   * @param {number} right
   * @param {number} top
   */
  write(text, colour, left, right, top) {
    const x = Math.max(left, 0) + 5;
    const room = Math.min(right, this.width) - x - 3;
    if (room < 22) return;
    let shown = text.slice(0, 200);
    const fits = room / this.pen.measureText(shown).width;
    if (fits < 1) shown = `${[...shown].slice(0, Math.max(1, Math.floor(shown.length * fits) - 2)).join("")}…`;
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillText(shown, x, top + 15, room);
  }

  paint() {
    const { layout, scroll, from, to } = this.scene;
    this.pen.font = "12px system-ui, sans-serif";
    this.fill("card", 0, 0, this.width, this.height);
    const instants = ticks(from, to, this.width / 130);
    for (const tick of instants) this.fill("line", Math.round(this.x(tick)), 0, 1, this.height);
    const first = Math.floor(scroll / ROW_HEIGHT);
    const rows = layout.rows.slice(first, first + Math.ceil(this.height / ROW_HEIGHT));
    rows.forEach((row, index) => this.paintRow(row, HEAD_HEIGHT + (first + index) * ROW_HEIGHT - scroll));
    this.fill("card", 0, 0, this.width, HEAD_HEIGHT);
    for (const tick of instants) {
      this.fill("line", Math.round(this.x(tick)), 0, 1, HEAD_HEIGHT);
      this.write(this.scene.measure.tick(tick, to), "faint", this.x(tick), this.x(tick) + 125, 0);
    }
    if (this.scene.landmarks) this.paintLandmarks(this.scene.landmarks);
  }

  /**
   * @param {import("#layout").FlameRow} row
   * @param {number} top
   */
  paintRow({ title, boxes }, top) {
    const { from, to, matches, selected, changes } = this.scene;
    this.write(title, "faint", 0, this.width, top);
    let painted = -Infinity;
    for (let index = firstAfter(boxes, from); index < boxes.length && boxes[index].from < to; index++) {
      const { item, row } = boxes[index];
      const [left, right] = [this.x(boxes[index].from), this.x(boxes[index].to)];
      const isMatch = matches?.has(item);
      if (right < painted + 1 && !isMatch && item !== selected && !item.fault) continue;
      painted = right;
      const width = right - left > 3 ? right - left - 1 : Math.max(1, right - left);
      const ordinary = item.owner === "application" ? "application" : row % 2 ? "library" : "library-2";
      const alpha = (this.pen.globalAlpha = isMatch === false ? 0.25 : 1);
      this.fill(item.fault ? "open" : item.gap || changes ? "gap" : ordinary, left, top, width, ROW_HEIGHT - 1);
      const change = changes?.of(item) ?? 0;
      const strength = Math.min(1, Math.abs(change) / (changes?.largest || 1));
      if (strength) {
        this.pen.globalAlpha = alpha * Math.sqrt(strength);
        this.fill(change > 0 ? "more" : "less", left, top, width, ROW_HEIGHT - 1);
        this.pen.globalAlpha = alpha;
      }
      if (item.fault) this.fill("bad", left, top + ROW_HEIGHT - 4, width, 3);
      if (width > 30) {
        const note = item.fault ?? (item.open ? "still open at the end" : "");
        const figure = changes && strength >= WORTH_A_FIGURE ? `${signed(changes.measure, change)} ` : "";
        this.write(`${figure}${withoutPackage(item.label)}${note && ` (${note})`}`, "text", left, right, top);
      }
      this.pen.globalAlpha = 1;
      if (item === selected) {
        Object.assign(this.pen, { strokeStyle: this.colours.text, lineWidth: 2 });
        this.pen.strokeRect(left + 1, top + 1, Math.max(1, width - 2), ROW_HEIGHT - 3);
      }
    }
  }

  /** @param {RunData} run */
  paintLandmarks({ phases, marks }) {
    for (const { name, startNs, totalNs } of phases) {
      const [left, right] = [this.x(startNs), this.x(startNs + totalNs)];
      this.fill("accent", left, 2 * ROW_HEIGHT - 3, Math.max(0, right - left - 2), 3);
      this.write(name, "text", left, right, ROW_HEIGHT - 2);
    }
    // A mark's name stands before it, over the time that it ends.
    let previous = 0;
    for (const { name, atNs } of marks) {
      const x = Math.min(this.x(atNs), atNs <= this.scene.to ? this.width - 1 : Infinity);
      if (x >= this.width || x < previous + 1) continue;
      this.fill("text", x, 2 * ROW_HEIGHT + 4, 1, this.height);
      const left = Math.max(previous, x - this.pen.measureText(`${name} ▸`).width - 10);
      this.write(`${name} ▸`, "text", left, x, 2 * ROW_HEIGHT);
      previous = x;
    }
  }
}
