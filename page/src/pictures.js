// Chooses a small part of the bean graph, and places it: one bean's neighbours, a cycle, or the critical path.

import { duration } from "#units";

/**
 * @typedef {object} WiringData As `src/render/page/data.rs` writes it.
 * @property {[string, boolean, number | null, number[]][]} beans Name, own, weight, and what it needs.
 * @property {[number, number, boolean][][]} cycles From, to, and whether to make it lazy.
 * @property {number[][]} path
 * @property {number | null} focus
 *
 * @typedef {{beans: number[], x: number, y: number, side: number}} Spot The name stands on the `side`: -1, 1, or 0 for below.
 * @typedef {{title: string, spots: Spot[], arrows: [Spot, Spot, boolean][], height: number, hidden: number}} Picture
 */

export const GRAPH_WIDTH = 1000;
export const SPOT_PITCH = 46;

export class Graph {
  /** @param {WiringData} data */
  constructor(data) {
    this.data = data;
    /** @type {number[][]} */
    this.neededBy = data.beans.map(() => []);
    data.beans.forEach(([, , , needs], from) => needs.forEach((to) => this.neededBy[to].push(from)));
  }

  /** @param {number[]} beans */
  weight(beans) {
    return beans.reduce((sum, bean) => sum + (this.data.beans[bean][2] ?? 0), 0);
  }

  /**
   * The application's own first, and then by weight.
   * @param {number[]} beans
   */
  ranked(beans) {
    const all = this.data.beans;
    return beans.toSorted((a, b) => +all[b][1] - +all[a][1] || this.weight([b]) - this.weight([a]));
  }

  /**
   * @param {number} bean
   * @param {number} most On each side.
   * @returns {Picture}
   */
  around(bean, most) {
    const sides = [this.neededBy[bean], this.data.beans[bean][3]].map((all) => all.filter((it) => it !== bean));
    const shown = sides.map((all) => this.ranked(all).slice(0, most));
    const height = Math.max(2.5, shown[0].length, shown[1].length) * SPOT_PITCH;
    const centre = { beans: [bean], x: GRAPH_WIDTH / 2, y: Math.min(height / 2, 7 * SPOT_PITCH), side: 0 };
    const [users, needs] = shown.map((all, right) =>
      all.map((other, row) => {
        const top = Math.max(SPOT_PITCH / 2, centre.y - ((all.length - 1) / 2) * SPOT_PITCH);
        const side = right ? 1 : -1;
        return { beans: [other], x: centre.x + side * 150, y: top + row * SPOT_PITCH, side };
      }),
    );
    const count = (/** @type {number} */ side) =>
      `${sides[side].length}${sides[side].length > most ? ` (${most} shown)` : ""}`;
    /** @type {(from: Spot, to: Spot) => [Spot, Spot, boolean]} */
    const arrow = (from, to) => [from, to, false];
    return {
      title: `${this.data.beans[bean][0]} is needed by ${count(0)}, and needs ${count(1)}`,
      spots: [...users, centre, ...needs],
      arrows: [...users.map((user) => arrow(user, centre)), ...needs.map((need) => arrow(centre, need))],
      height,
      hidden: sides.flat().length - shown.flat().length,
    };
  }

  /**
   * @param {number} most
   * @returns {Picture}
   */
  path(most) {
    const { path } = this.data;
    const kept = new Set(path.toSorted((a, b) => this.weight(b) - this.weight(a)).slice(0, most));
    const spots = path
      .filter((it) => kept.has(it))
      .map((beans, row) => ({ beans, x: 60, y: (row + 0.5) * SPOT_PITCH * 1.2, side: 1 }));
    const part = kept.size < path.length ? `, by its ${kept.size} heaviest links of ${path.length}` : "";
    return {
      title: `The critical path, ${duration(this.weight(path.flat()))}${part}`,
      spots,
      arrows: spots.slice(1).map((spot, before) => [spots[before], spot, false]),
      height: spots.length * SPOT_PITCH * 1.2,
      hidden: path.length - kept.size,
    };
  }

  /**
   * @param {[number, number, boolean][]} edges
   * @param {number} most
   * @returns {Picture}
   */
  cycle(edges, most) {
    // In the order of a walk along the edges, so that a plain ring is drawn as one.
    const members = new Set([edges[0][0]]);
    for (const member of members) {
      for (const [from, to] of edges) if (from === member && members.size < most) members.add(to);
    }
    const radius = Math.max(70, members.size * 9);
    const spots = new Map(
      [...members].map((bean, at) => {
        const angle = (2 * Math.PI * (at + 0.25)) / members.size;
        const [x, y] = [Math.sin(angle), -Math.cos(angle)];
        return [
          bean,
          {
            beans: [bean],
            x: GRAPH_WIDTH / 2 + x * Math.min(radius * 0.9, 230),
            y: 30 + (y + 1) * radius,
            side: x < 0 ? -1 : 1,
          },
        ];
      }),
    );
    /** @type {[Spot, Spot, boolean][]} */
    const arrows = [];
    for (const [from, to, isCut] of edges) {
      const [one, other] = [spots.get(from), spots.get(to)];
      if (one && other && one !== other) arrows.push([one, other, isCut]);
    }
    const size = new Set(edges.map(([from]) => from)).size;
    const part = size > members.size ? ` (${members.size} shown)` : "";
    const title =
      size > 1 ? `A cycle of ${size} beans${part}. Make the dashed edges @Lazy.` : "A bean that needs itself";
    return { title, spots: [...spots.values()], arrows, height: 2 * radius + 60, hidden: size - members.size };
  }
}
