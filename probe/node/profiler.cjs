// Runs V8's profiler, where a start needs it or can afford it.
"use strict";

const { cpuUsage, harmless, isProbe, now } = require("./trace.cjs");

/** Modules need the first. The second is enough to find a function. */
const [FINE_MICROS, COARSE_MICROS] = [2000, 5000];
const DEEPEST_STACK = 128;
/**
 * The profiler has V8 list all code that is or gets compiled, whenever it is started. For so many characters of source
 * that takes about 20 ms, which is 2% of a start of one second. One that has computed for longer can afford more.
 */
const AFFORDABLE_SOURCE = 1_500_000;
/** Node's own code costs it as much as so many characters do. */
const OWN_SOURCE = 400_000;
/** A function that begins so far to the right is minified, and a line without a column says nothing of it. */
const WIDEST_LINE = 200;
/** What V8 says in place of a function, as the state of a sample. */
const STATES = new Map([
  ["(idle)", "blocked"],
  ["(garbage collector)", "collecting"],
]);
/** Their time counts for the caller. */
const HIDDEN = /^(?:node:internal\/|node:inspector$|wasm:)/;
/** Node's functions that do little but call V8's compiler. */
const COMPILES = /^(?:wrapSafe|compileSourceTextModule|(?:internalC|c)ompileFunction|Script)$/;

/** @typedef {import("inspector").Profiler.Profile} Profile */
/** @typedef {InstanceType<typeof import("./trace.cjs").Trace>} Trace */

class Profiler {
  /**
   * @param {Trace} trace
   * @param {boolean} isAllowed Whether it may start where nothing asks for it.
   */
  constructor(trace, isAllowed) {
    this.trace = trace;
    this.isAllowed = isAllowed;
    /** @type {import("inspector").Session | undefined} */
    this.session = undefined;
    this.isNeeded = false;
    this.wasWanted = false;
    this.hasRun = false;
    this.interval = FINE_MICROS;
    this.sourceLength = 0;
    /** V8 began its profile between these two instants. */
    this.starting = { from: 0n, to: 0n };
    /** @type {{ profile: Profile, end: bigint }[]} */
    this.taken = [];
  }

  /** For the rest of the start, whatever that costs. */
  need() {
    if (!this.isNeeded) this.#start(FINE_MICROS);
    this.isNeeded = true;
  }

  /** Once, and for as long as it is cheap. */
  want(isForModules = false) {
    if (this.isNeeded || this.wasWanted || !this.#isAffordable()) return;
    this.wasWanted = true;
    this.#start(isForModules ? FINE_MICROS : COARSE_MICROS);
  }

  /** As `want` does, but it may be wanted again if more code follows. */
  offer() {
    if (this.isAllowed && !this.hasRun && this.sourceLength <= AFFORDABLE_SOURCE) this.#start(COARSE_MICROS);
  }

  #isAffordable() {
    return this.sourceLength <= AFFORDABLE_SOURCE || this.sourceLength <= (AFFORDABLE_SOURCE * cpuUsage().user) / 1e6;
  }

  /** @param {number} length Of a source that is about to be compiled. */
  count(length) {
    this.sourceLength += length;
    // Modules that take long for their size spend the time in functions, which may be shared.
    const seconds = process.uptime() - this.trace.queuedNs / 1e9;
    if (this.sourceLength + OWN_SOURCE <= AFFORDABLE_SOURCE * seconds) this.offer();
    if (!this.session || this.isNeeded || this.#isAffordable()) return;
    this.#stop();
    this.trace.noteCollections(true);
  }

  finish() {
    this.#stop();
    for (const { profile, end } of this.taken.splice(0)) {
      holdSamples(profile, this.trace);
      this.trace.hold(`profiled ${end}`, BigInt(profile.startTime) * 1000n);
      this.trace.hold(`fact why.intervalNs ${this.interval * 1000}`);
    }
  }

  /** @param {number} interval */
  #start(interval) {
    if (this.session) return;
    this.interval = interval;
    this.hasRun = true;
    const { trace } = this;
    // The samples show the collections.
    trace.noteCollections(false);
    const began = now();
    try {
      const session = new (require("inspector").Session)();
      session.connect();
      session.post("Profiler.enable");
      session.post("Profiler.setSamplingInterval", { interval });
      const from = now();
      session.post("Profiler.start");
      this.starting = { from, to: now() };
      this.session = session;
      this.#stopAtExit();
      trace.hold("fact owes profile", began);
    } catch {
      // This Node was built without its inspector.
      trace.noteCollections(true);
    }
    trace.write(trace.line(`profiler ${now()}`, began));
  }

