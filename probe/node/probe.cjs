// Writes the modules that a Node loads as event lines. docs/formats.md has their format.
"use strict";

const fs = require("fs");
const Module = require("module");

/** Counters cost more than a small module does, so they are read no more often than this. */
const READING_EVERY_NS = 10_000_000n;
const PROFILE_INTERVAL_MICROS = 2000;
const FINISH_POLL_MS = 40;
/** Fewer ES modules of packages, inside a `require`, are not worth the profiler's start. Express has one. */
const MANY_REQUIRED = 20;
const DEEPEST_STACK = 128;
const LONGEST_MESSAGE = 100_000;
/** What V8 says in place of a function, as the state of a sample. */
const STATES = new Map([
  ["(idle)", "blocked"],
  ["(garbage collector)", "collecting"],
]);
/** It exists once the start is over. Without coldstart around, as in a container, none is named. */
const FINISH = process.env.COLDSTART_FINISH_REQUEST;
/** These only start the program. */
const LAUNCHER = /[\\/](?:npm|npx|yarn|pnpm|corepack|tsx|nodemon|cross-env)(?:-cli)?(?:\.[cm]?js)?$/;
const SOURCE = /\.(?:[cm]?[jt]sx?|json)$/;

// Bound now, since fake timers and file systems replace them.
const { openSync, readSync, writeSync, writeFileSync, existsSync, statSync } = fs;
const { nextTick } = process;
const now = process.hrtime.bigint;
const cpuUsage = process.cpuUsage.bind(process);

/** @param {unknown} text */
const field = (text) => String(text).replace(/[\\\n\r ]/g, escaped);
/** @param {string} letter */
const escaped = (letter) => `\\${"\\nrs"["\\\n\r ".indexOf(letter)]}`;

const alone = FINISH || !process.env.COLDSTART_EVENTS ? undefined : require("./alone.cjs");

class Trace {
  /**
   * @param {string} events
   * @param {string} thread
   */
  constructor(events, thread) {
    this.writer = `${process.pid} probe:${thread}`;
    /** Null for standard error. */
    this.file = events === alone?.STDERR ? null : openSync(events, "a");
    this.isOn = true;
    this.nextReading = 0n;
    this.count = 0;
    /** Lines that go out with the next write. */
    this.held = "";
    /** How many CommonJS modules are running. */
    this.depth = 0;
    this.buffer = Buffer.alloc(100);
    this.schedstat = existsSync("/proc/thread-self/schedstat") ? openSync("/proc/thread-self/schedstat", "r") : -1;
  }

  /**
   * @param {string} event
   * @param {bigint} at
   */
  line(event, at = now()) {
    this.count++;
    return `@coldstart/1 ${at} ${this.writer} ${event}\n`;
  }

  /** @param {string} lines */
  write(lines) {
    try {
      if (this.isOn && this.file === null) alone?.writeToLog(this.held + lines);
      else if (this.isOn && this.file !== null) writeSync(this.file, this.held + lines);
    } catch {
      this.isOn = false;
    }
    this.held = "";
  }

  counters() {
    // This call also brings the scheduler's figures up to date.
    const { user, system } = cpuUsage();
    const length = this.schedstat < 0 ? 0 : readSync(this.schedstat, this.buffer, 0, this.buffer.length, 0);
    const [cpu, queued] = length ? this.buffer.toString("latin1", 0, length).split(" ") : [-1, -1];
    const at = now();
    this.nextReading = at + READING_EVERY_NS;
    return this.line(`usage ${cpu} ${queued} ${(user + system) * 1000}`, at);
  }

  /**
   * @param {string} event
   * @param {boolean} mayWait Whether none of the program's code runs next, which could hang.
   */
  event(event, mayWait = false) {
    const at = now();
    const line = this.line(event, at);
    if (at > this.nextReading) this.write(line + this.counters());
    else if (mayWait) this.held += line;
    else this.write(line);
  }
}

/** V8 evaluates a whole graph of ES modules in one call, and only its profiler sees inside that. */
class Profiler {
  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
    /** @type {import("inspector").Session | undefined} */
    this.session = undefined;
    this.wasTried = false;
  }

  start() {
    if (this.wasTried) return;
    this.wasTried = true;
    const began = now();
    try {
      const session = new (require("inspector").Session)();
      session.connect();
      session.post("Profiler.enable");
      session.post("Profiler.setSamplingInterval", { interval: PROFILE_INTERVAL_MICROS });
      session.post("Profiler.start");
      this.session = session;
      this.trace.held += this.trace.line("fact owes profile", began);
    } catch {
      // This Node was built without its inspector.
    }
    this.trace.write(this.trace.line(`profiler ${now()}`, began));
  }

  stop() {
    const { session, trace } = this;
    this.session = undefined;
    session?.post("Profiler.stop", (error, result) => {
      if (!error) trace.write(linesOf(result.profile, trace));
    });
    session?.disconnect();
  }
}

