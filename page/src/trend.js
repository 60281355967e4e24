// The history as charts one above the other: time to ready, the bean count, and the work.

import { factList, html, svg, withTip } from "#dom";
import { duration, ticks, tickTime } from "#units";

/**
 * @typedef {object} TrendPoint As `src/render/page/trend.rs` writes it.
 * @property {number} ns
 * @property {number | null} beans
 * @property {boolean} joinsCount Whether the entry before has a count that was taken in the same way.
 * @property {[number, string] | null} work Its amount, and that in words.
 * @property {boolean} joinsWork Whether the entry before has work that was counted under the same conditions.
 * @property {string} date
 * @property {string | null} commit
 * @property {string | null} note
 * @property {string | null} verdict Of the interval that ends here.
 * @property {string} changed
 *
 * @typedef {object} TrendData
 * @property {TrendPoint[]} points
 * @property {number | null} creepFrom
 * @property {[string, number, string] | null} work The name of the measure, its unit, and the unit's name.
 * @property {Checked | null} checked
 *
 * @typedef {object} Checked The run of a check, which is no entry.
 * @property {number} ns
 * @property {boolean} passed
 * @property {string} status
 * @property {[number, string] | null} work
 *
 * @typedef {(index: number) => number} Scale
 * @typedef {{title: string, height: number, values: number[], say: (tick: number, high: number) => string,
 *   draw: (y: (value: number) => number) => Element[]}} Panel
 */

const MARGIN = { left: 64, right: 40, title: 34 };
const LETTER_WIDTH = 7;
/** In pixels. A narrower band has no room for its name. */
const NARROWEST_BAND = 14;

/** A band has a colour, a hatching and its name, and any one of them tells it. */
const BANDS = {
  unexplained: {
    tone: "bad",
    hatching: "M0 0L8 8M8 0L0 8",
    meaning: "slower, and neither beans nor work account for it",
  },
  grew: { tone: "doubtful", hatching: "M0 8L8 0", meaning: "slower, with more beans or more work" },
  unknown: { tone: "unsure", hatching: "M0 4H4", meaning: "slower, and neither beans nor work can be compared" },
  faster: { tone: "good", hatching: "M4 0V8", meaning: "quicker than the entry before" },
};

/** @param {string | null} verdict */
const bandOf = (verdict) => Object.entries(BANDS).find(([name]) => name === verdict);

/**
 * @param {TrendPoint[]} points
 * @param {Scale} x
 * @param {number} bottom
 */
function bands(points, x, bottom) {
  const patterns = Object.entries(BANDS).map(([verdict, { tone, hatching }]) => {
    const tile = { id: `hatch-${verdict}`, class: tone, width: 8, height: 8, patternUnits: "userSpaceOnUse" };
    return svg("pattern", tile, svg("path", { d: hatching }));
  });
  const drawn = points.flatMap(({ verdict, changed, date }, index) => {
    const [name, band] = bandOf(verdict) ?? [];
    if (!name || !band) return [];
    const [left, width, top] = [x(index - 1), x(index) - x(index - 1), MARGIN.title];
    const area = { x: left + 1, y: top, width: Math.max(1, width - 2), height: bottom - top };
    const middle = left + width / 2;
    const place =
      width > name.length * LETTER_WIDTH + 6
        ? { x: middle, y: top + 14, "text-anchor": "middle" }
        : { transform: `translate(${middle - 4} ${top + 4}) rotate(90)` };
    const label = `${name}, until ${date}`;
    const element = svg(
      "g",
      {
        class: `band ${band.tone}`,
        "data-verdict": name,
        "data-to": index,
        tabindex: 0,
        role: "img",
        "aria-label": label,
      },
      svg("rect", { ...area, fill: `url(#hatch-${name})` }),
      svg("text", place, name),
    );
    return withTip(element, () => [
      html("h2", {}, label),
      factList([
        ["means", band.meaning],
        ["changed", changed],
      ]),
    ]);
  });
  return [svg("defs", {}, ...patterns), ...drawn];
}

/** @param {TrendPoint[]} points */
function key(points) {
  const shown = Object.entries(BANDS).filter(([name]) => points.some(({ verdict }) => verdict === name));
  const keys = shown.map(([name, { tone, meaning }]) => {
    const swatch = svg(
      "svg",
      { width: 22, height: 14, "aria-hidden": "true" },
      svg("rect", { width: 22, height: 14, fill: `url(#hatch-${name})` }),
    );
    return html("span", {}, swatch, html("b", { class: tone }, name), `: ${meaning}`);
  });
  return html("div", { class: "legend" }, ...keys, html("span", {}, "No band: steady."));
}