  /** Node 24 may crash if it exits with the profiler running, and a program may remove the listeners of `exit`. */
  #stopAtExit() {
    const own = /** @type {any} */ (process);
    const { reallyExit } = own;
    own.reallyExit = (/** @type {unknown[]} */ ...given) => {
      harmless(() => this.#stop());
      return reallyExit.apply(process, given);
    };
  }

  #stop() {
    const { session, starting } = this;
    const end = now();
    this.session = undefined;
    session?.post("Profiler.stop", (error, result) => {
      if (error) return;
      // V8 has a clock of its own, which on a Mac leaves out the sleep that Node's counts.
      const [from, to] = [Number(starting.from / 1000n), Number(starting.to / 1000n)];
      const { profile } = result;
      if (profile.startTime < from || profile.startTime > to) profile.startTime = from;
      this.taken.push({ profile, end });
    });
    session?.disconnect();
  }
}

/**
 * A stack ends at the innermost top level, and lacks the frames of Node's loader and of the probe.
 * @param {Profile} profile
 * @param {Trace} trace
 */
function holdSamples({ nodes, samples = [], timeDeltas = [], startTime }, trace) {
  /** @type {Map<number, { state: string, stack: number[], leaves: number[] }>} */
  const calls = new Map();
  /** @type {Map<number, { state: string, stack: number[] }>} */
  const callers = new Map();
  // V8 lists a call before those that it makes.
  for (const { id, callFrame, children = [], positionTicks = [] } of nodes) {
    const { functionName, url, lineNumber, columnNumber } = callFrame;
    let { state, stack } = callers.get(id) ?? { state: "-", stack: [] };
    const leaves = [];
    if (url && !HIDDEN.test(url) && !isProbe(url)) {
      const isTopLevel = !functionName && lineNumber === 0 && columnNumber === 0 && !url.startsWith("node:");
      const name = isTopLevel ? "<module>" : functionName;
      const frame = trace.frame(name, url, isTopLevel ? 1 : `${lineNumber + 1}:${columnNumber + 1}`);
      stack = isTopLevel ? [frame] : [...stack.slice(1 - DEEPEST_STACK), frame];
      state = "-";
      // Of the innermost function V8 counts the samples on each line. They are dealt out from the first line on.
      for (const { line, ticks } of columnNumber < WIDEST_LINE ? positionTicks.sort((a, b) => b.line - a.line) : []) {
        const leaf = line === lineNumber + 1 ? frame : trace.frame(name, url, line);
        for (let tick = 0; tick < ticks; tick++) leaves.push(leaf);
      }
    }
    if (url.startsWith("node:") && COMPILES.test(functionName)) state = "compiling";
    const isLinking = !stack.length && /^_?instantiate$/.test(functionName);
    calls.set(id, { state: isLinking ? "linking" : (STATES.get(functionName) ?? state), stack, leaves });
    for (const child of children) callers.set(child, { state, stack });
  }
  let micros = startTime;
  samples.forEach((id, index) => {
    const call = calls.get(id);
    micros += timeDeltas[index] ?? 0;
    if (!call) return;
    const leaf = call.leaves.pop();
    const stack = leaf === undefined ? call.stack : call.stack.with(-1, leaf);
    trace.hold(`sample ${call.state} -1 - 0 ${stack.join(" ")}`, BigInt(micros) * 1000n);
  });
}

module.exports = { Profiler };
