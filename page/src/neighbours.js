// The tables of the bean that is selected in the wiring.

import { html } from "#dom";
import { duration } from "#units";

/** @import { Graph } from "#pictures" */

const MOST_ROWS = 50;

/**
 * @param {Graph} graph
 * @param {string} title
 * @param {number[]} beans
 */
function table(graph, title, beans) {
  const rows = graph.ranked(beans).map((bean) => {
    const [name, , weight] = graph.data.beans[bean];
    const link = html("a", { href: `#wiring?draw=bean-${bean}&most=` }, name);
    const time = html("td", { class: "number" }, weight === null ? "" : duration(weight));
    return html("tr", {}, html("td", { class: "name" }, link), time);
  });
  const part = rows.length > MOST_ROWS ? ` (the first ${MOST_ROWS} of ${rows.length})` : "";
  const head = html("tr", {}, html("th", { class: "title" }, title + part), html("th", { class: "number" }, "self"));
  const all = html("table", {}, html("thead", {}, head), html("tbody", {}, ...rows.slice(0, MOST_ROWS)));
  return rows.length ? [html("div", { class: "card" }, all)] : [];
}

/**
 * @param {Graph} graph
 * @param {number} bean
 */
export function neighboursOf(graph, bean) {
  const [name, , , needs] = graph.data.beans[bean];
  return [...table(graph, `What needs ${name}`, graph.neededBy[bean]), ...table(graph, `What ${name} needs`, needs)];
}