/**
 * A stack ends at the innermost top level, and lacks the frames of Node's loader and of the probe.
 * @param {import("inspector").Profiler.Profile} profile
 * @param {Trace} trace
 */
function linesOf({ nodes, samples = [], timeDeltas = [], startTime }, trace) {
  /** @type {Map<number, { state: string, stack: number[] }>} */
  const calls = new Map();
  /** @type {Map<number, number[]>} */
  const callers = new Map();
  /** @type {Map<string, number>} */
  const frames = new Map();
  let lines = "";
  // V8 lists a call before those that it makes.
  for (const { id, callFrame, children = [] } of nodes) {
    const { functionName, url, lineNumber, columnNumber } = callFrame;
    let stack = callers.get(id) ?? [];
    if (url && !url.startsWith("node:internal/") && !url.endsWith("probe.cjs")) {
      const isTopLevel = !functionName && lineNumber === 0 && columnNumber === 0;
      const name = isTopLevel ? "<module>" : functionName.replaceAll("(", "") || "<anonymous>";
      const text = `${name}(${url}:${lineNumber + 1})`;
      const frame = frames.get(text) ?? frames.size;
      if (frame === frames.size) lines += trace.line(`frame ${frame} ${field(text)}`);
      frames.set(text, frame);
      stack = isTopLevel ? [frame] : [...stack.slice(1 - DEEPEST_STACK), frame];
    }
    const isLinking = !stack.length && /^_?instantiate$/.test(functionName);
    calls.set(id, { state: isLinking ? "linking" : (STATES.get(functionName) ?? "-"), stack });
    for (const child of children) callers.set(child, stack);
  }
  let micros = startTime;
  samples.forEach((id, index) => {
    const call = calls.get(id);
    micros += timeDeltas[index] ?? 0;
    if (call) lines += trace.line(`sample ${call.state} -1 - 0 ${call.stack.join(" ")}`, BigInt(micros) * 1000n);
  });
  return lines + trace.line(`fact why.intervalNs ${PROFILE_INTERVAL_MICROS * 1000}`);
}

/** @param {Trace} trace */
function traceCommonJs(trace) {
  const prototype = /** @type {{ load: (...given: unknown[]) => void }} */ (/** @type {unknown} */ (Module.prototype));
  const { load } = prototype;
  prototype.load = function (...given) {
    if (!trace.isOn) return load.apply(this, given);
    let outcome = "threw";
    trace.event(`load ${field(given[0])}`);
    trace.depth++;
    try {
      load.apply(this, given);
      outcome = "loaded";
    } finally {
      trace.depth--;
      trace.event(outcome);
    }
  };
}

/**
 * Node's loader of ES modules reads each by its URL, through one of two functions. `module.register` would double a
 * start on Node 20, and `registerHooks` changes how CommonJS is resolved.
 * @param {(url: string, isLast: boolean) => void} onRead
 */
function watchReads(onRead) {
  /**
   * @param {unknown} path
   * @returns {path is URL}
   */
  const isSource = (path) => typeof path === "object" && path instanceof URL && SOURCE.test(path.pathname);
  const { promises, readFileSync } = /** @type {any} */ (fs);
  const { readFile } = promises;
  let underWay = 0;
  /** @type {(path: unknown, options: unknown) => Promise<unknown>} */
  promises.readFile = (path, options) => {
    const read = readFile(path, options);
    if (options !== undefined || !isSource(path)) return read;
    underWay++;
    // The caller gets the new promise, since a rejection of the first now counts as handled.
    return read.then(
      (/** @type {unknown} */ source) => {
        onRead(path.href, --underWay === 0);
        return source;
      },
      (/** @type {unknown} */ error) => {
        underWay--;
        throw error;
      },
    );
  };
  /** @type {(path: unknown, options: unknown) => unknown} */
  /** @type {any} */ (fs).readFileSync = (/** @type {unknown} */ path, /** @type {unknown} */ options) => {
    if (options === undefined && isSource(path)) onRead(path.href, true);
    return readFileSync(path, options);
  };
}

/**
 * What follows a read is the compiling of that module, until the next read or the end of the turn.
 * @param {Trace} trace
 * @param {Profiler} profiler
 */
