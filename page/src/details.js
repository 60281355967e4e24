// What is known of one step, and a table's row for it.

import { button, factList, html } from "#dom";
import { signed } from "#measures";
import { whenChanged } from "#state";
import { duration } from "#units";
import { causesOf, stacksOf } from "#why";

/**
 * @import { Item, Run } from "#run"
 * @import { Measure } from "#measures"
 */

/** @param {Item} item */
function remark(item) {
  return item.fault ?? (item.open ? "still open at the end" : item.gap ? "gap" : item.lane > 0 ? "background" : "");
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
 * Its work, and how that and its time have changed. A change is of all the steps with its label.
 * @param {Run} run
 * @param {Item} item
 * @param {Measure[]} measures
 * @returns {[string, string | undefined][]}
 */
function amountsOf(run, item, measures) {
  return measures.flatMap((measure) => {
    const [amount, [change, before]] = [measure.of(item), run.changeOf(item, measure.index) ?? [0, null]];
    const since = before === null ? "new" : `from ${measure.say(before)}`;
    return [
      [measure.name, measure.index && amount ? measure.say(amount) : undefined],
      [`change in ${measure.name}`, change ? `${signed(measure, change)}, ${since}` : undefined],
    ];
  });
}

/**
 * A panel that follows the selection, and the flame graph of that step's own samples.
 * @param {Run} run
 * @param {Measure[]} measures
 */
export function detailsOf(run, measures) {
  const panel = html("div", { class: "card details", "aria-live": "polite" });
  const stacks = html("div", { class: "card stacks" });
  const update = whenChanged(["step"], () => {
    const item = run.selected;
    stacks.hidden = !item?.why?.stacks.length;
    if (!item) return panel.replaceChildren(html("p", { class: "faint" }, "Select a step to see its details."));
    const [title, facts] = summary(item);
    const more = factList([
      ["thread", item.thread],
      ["step", item.gap ? undefined : item.name],
      ["inside", item.parent?.label],
      ...amountsOf(run, item, measures),
      ...run.tagsOf(item),
    ]);
    facts.append(...more.children);
    const { count, self, total } = run.rowOf(item);
    const sum = `All ${count} of this name: self ${duration(self)}, total ${duration(total)}. This one:`;
    panel.replaceChildren(
      title,
      ...(count > 1 ? [html("p", {}, sum)] : []),
      facts,
      ...(item.why ? causesOf(item.why) : []),
    );
    if (item.why)
      stacks.replaceChildren(html("h2", {}, `Stacks in ${item.label}`), ...stacksOf(item.why, run.data.texts));
  });
  return { panel, stacks, update };
}

/**
 * @param {Run} run
 * @param {Item} item
 * @param {() => void} select
 * @param {{before?: Node[], first?: string}} more What stands before its name, and a figure before its times in place of its start.
 */
export function itemRow(run, item, select, { before = [], first } = {}) {
  const times = [item.self, item.total, item.start].map(duration);
  const name = button(item.label, select, { class: "label", "data-key": item.id });
  const note = html("span", { class: item.fault ? "bad" : "faint" }, ` ${remark(item)}`);
  const row = html(
    "tr",
    {},
    html("td", { class: "name" }, html("div", { style: "display:flex" }, ...before, html("span", {}, name, note))),
    ...(first ? [first, ...times.slice(0, 2)] : times).map((text) => html("td", { class: "number" }, text)),
  );
  row.classList.toggle("selected", item === run.selected);
  return row;
}