/**
 * @param {TrendPoint} point
 * @param {number} cx
 * @param {number} cy
 */
function dot({ ns, date, commit, note, beans, work, verdict, changed }, cx, cy) {
  const title = `${duration(ns)} on ${date}`;
  const facts = () =>
    factList([
      ["commit", commit],
      ["note", note],
      ["beans", beans?.toString()],
      ["work", work?.[1]],
      ["verdict", verdict],
      ["changed", changed],
    ]);
  const element = svg("circle", { class: "point", cx, cy, r: 4, tabindex: 0, role: "img", "aria-label": title });
  return withTip(element, () => [html("h2", {}, title), facts()]);
}

/**
 * A dashed line from the latest entry, and a diamond at its end.
 * @param {Checked} checked
 * @param {string} amount
 * @param {number[]} from
 * @param {number[]} to
 */
function checkedMark({ passed, status }, amount, [x1, y1], [x2, y2]) {
  const label = `This run: ${amount}, ${status}`;
  const mark = svg(
    "g",
    { class: `checked ${passed ? "good" : "bad"}`, tabindex: 0, role: "img", "aria-label": label },
    svg("path", { d: `M${x2 - 8} ${y2}l8 -8l8 8l-8 8z` }),
  );
  return [svg("line", { class: "to-checked", x1, y1, x2, y2 }), withTip(mark, () => [html("h2", {}, label)])];
}

/**
 * @param {TrendData} trend
 * @param {Scale} x
 * @returns {Panel}
 */
function timePanel({ points, checked }, x) {
  const [last, values] = [points.length - 1, [...points, ...(checked ? [checked] : [])].map(({ ns }) => ns)];
  const draw = (/** @type {(value: number) => number} */ y) => {
    const line = svg("polyline", { class: "time", points: points.map(({ ns }, index) => [x(index), y(ns)]).join(" ") });
    const dots = points.map((point, index) => dot(point, x(index), y(point.ns)));
    if (!checked) return [line, ...dots];
    const [link, mark] = checkedMark(
      checked,
      duration(checked.ns),
      [x(last), y(points[last].ns)],
      [x(last + 1), y(checked.ns)],
    );
    const word = svg(
      "text",
      { x: x(last + 1), y: y(checked.ns) - 12, "text-anchor": "middle" },
      checked.passed ? "PASS" : "FAIL",
    );
    mark.append(word);
    return [line, link, ...dots, mark];
  };
  return { title: "time to ready", height: 210, values, say: tickTime, draw };
}

/**
 * In segments, so that the line never bridges an entry with no count.
 * @param {TrendData} trend
 * @param {Scale} x
 * @returns {Panel}
 */
function beanPanel({ points }, x) {
  const draw = (/** @type {(value: number) => number} */ y) => {
    /** @type {number[][][]} */
    const segments = [];
    points.forEach(({ beans, joinsCount }, index) => {
      if (beans === null) return;
      if (!joinsCount) segments.push([]);
      segments.at(-1)?.push([x(index), y(beans)]);
    });
    return segments.map((corners) =>
      corners.length > 1
        ? svg("polyline", { class: "beans", points: corners.join(" ") })
        : svg("circle", { class: "lone-count", cx: corners[0][0], cy: corners[0][1], r: 3.5 }),
    );
  };
  const say = (/** @type {number} */ tick) => (Number.isInteger(tick) ? `${tick}` : "");
  return { title: "beans", height: 80, values: points.flatMap(({ beans }) => beans ?? []), say, draw };
}

/**
 * It spans at least 4%, so that noise stays flat.
 * @param {TrendData} trend
 * @param {Scale} x
 * @returns {Panel}
 */
function workPanel({ points, work, checked }, x) {
  const [title, unit, unitName] = work ?? ["", 1, ""];
  const known = points.flatMap(({ work, joinsWork }, index) => (work ? [{ amount: work[0], joinsWork, index }] : []));
  const amounts = [...known.map(({ amount }) => amount), ...(checked?.work ? [checked.work[0]] : [])];
  // A line of no length shows an entry that joins neither neighbour.
  const path = (/** @type {(value: number) => number} */ y) =>
    known.map(({ amount, joinsWork, index }) => `${joinsWork ? "L" : "M"}${x(index)} ${y(amount)}h0`).join("");
  const mark = (/** @type {(value: number) => number} */ y) => {
    const latest = known.at(-1);
    if (!checked?.work || !latest) return [];
    const [amount, inWords] = checked.work;
    return checkedMark(checked, inWords, [x(latest.index), y(latest.amount)], [x(points.length), y(amount)]);
  };
  return {
    title,
    height: 80,
    values: amounts.length ? [...amounts, Math.min(...amounts) * 1.04] : [],
    say: (tick) => `${+(tick / unit).toFixed(3)}${unitName}`,
    draw: (y) => [svg("path", { class: "work", d: path(y) }), ...mark(y)],
  };
}