function traceEsModules(trace, profiler) {
  let isInTurn = false;
  let required = 0;
  let mayWait = false;
  const endTurn = () => {
    isInTurn = false;
    trace.event("turn", mayWait);
  };
  // A tick that a microtask asks for comes after all microtasks.
  const [settled, askForTick] = [Promise.resolve(), () => nextTick(endTurn)];
  watchReads((url, isLast) => {
    if (!trace.isOn) return;
    if (!trace.depth || !url.includes("/node_modules/") || ++required >= MANY_REQUIRED) profiler.start();
    // A graph is not evaluated while one of its files is being read.
    mayWait = !isLast;
    trace.event(`compile ${field(url)}`, mayWait);
    if (!isInTurn) settled.then(askForTick);
    isInTurn = true;
  });
}

/**
 * @param {Trace} trace
 * @param {unknown} error
 */
function tellOf(trace, error) {
  let stack = "";
  for (let depth = 0; error !== undefined && depth < 10; depth++) {
    // A message may hold a secret, which only coldstart can mask.
    const kind = error instanceof Error ? error.name : typeof error;
    trace.write(trace.line(`failed ${field(alone ? kind : String(error).slice(0, LONGEST_MESSAGE))}`));
    stack = (error instanceof Error && error.stack) || stack;
    error = error instanceof Error ? error.cause : undefined;
  }
  const frames = stack.split("\n").filter((line) => line.startsWith("    at "));
  trace.write(trace.line(`stack ${field(frames.join("\n"))}`));
}

/**
 * coldstart sends its request once the file is no longer empty.
 * @param {string} file
 * @param {Profiler} profiler
 */
function watchRequest(file, profiler) {
  if (!("COLDSTART_NO_SAMPLING" in process.env)) profiler.start();
  if (statSync(file).size === 0) writeFileSync(file, "\n", { flag: "r+" });
}

/** @param {string} events */
function traceMainThread(events) {
  const trace = new Trace(events, "main");
  const profiler = new Profiler(trace);
  const cache = process.env.NODE_COMPILE_CACHE && "flushCompileCache" in Module;
  const start = now() - BigInt(Math.round(process.uptime() * 1e9));
  const fillsCache = cache && "COLDSTART_FILL_CACHE" in process.env;
  const facts = {
    runtime: "node",
    version: process.versions.node,
    parent: process.ppid,
    folder: process.cwd(),
    compileCache: Boolean(cache),
    "why.light": !("COLDSTART_WHY" in process.env),
    ...(fillsCache && { owes: "cache" }),
    ...alone?.births(),
  };
  trace.held = trace.line(`process ${start}`);
  for (const [key, value] of Object.entries(facts)) trace.held += trace.line(`fact ${key} ${field(value)}`);
  trace.write(trace.counters());

  /** @param {() => void} work */
  const harmless = (work) => {
    try {
      work();
    } catch {
      // The program goes on as it would without the probe.
    }
  };
  const finish = () => {
    harmless(() => profiler.stop());
    // A server that is stopped by a signal writes no cache.
    if (fillsCache) harmless(() => /** @type {any} */ (Module).flushCompileCache());
    trace.write((alone?.count(trace) ?? "") + trace.line("done"));
    trace.isOn = false;
    clearInterval(poll);
  };
  const request = process.env.COLDSTART_REQUEST_FILE;
  const poll = setInterval(() => {
    if (request && existsSync(request)) harmless(() => watchRequest(request, profiler));
    if (FINISH ? existsSync(FINISH) : alone?.look(trace)) finish();
  }, alone?.POLL_MS ?? FINISH_POLL_MS).unref();
  process.on("uncaughtExceptionMonitor", (error) => {
    if (!process.listenerCount("uncaughtException")) harmless(() => tellOf(trace, error));
  });
  process.on("exit", () => {
    trace.write(trace.counters() + trace.line("exit"));
    finish();
  });

  traceCommonJs(trace);
  traceEsModules(trace, profiler);
  // Hooks may read the modules on another thread.
  const hasHooks = /--(?:import|loader|experimental-loader)\b/.test(`${process.execArgv} ${process.env.NODE_OPTIONS}`);
  if (hasHooks || "COLDSTART_WHY" in process.env) profiler.start();
}

/** @param {string} events */
function traceHooksThread(events) {
  const trace = new Trace(events, "1");
  watchReads((url) => trace.write(trace.line(`compile ${field(url)}`)));
}

function attach() {
  const events = process.env.COLDSTART_EVENTS;
  const once = Symbol.for("coldstart.probe");
  if (!events || parseInt(process.versions.node) < 20 || once in process || LAUNCHER.test(process.argv[1] ?? ""))
    return;
  Object.defineProperty(process, once, { value: true });
  // A worker's `process` cannot abort, which tells it apart without loading `worker_threads`.
  if (!("disabled" in process.abort)) traceMainThread(events);
  else if (!require("worker_threads").parentPort) traceHooksThread(events);
}

try {
  attach();
} catch {
  // The program goes on as it would without the probe.
}
