// What is known of one step, and a table's row for it.

import { button, factList, html } from "#dom";
import { duration, millis } from "#units";
import { causesOf, stacksOf } from "#why";

/** @import { Item, Run } from "#run" */

/** @param {Item} item */
function remark(item) {
  return item.open ? "never ended" : item.gap ? "gap" : item.lane > 0 ? "background" : "";
}

/** @param {Item} item */
export function summary(item) {
  /** @type {[string, string][]} */
  const facts = [
    ["self", duration(item.self)],
    ["total", duration(item.total)],
    ["began at", duration(item.start)],
    ["owner", item.owner],
    ["note", item.gap ? "a gap: no step covers this time" : remark(item)],
  ];
  return [html("h2", {}, item.label), factList(facts)];
}

/**
 * In its self time.
 * @param {Item} item
 * @param {string} loaded
 * @returns {[string, string | undefined][]}
 */
function workOf({ work: [bytes, classes, cpu, blocked, queued] }, loaded) {
  /** @type {(amount: number | null | undefined, words: (amount: number) => string) => string | undefined} */
  const said = (amount, words) => (amount ? words(amount) : undefined);
  return [
    ["allocated", said(bytes, (amount) => `${(amount / 1e6).toFixed(2)} MB`)],
    [`${loaded} loaded`, said(classes, String)],
    ["CPU time", said(cpu, duration)],
    ["blocked", said(blocked, duration)],
    ["waited for a processor", said(queued, duration)],
  ];
}

/**
 * A panel that follows the selection.
 * @param {Run} run
 */
export function detailsPanel(run) {
  const panel = html("aside", { class: "card details", "aria-live": "polite" });
  const update = () => {
    const item = run.selected;
    if (!item) return panel.replaceChildren(html("p", { class: "faint" }, "Select a step to see its details."));
    const [title, facts] = summary(item);
    const step = item.gap ? undefined : item.name;
    const more = factList([
      ["thread", item.thread],
      ["step", step],
      ["inside", item.parent?.label],
      ...workOf(item, run.data.loaded),
      ...run.tagsOf(item),
    ]);
    facts.append(...more.children);
    panel.replaceChildren(title, facts, ...(item.why ? causesOf(item.why, run.data.loaded) : []));
  };
  run.addEventListener("select", update);
  update();
  return panel;
}

/**
 * The flame graph of the selected step's own samples, which needs the page's whole width.
 * @param {Run} run
 */
export function stacksPanel(run) {
  const panel = html("div", { class: "card stacks" });
  const update = () => {
    const { why, label } = run.selected ?? {};
    panel.hidden = !why?.stacks.length;
    if (why) panel.replaceChildren(html("h2", {}, `Stacks in ${label}`), ...stacksOf(why, run.data.texts));
  };
  run.addEventListener("select", update);
  update();
  return panel;
}

/**
 * @param {Run} run
 * @param {Item} item
 * @param {Node[]} before What stands before its name.
 */
export function itemRow(run, item, ...before) {
  const name = button(item.label, () => run.select(item), { class: "label" });
  const note = html("span", { class: item.open ? "bad" : "faint" }, ` ${remark(item)}`);
  const row = html(
    "tr",
    {},
    html("td", { class: "name" }, html("div", { style: "display:flex" }, ...before, html("span", {}, name, note))),
    ...[item.self, item.total, item.start].map((time) => html("td", { class: "number" }, millis(time))),
  );
  row.classList.toggle("selected", item === run.selected);
  return row;
}
