// Why one step is slow: its causes, and a flame graph of its samples.

import { button, factList, html, redraw } from "#dom";
import { duration, percent } from "#units";

/**
 * @typedef {{name: string, share: number}} FrameShare
 *
 * @typedef {object} Why As `src/render/page/data.rs` writes it.
 * @property {number} samples
 * @property {{kind: string, share: number, frame: FrameShare | null, holder: string | null}[]} causes
 * @property {[number, string, number[]][]} stacks
 *
 * @typedef {{name: string, time: number, causes: Map<string, number>, callees: Map<number, Call>}} Call
 */

const NARROWEST_CALL = 0.01;
const DEEPEST_CALL = 200;

/** @param {Why} why */
export function causesOf({ samples, causes }) {
  const rows = causes.map(({ kind, share, frame, holder }) =>
    html(
      "div",
      { class: `cause ${kind}` },
      html("b", {}, `${kind} ${percent(share)}`),
      html("span", { class: "meter" }, html("i", { style: `width:${share * 100}%` })),
      html(
        "p",
        { class: "faint" },
        [frame && `${frame.name} (${percent(frame.share)})`, holder && `held by ${holder}`].filter(Boolean).join(", "),
      ),
    ),
  );
  const counts = factList([["samples", `${samples}${causes.length ? "" : ", too few to name a cause"}`]]);
  return [html("h2", { class: "why" }, "Why"), counts, ...rows];
}

/**
 * @param {Why} why
 * @param {string[]} texts
 */
function callTree({ stacks }, texts) {
  /** @type {(name: string) => Call} */
  const newCall = (name) => ({ name, time: 0, causes: new Map(), callees: new Map() });
  const root = newCall("all samples");
  for (const [time, cause, methods] of stacks) {
    const path = [root];
    for (const method of methods) {
      const { callees } = path[path.length - 1];
      const callee = callees.get(method) ?? newCall(texts[method]);
      callees.set(method, callee);
      path.push(callee);
    }
    for (const call of path) {
      call.time += time;
      call.causes.set(cause, (call.causes.get(cause) ?? 0) + time);
    }
  }
  return root;
}

/**
 * A call has the colour of its main cause, and a click makes it the whole width.
 * @param {Why} why
 * @param {string[]} texts
 */
export function stacksOf(why, texts) {
  const root = callTree(why, texts);
  const graph = html("div", { class: "calls" });
  const show = (/** @type {Call} */ top) => {
    /** @type {(call: Call, caller: Call, depth: number) => HTMLElement} */
    const box = (call, caller, depth) => {
      const [cause] = [...call.causes].sort((a, b) => b[1] - a[1])[0] ?? [""];
      const title = `${call.name}\n${duration(call.time)}, mostly ${cause}`;
      const name = call.name.replace(/^(?:[a-z0-9_]+\.)+(?=[A-Z])/, "");
      const callees = [...call.callees.values()].filter((it) => it.time >= top.time * NARROWEST_CALL);
      const shown = depth < DEEPEST_CALL ? callees.sort((a, b) => b.time - a.time) : [];
      return html(
        "div",
        { style: `width:${(100 * call.time) / Math.max(1, caller.time)}%` },
        button(name, () => show(call === top ? root : call), { class: cause, title }),
        html("div", { class: "callees" }, ...shown.map((callee) => box(callee, call, depth + 1))),
      );
    };
    redraw(graph, box(top, top, 0));
  };
  show(root);
  const kinds = [...root.causes.keys()].map((kind) => html("span", { class: kind }, html("i"), kind));
  const help = html("span", {}, "Click a call to widen it, and the top one to go back.");
  return [graph, html("div", { class: "legend" }, ...kinds, help)];
}
