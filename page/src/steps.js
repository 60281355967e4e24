// The steps as a table or a tree, a page at a time.

import { searchBox, toggle } from "#controls";
import { detailsOf, itemRow } from "#details";
import { button, html, redraw } from "#dom";
import { measuresOf } from "#measures";
import { state, whenChanged } from "#state";

/** @import { Item, Run } from "#run" */
/** @typedef {"label" | "self" | "total" | "start"} Column */

const PAGE_ROWS = 50;
const DEEPEST_INDENT = 20;

/** @type {[Column, string][]} */
const COLUMNS = [
  ["label", "Step"],
  ["self", "self"],
  ["total", "total"],
  ["start", "began at"],
];

/** In the address, a minus before the column makes the order descending. */
function order() {
  const stored = (/** @type {string} */ sort) => COLUMNS.find(([column]) => column === sort.replace("-", ""));
  const sort = stored(state.get("sort")) ? state.get("sort") : state.get("tree") ? "-total" : "-self";
  return { column: /** @type {Column} */ (sort.replace("-", "")), direction: sort.startsWith("-") ? -1 : 1 };
}

/** @param {Column} column */
function sortBy(column) {
  const first = column === "label" || column === "start" ? 1 : -1;
  const direction = column === order().column ? -order().direction : first;
  state.go({ sort: `${direction < 0 ? "-" : ""}${column}`, page: 0 });
}

/** @param {Item[]} items */
function sorted(items) {
  const { column, direction } = order();
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  return items.toSorted((a, b) => direction * (column === "label" ? compare(a.label, b.label) : a[column] - b[column]));
}

export class StepsView {
  page = 0;
  /** @type {Set<number>} */
  expanded = new Set();
  /** @type {{item: Item, depth: number}[]} */
  rows = [];
  body = html("tbody");
  status = html("span", { class: "faint", role: "status" });
  previous = button("Previous", () => this.turnBy(-1));
  next = button("Next", () => this.turnBy(1));
  headers = COLUMNS.map(([column, title]) =>
    html(
      "th",
      { class: column === "label" ? undefined : "number" },
      button(title, () => sortBy(column)),
    ),
  );

  /**
   * @param {HTMLElement} section
   * @param {Run} run
   */
  constructor(section, run) {
    this.run = run;
    const details = detailsOf(run, measuresOf(run));
    const search = searchBox("Search names and tags", "search", () => this.select(run.found()?.flat()[0]));
    const table = html("table", {}, html("thead", {}, html("tr", {}, ...this.headers)), this.body);
    section.append(
      html(
        "div",
        { class: "tools" },
        search,
        toggle("Tree", "tree", { page: "" }),
        this.previous,
        this.next,
        this.status,
      ),
      html(
        "div",
        { class: "beside" },
        html("div", { class: "card" }, table),
        html(
          "div",
          { class: "aside", role: "region", "aria-label": "The selected step", tabindex: 0 },
          details.panel,
          details.stacks,
        ),
      ),
    );
    this.updates = [
      whenChanged(["search", "sort", "tree", "open", "step"], () => state.get("tree") && this.buildTree()),
      whenChanged(["search", "sort", "tree"], () => state.get("tree") || this.buildTable()),
      whenChanged(["search", "sort", "tree", "open", "step", "page"], () => this.show()),
      details.update,
    ];
  }

  update() {
    for (const update of this.updates) update();
  }

  /** @param {Item | undefined} item */
  select(item) {
    if (item) state.go({ step: item.id, zoom: "", page: "" });
  }

  /** Exact matches come first, unless a column was chosen. */
  buildTable() {
    const groups = this.run.found() ?? [this.run.items];
    const items = state.get("sort") ? sorted(groups.flat()) : groups.flatMap(sorted);
    this.rows = items.map((item) => ({ item, depth: 0 }));
  }

  /** A search opens the way to each of its matches, and the selection to itself. */
  buildTree() {
    const found = this.run.found();
    this.expanded = new Set(state.get("open").split(".").filter(Boolean).map(Number));
    for (let above = this.run.selected?.parent; above; above = above.parent) this.expanded.add(above.id);
    const kept = new Set(found?.flat() ?? this.run.items);
    for (const item of kept) if (item.parent) kept.add(item.parent);
    /** @type {{item: Item, depth: number}[]} */
    const waiting = [];
    const queue = (/** @type {Item[]} */ items, /** @type {number} */ depth) => {
      for (const item of sorted(items).reverse()) if (kept.has(item)) waiting.push({ item, depth });
    };
    queue(
      this.run.items.filter((item) => !item.parent),
      0,
    );
    this.rows = [];
    for (let row = waiting.pop(); row; row = waiting.pop()) {
      this.rows.push(row);
      if (found || this.expanded.has(row.item.id)) queue(row.item.children, row.depth + 1);
    }
  }

  /** @param {number} page */
  within(page) {
    return Math.max(0, Math.min(page || 0, Math.ceil(this.rows.length / PAGE_ROWS) - 1));
  }

  /** @param {number} pages */
  turnBy(pages) {
    state.go({ page: this.within(this.page + pages) });
  }

  /** Without a page, it is that of what is selected. */
  show() {
    const { selected } = this.run;
    const ofSelected = () => Math.floor(this.rows.findIndex(({ item }) => item === selected) / PAGE_ROWS);
    this.page = this.within(state.get("page") ? parseInt(state.get("page")) : ofSelected());
    const first = this.page * PAGE_ROWS;
    const rows = this.rows.slice(first, first + PAGE_ROWS).map(({ item, depth }) => {
      const before = state.get("tree") ? [this.twisty(item, depth)] : [];
      return itemRow(this.run, item, () => this.select(item), { before });
    });
    redraw(this.body, ...rows);
    const { column, direction } = order();
    this.headers.forEach((header, at) => {
      header.ariaSort = COLUMNS[at][0] !== column ? null : direction > 0 ? "ascending" : "descending";
    });
    // A disabled button would lose the focus.
    this.previous.ariaDisabled = String(first === 0);
    this.next.ariaDisabled = String(first + PAGE_ROWS >= this.rows.length);
    this.status.textContent = rows.length
      ? `${first + 1} to ${first + rows.length} of ${this.rows.length}`
      : "No match";
    if (!state.get("page") && !state.get("search"))
      this.body.querySelector(".selected")?.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {Item} item
   * @param {number} depth
   */
  twisty(item, depth) {
    const style = `flex:0 0 24px;margin-left:calc(${Math.min(depth, DEEPEST_INDENT)} * min(14px, 1.5vw))`;
    if (!item.children.length || state.get("search").trim()) return html("span", { style });
    const isOpen = this.expanded.has(item.id);
    const flip = () => {
      const open = [...this.expanded, item.id].filter((id) => !isOpen || id !== item.id).join(".");
      let inside = this.run.selected;
      while (inside && inside !== item) inside = inside.parent;
      state.adjust({ open, page: this.page, ...(inside && { step: item.id, zoom: "" }) });
    };
    const states = { "aria-expanded": String(isOpen), "aria-label": `Steps inside ${item.label}` };
    return button(isOpen ? "▾" : "▸", flip, { class: "twisty", style, "data-key": `twisty ${item.id}`, ...states });
  }
}
