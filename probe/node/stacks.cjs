// Takes the stacks at which a program asks for something, and writes their frames once the start is over.
"use strict";

const { isProbe } = require("./trace.cjs");

const DEEPEST_STACK = 48;
/** Of each sort so many are taken, and then one in each interval. In between, the last stands for the others. */
const FREE_STACKS = 100;
const STACK_EVERY_NS = 5_000_000n;
const MOST_SORTS = 1000;
/** What only passes a call on. */
const PLUMBING =
  /^node:(?:async_hooks|diagnostics_channel|internal\/(?:async_hooks|util$|process\/|per_context\/|main\/))/;

/** Such a function of Node's tells less than the next. */
const INSIDES = /(?:^|\.)_|Wrapper$/;

const NativeError = Error;

/**
 * @template T
 * @param {string} name Of a setting of `Error`.
 * @param {unknown} value
 * @param {() => T} work
 */
function whileSet(name, value, work) {
  const earlier = Object.getOwnPropertyDescriptor(NativeError, name);
  Reflect.defineProperty(NativeError, name, { value, writable: true, ...(!earlier && { configurable: true }) });
  try {
    return work();
  } finally {
    if (earlier) Reflect.defineProperty(NativeError, name, earlier);
    else Reflect.deleteProperty(NativeError, name);
  }
}

/** V8 looks up the lines of an error's stack only when that is read. */
const capture = () => whileSet("stackTraceLimit", DEEPEST_STACK, () => new NativeError());

class Stacks {
  /** @param {InstanceType<typeof import("./trace.cjs").Trace>} trace */
  constructor(trace) {
    this.trace = trace;
    /** @type {Map<string, { count: number, next: bigint, error?: Error }>} */
    this.sorts = new Map();
    /** @type {Map<Error, string>} */
    this.written = new Map();
  }

  /**
   * @param {string} name Its sort.
   * @param {bigint} at
   */
  take(name, at) {
    if (!this.sorts.has(name) && this.sorts.size < MOST_SORTS) this.sorts.set(name, { count: 0, next: 0n });
    const sort = this.sorts.get(name);
    if (sort && (sort.count++ < FREE_STACKS || at > sort.next)) {
      sort.next = at + STACK_EVERY_NS;
      sort.error = capture();
    }
    return sort?.error;
  }

  /**
   * The numbers of its frames, from the innermost top level inwards. Of Node's frames only the one stays that the
   * program called.
   * @param {Error | undefined} error
   */
  of(error) {
    if (!error) return "";
    const text = this.written.get(error) ?? this.#frames(error).reverse().join(" ");
    this.written.set(error, text);
    return text;
  }

  /** @param {Error} error */
  #frames(error) {
    /** @type {(error: Error, sites: NodeJS.CallSite[]) => unknown} */
    const keep = (_, sites) => sites;
    const sites = /** @type {NodeJS.CallSite[]} */ (
      whileSet("prepareStackTrace", keep, () => /** @type {unknown} */ (error.stack))
    );
    /** @type {(name: string, site: NodeJS.CallSite) => number} */
    const frame = (name, site) =>
      this.trace.frame(name, `${site.getFileName()}`, `${site.getLineNumber()}:${site.getColumnNumber()}`);
    const frames = [];
    let called;
    const all = Array.isArray(sites) ? sites : [];
    for (let at = 0; at < all.length; at++) {
      const site = all[at];
      const url = site.getFileName();
      let name = site.getFunctionName() ?? "";
      if (!url || url.startsWith("wasm:") || isProbe(url) || PLUMBING.test(url)) continue;
      if (url.startsWith("node:")) {
        if (name && !INSIDES.test(name) && !url.startsWith("node:internal/streams/")) called = site;
        continue;
      }
      if (called && !frames.length) frames.push(frame(`${called.getFunctionName()}`, called));
      // What is given to `new Promise` is a part of the function that it is written in.
      const isExecutor = !name && all[at + 1]?.getFunctionName() === "Promise" && all[at + 2]?.getFileName() === url;
      if (isExecutor) at += 2;
      name = all[at].getFunctionName() ?? "";
      const isTopLevel = !name && all[at].getEnclosingLineNumber() === 1 && all[at].getEnclosingColumnNumber() === 1;
      frames.push(frame(isTopLevel ? "<module>" : name, site));
      if (isTopLevel) break;
    }
    return frames;
  }
}

module.exports = { Stacks, capture };
