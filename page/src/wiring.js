// The wiring's view: finds a bean, and draws the part of the graph that the state names.

import { searchBox } from "#controls";
import { button, html, legend, redraw, svg } from "#dom";
import { neighboursOf } from "#neighbours";
import { Graph, GRAPH_WIDTH, SPOT_PITCH } from "#pictures";
import { search, withoutPackages } from "#search";
import { state, whenChanged } from "#state";
import { duration } from "#units";

/** @import { Picture, Spot, WiringData } from "#pictures" */

const LARGEST_RADIUS = 19;
const MOST_SPOTS = 14;
const MORE_EACH_TIME = 8;
const MOST_OFFERED = 8;
/** Below this width all beans stand in one column, so far from the left. */
const NARROW = { below: 760, x: 56 };
const LETTER_WIDTH = 7.2;
const HELP =
  "An arrow points to what is needed, and a circle's area grows with self time. Click a bean for its neighbours.";

/** @param {string} part */
const draw = (part) => state.go({ draw: part, most: "" });

export class WiringView {
  found = html("div", { class: "tools" });
  drawing = html("div");
  tables = html("div", { class: "wide blocks", hidden: "" });
  width = 0;

  /**
   * @param {HTMLElement} card
   * @param {WiringData} data
   */
  constructor(card, data) {
    this.graph = new Graph(data);
    this.heaviest = data.beans.reduce((most, [, , weight]) => Math.max(most, weight ?? 0), 1);
    const box = searchBox("Search beans", "find", () => this.found.querySelector("button")?.click());
    const path = data.path.length ? [button("Critical path", () => draw("path"))] : [];
    const cycles = data.cycles
      .slice(0, MOST_OFFERED)
      .map((_, at) => button(`Cycle ${at + 1}`, () => draw(`cycle-${at}`)));
    card.append(html("div", { class: "tools" }, box, ...path, ...cycles), this.found, this.drawing);
    card.hidden = !data.beans.length;
    /** What the report says of the bean that its command has named. */
    this.ofFocus = data.focus === null ? [] : [...(card.parentElement?.children ?? [])].filter((it) => it !== card);
    card.after(this.tables);
    this.updates = [
      whenChanged(["find"], () => this.offer()),
      whenChanged(["draw", "most"], () => this.paint()),
      whenChanged(["draw"], () => this.tabulate()),
    ];
    const fit = () => this.drawing.clientWidth && this.drawing.clientWidth !== this.width && this.paint();
    new ResizeObserver(() => requestAnimationFrame(fit)).observe(card);
  }

  update() {
    if (this.graph.data.beans.length) for (const update of this.updates) update();
  }

  offer() {
    const [{ beans }, text] = [this.graph.data, state.get("find").trim()];
    const nameOf = (/** @type {number} */ bean) => beans[bean][0];
    const textOf = (/** @type {number} */ bean) => `${nameOf(bean)}\n${withoutPackages(nameOf(bean))}`.toLowerCase();
    const matches = text ? search([...beans.keys()], text, nameOf, textOf).flatMap((it) => this.graph.ranked(it)) : [];
    const status =
      matches.length > MOST_OFFERED ? `of ${matches.length}` : text && !matches.length ? "No bean matches." : "";
    this.found.replaceChildren(
      ...matches.slice(0, MOST_OFFERED).map((bean) => button(beans[bean][0], () => draw(`bean-${bean}`))),
      html("span", { class: "faint", role: "status" }, status),
    );
  }

  selected() {
    const [{ beans, focus }, [kind, number]] = [this.graph.data, state.get("draw").split("-")];
    return kind === "bean" && beans[+number] ? +number : kind ? null : focus;
  }

  tabulate() {
    const bean = this.selected();
    const isFocus = bean === this.graph.data.focus;
    for (const part of this.ofFocus) part.toggleAttribute("hidden", !isFocus);
    redraw(this.tables, ...(isFocus || bean === null ? [] : neighboursOf(this.graph, bean)));
    this.tables.hidden = !this.tables.children.length;
  }

  /** @param {number} most */
  picture(most) {
    const [{ graph }, bean] = [this, this.selected()];
    const { beans, cycles, path } = graph.data;
    const [kind, number] = state.get("draw").split("-");
    if (bean !== null) return graph.around(bean, most);
    const cycle = kind === "cycle" ? cycles[+number] : undefined;
    if (!cycle && path.length) return graph.path(2 * most);
    return cycles.length
      ? graph.cycle(cycle ?? cycles[0], 2 * most)
      : graph.around(graph.ranked([...beans.keys()])[0], most);
  }

