// The libraries as bars, each of which opens into its steps and its methods.

import { choice } from "#controls";
import { button, html, redraw } from "#dom";
import { state, whenChanged } from "#state";
import { duration } from "#units";

/**
 * @typedef {object} LibraryData As `src/render/page/libraries.rs` writes it.
 * @property {string} name
 * @property {boolean} own
 * @property {number} ns
 * @property {number | null} total
 * @property {string} facts
 * @property {[string, number, number][]} steps Each with its self time and its id.
 * @property {[string, number][]} methods
 */

/**
 * @param {string} title
 * @param {[Node | string, number][]} rows
 */
function table(title, rows) {
  const head = html("tr", {}, html("th", {}, title), html("th", { class: "number" }, "self"));
  const body = rows.map(([name, time]) =>
    html("tr", {}, html("td", { class: "name" }, name), html("td", { class: "number" }, duration(time))),
  );
  return rows.length ? [html("table", {}, html("thead", {}, head), html("tbody", {}, ...body))] : [];
}

/** @param {LibraryData} library */
function inside({ facts, steps, methods }) {
  /** @type {[Node, number][]} */
  const links = steps.map(([label, time, id]) => [html("a", { href: `#timeline?step=${id}` }, label), time]);
  const tables = html("div", { class: "blocks" }, ...table("Its steps", links), ...table("Its methods", methods));
  return html("div", { class: "inside" }, html("p", { class: "faint" }, facts), tables);
}

export class LibrariesView {
  /**
   * @param {HTMLElement} section
   * @param {LibraryData[]} libraries The largest first.
   */
  constructor(section, libraries) {
    const card = section.appendChild(html("div", { class: "card libraries" }));
    /** @type {[string, string][]} */
    const orders = [
      ["", "self time"],
      ["total", "total time, with what it calls"],
    ];
    if (libraries[0].total !== null)
      card.before(html("div", { class: "tools" }, choice("Sort by", "order", orders, {})));
    const timeOf = (/** @type {LibraryData} */ { ns, total }) => (state.get("order") ? (total ?? ns) : ns);
    const sorted = () => libraries.toSorted((a, b) => timeOf(b) - timeOf(a));
    const row = (/** @type {LibraryData} */ library, /** @type {number} */ _, /** @type {LibraryData[]} */ all) => {
      const [{ name, own }, ns] = [library, timeOf(library)];
      const isOpen = state.get("library") === name;
      const bar = button("", () => state.go({ library: isOpen ? "" : name }), {
        "aria-expanded": String(isOpen),
        "data-key": name,
      });
      const fill = html("i", {
        style: `width:${(100 * ns) / (timeOf(all[0]) || 1)}%;--hue:var(--${own ? "application" : "accent"})`,
      });
      bar.append(
        html("span", {}, name),
        html("span", { class: "meter" }, fill),
        html("span", { class: "number" }, duration(ns)),
      );
      return isOpen ? [bar, inside(library)] : [bar];
    };
    this.update = whenChanged(["library", "order"], () => redraw(card, ...sorted().flatMap(row)));
  }
}