/**
 * Its axis spans the observed range, with a little room at each end.
 * @param {Panel} panel
 * @param {number} top
 * @param {number} right
 */
function drawPanel({ title, height, values, say, draw }, top, right) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const room = (most - least) * 0.14 || Math.max(1, most * 0.02);
  const [low, high] = [least - room, most + room];
  const y = (/** @type {number} */ value) => top + height - ((value - low) / (high - low)) * height;
  const grid = ticks(low, high, 5).flatMap((tick) => [
    svg("line", { class: "grid", x1: MARGIN.left, x2: right, y1: y(tick), y2: y(tick) }),
    svg("text", { class: "tick", x: MARGIN.left - 10, y: y(tick) + 4, "text-anchor": "end" }, say(tick, high)),
  ]);
  return svg("g", { class: "panel" }, svg("text", { class: "axis", x: 0, y: top - 12 }, title), ...grid, ...draw(y));
}

/**
 * @param {TrendData} trend
 * @param {number} width
 */
function chart(trend, width) {
  const { points, creepFrom, checked } = trend;
  const names = [...points.map(({ date }) => date), ...(checked ? ["this run"] : [])];
  const [left, right, last] = [MARGIN.left, width - MARGIN.right, names.length - 1];
  const x = (/** @type {number} */ index) => left + (index / last) * (right - left);
  let bottom = 0;
  const panels = [timePanel, beanPanel, workPanel]
    .map((panel) => panel(trend, x))
    .filter(({ values }) => values.length);
  const drawn = panels.map((panel) => drawPanel(panel, (bottom += MARGIN.title + panel.height) - panel.height, right));
  const every = Math.ceil(last / Math.max(1, Math.floor((right - left) / 100)));
  const dates = names.flatMap((name, index) =>
    (last - index) % every ? [] : svg("text", { x: x(index), y: bottom + 20, "text-anchor": "middle" }, name),
  );
  const creep = (/** @type {number} */ from) =>
    svg(
      "g",
      { class: "creep doubtful", "data-from": from },
      svg("path", { d: `M${x(from)} ${bottom + 28}v6H${x(points.length - 1)}v-6` }),
      svg("text", { x: (x(from) + x(points.length - 1)) / 2, y: bottom + 50, "text-anchor": "middle" }, "creep"),
    );
  const size = { width, height: bottom + (creepFrom === null ? 28 : 54) };
  const parts = [...bands(points, x, bottom), ...dates, ...drawn, ...(creepFrom === null ? [] : [creep(creepFrom)])];
  return svg("svg", { ...size, role: "group", "aria-label": "The history, by entry" }, ...parts);
}

/**
 * As many of the latest entries as there is room for.
 * @param {TrendData} trend
 * @param {number} width
 * @returns {TrendData}
 */
function latest(trend, width) {
  const room = Math.max(2, Math.floor((width - MARGIN.left - MARGIN.right) / NARROWEST_BAND));
  const skipped = Math.max(0, trend.points.length - room);
  const [first, ...rest] = trend.points.slice(skipped);
  return {
    ...trend,
    points: [{ ...first, verdict: null, joinsCount: false, joinsWork: false }, ...rest],
    creepFrom: trend.creepFrom === null ? null : Math.max(0, trend.creepFrom - skipped),
  };
}

/**
 * It is drawn anew at each width, so that its text keeps its size.
 * @param {Element} place
 * @param {TrendData} trend
 */
export function drawTrend(place, trend) {
  let drawnWidth = 0;
  const draw = () => {
    if (place.clientWidth && place.clientWidth !== drawnWidth) {
      drawnWidth = place.clientWidth;
      const shown = latest(trend, drawnWidth);
      const [some, all] = [shown.points.length, trend.points.length];
      const note = html("p", {}, `The latest ${some} of ${all} entries fit this width. The table below has them all.`);
      place.replaceChildren(chart(shown, drawnWidth), key(shown.points), ...(some < all ? [note] : []));
    }
  };
  draw();
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(place);
}