  /** @param {Spot} spot */
  radius(spot) {
    return 5 + (LARGEST_RADIUS - 5) * Math.sqrt(Math.min(1, this.graph.weight(spot.beans) / this.heaviest));
  }

  paint() {
    this.width = this.drawing.clientWidth;
    const most = Math.max(MOST_SPOTS, parseInt(state.get("most")) || 0);
    const { title, spots, arrows, height, hidden } = this.picture(most);
    const isNarrow = this.width < NARROW.below;
    if (isNarrow)
      spots.forEach((spot, row) => Object.assign(spot, { x: NARROW.x, y: (row + 0.5) * SPOT_PITCH, side: 1 }));
    const head = svg(
      "marker",
      { id: "arrowhead", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto" },
      svg("path", { d: "M0 0L8 4L0 8z" }),
    );
    const lines = arrows.map(([from, to, isCut]) => {
      const d = isNarrow
        ? this.bow(from, to)
        : this.line(
            from,
            to,
            arrows.some(([one, other]) => one === to && other === from),
          );
      return svg("path", { d, class: isCut ? "edge cut" : "edge", "marker-end": "url(#arrowhead)" });
    });
    const viewBox = isNarrow ? `0 0 ${this.width} ${spots.length * SPOT_PITCH}` : `0 0 ${GRAPH_WIDTH} ${height}`;
    const letters = isNarrow ? Math.floor((this.width - NARROW.x - 90) / LETTER_WIDTH) : 36;
    const more = button(`Show more (${hidden} left)`, () => state.go({ most: most * MORE_EACH_TIME }), {
      "data-key": "more",
    });
    redraw(
      this.drawing,
      html("h2", { tabindex: -1 }, title),
      legend(
        [
          ["application", "the application's own"],
          ["library", "a library's"],
        ],
        HELP,
      ),
      svg("svg", { viewBox }, head, ...lines, ...spots.map((spot) => this.spot(spot, letters))),
      ...(hidden ? [more] : []),
    );
  }

  /**
   * @param {Spot} from
   * @param {Spot} to
   * @param {boolean} hasOpposite Two that go opposite ways pass beside each other.
   */
  line(from, to, hasOpposite) {
    const length = Math.hypot(to.x - from.x, to.y - from.y);
    const [dx, dy, aside] = [(to.x - from.x) / length, (to.y - from.y) / length, hasOpposite ? 4 : 0];
    const end = (/** @type {Spot} */ spot, /** @type {number} */ way) => {
      const along = way * (this.radius(spot) + 2);
      return `${spot.x + dx * along - dy * aside} ${spot.y + dy * along + dx * aside}`;
    };
    return `M${end(from, 1)}L${end(to, -1)}`;
  }

  /**
   * In one column an arrow passes on the left, and further out if it goes up.
   * @param {Spot} from
   * @param {Spot} to
   */
  bow(from, to) {
    const [x, way] = to.y > from.y ? [14, 3] : [-4, -3];
    const [start, end] = [from, to].map((spot) => spot.x - this.radius(spot) - 2);
    return `M${start} ${from.y + way}C${x} ${from.y + way} ${x} ${to.y - way} ${end} ${to.y - way}`;
  }

  /**
   * @param {Spot} spot
   * @param {number} letters The most that there is room for.
   */
  spot(spot, letters) {
    const { beans, x, y, side } = spot;
    const [first, isOwn, weight] = this.graph.data.beans[beans[0]];
    const more = beans.length > 1 ? ` and ${beans.length - 1} more, in a cycle` : "";
    const name = [...withoutPackages(first), ...more];
    const text = name.length > letters ? `${name.slice(0, letters - 1).join("")}…` : name.join("");
    const place = {
      x: x + side * (LARGEST_RADIUS + 6),
      y: side ? y + 4 : y + LARGEST_RADIUS + 18,
      "text-anchor": ["end", "middle", "start"][side + 1],
    };
    const time = weight === null ? [] : [svg("tspan", { dx: 6 }, duration(this.graph.weight(beans)))];
    const group = svg(
      "g",
      { class: isOwn ? "own" : undefined, role: "button", tabindex: 0, "data-key": first },
      svg("title", {}, first + more),
      svg("circle", { cx: x, cy: y, r: this.radius(spot) }),
      svg("text", place, text, ...time),
    );
    group.addEventListener("click", () => draw(`bean-${beans[0]}`));
    group.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      draw(`bean-${beans[0]}`);
    });
    return group;
  }
}
