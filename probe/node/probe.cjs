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
/** One of these that starts a command with its own output is not the program. */
const LAUNCHER = /[\\/](?:npm|npx|yarn|pnpm|corepack|tsx|nodemon|cross-env)(?:-cli)?(?:\.[cm]?js)?$/;
/** What `readFileSync` passes to `openSync`. */
const READ_FILE_MODE = 0o666;
const PERMISSION = /--(?:experimental-)?permission\b/;
const OWN_FLAG = /--require=(?:"[^"]*|\S*)[\\/]node[\\/]probe\.cjs"? ?/g;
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

/** @type {typeof import("./alone.cjs") | undefined} */
let alone;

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
    /** V8 began its profile between these two instants. */
    this.starting = { from: 0n, to: 0n };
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
      const from = now();
      session.post("Profiler.start");
      this.starting = { from, to: now() };
      this.session = session;
      this.trace.held += this.trace.line("fact owes profile", began);
    } catch {
      // This Node was built without its inspector.
    }
    this.trace.write(this.trace.line(`profiler ${now()}`, began));
  }

  stop() {
    const { session, trace, starting } = this;
    this.session = undefined;
    session?.post("Profiler.stop", (error, result) => {
      if (error) return;
      // V8 has a clock of its own, which on a Mac leaves out the sleep that Node's counts.
      const [from, to] = [Number(starting.from / 1000n), Number(starting.to / 1000n)];
      const { profile } = result;
      if (profile.startTime < from || profile.startTime > to) profile.startTime = from;
      trace.write(linesOf(profile, trace));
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
 * Node's loader of ES modules reads each by its URL, through `promises.readFile` or `readFileSync`. A loader that is in
 * Node's snapshot has bound the latter already, but that looks up `openSync` each time. `module.register` would double
 * a start on Node 20, and `registerHooks` changes how CommonJS is resolved.
 * @param {(url: string, isLast: boolean) => void} onRead
 */
function watchReads(onRead) {
  /**
   * @param {unknown} path
   * @returns {path is URL}
   */
  const isSource = (path) => typeof path === "object" && path instanceof URL && SOURCE.test(path.pathname);
  const { promises } = /** @type {any} */ (fs);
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
  /** @type {typeof openSync} */
  /** @type {any} */ (fs).openSync = (/** @type {any} */ path, /** @type {any} */ flags, /** @type {any} */ mode) => {
    if (flags === "r" && mode === READ_FILE_MODE && isSource(path)) onRead(path.href, true);
    return openSync(path, flags, mode);
  };
}

/**
 * A program's own hook may have a module from anywhere, as Yarn's has it from an archive.
 * @param {(url: string) => void} onLoad
 */
function watchHooks(onLoad) {
  const { registerHooks } = /** @type {any} */ (Module);
  if (!registerHooks) return;
  /** @type {any} */ (Module).registerHooks = (/** @type {any} */ hooks) => {
    if (typeof hooks?.load !== "function") return registerHooks(hooks);
    /** @type {(url: string, ...rest: unknown[]) => unknown} */
    const load = (url, ...rest) => {
      const loaded = hooks.load(url, ...rest);
      if (loaded?.format?.startsWith("module")) onLoad(url);
      return loaded;
    };
    return registerHooks({ resolve: hooks.resolve, load });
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
  let latest = "";
  /** @type {(url: string, isLast: boolean) => void} */
  const compile = (url, isLast) => {
    if (!trace.isOn) return;
    latest = url;
    if (!trace.depth || !url.includes("/node_modules/") || ++required >= MANY_REQUIRED) profiler.start();
    // A graph is not evaluated while one of its files is being read.
    mayWait = !isLast;
    trace.event(`compile ${field(url)}`, mayWait);
    if (!isInTurn) settled.then(askForTick);
    isInTurn = true;
  };
  watchReads(compile);
  watchHooks((url) => url !== latest && url.startsWith("file:") && compile(url, true));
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

/** @param {() => void} then */
function whenHandingOver(then) {
  require("diagnostics_channel").subscribe("child_process", (message) => {
    const child = /** @type {{ process: import("child_process").ChildProcess }} */ (message).process;
    nextTick(() => child.pid && !child.stdout && then());
  });
}

/** Under its permission model Node 20 dies of a `--require` that it may not read, so such a child gets none. */
function spareConfinedChildren() {
  /** @type {(owner: { spawn: (...given: any[]) => unknown }) => void} */
  const guard = (owner) => {
    const { spawn } = owner;
    owner.spawn = function (...given) {
      const { args, envPairs } = given[0];
      const at = envPairs?.findIndex((/** @type {string} */ pair) => pair.startsWith("NODE_OPTIONS=")) ?? -1;
      if (at >= 0 && PERMISSION.test(`${args.join(" ")} ${envPairs[at]}`))
        envPairs[at] = envPairs[at].replace(OWN_FLAG, "");
      return spawn.apply(this, given);
    };
  };
  // To load `child_process` for this would cost each start milliseconds.
  const flags = /** @type {any} */ (process);
  const { noDeprecation } = flags;
  if (!noDeprecation) flags.noDeprecation = true;
  try {
    guard(flags.binding("spawn_sync"));
    guard(flags.binding("process_wrap").Process.prototype);
  } finally {
    if (!noDeprecation) delete flags.noDeprecation;
  }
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
    hasMain: !("_eval" in process) && (process.argv[1] ?? "-") !== "-",
    "why.light": !("COLDSTART_WHY" in process.env),
    ...(fillsCache && { owes: "cache" }),
    ...alone?.births(),
  };
  trace.held = trace.line(`process ${start}`);
  const at = now();
  trace.held += trace.line(`clock ${Date.now()}000000 ${now()}`, at);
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
  // coldstart goes on watching for a failure, and may not see this process's exit status.
  let isOnProbation = false;
  const poll = setInterval(() => {
    if (request && existsSync(request)) harmless(() => watchRequest(request, profiler));
    if (!(FINISH ? existsSync(FINISH) : alone?.look(trace))) return;
    isOnProbation = !alone;
    finish();
  }, alone?.POLL_MS ?? FINISH_POLL_MS).unref();
  process.on("uncaughtExceptionMonitor", (error) => {
    if (process.listenerCount("uncaughtException")) return;
    trace.isOn ||= isOnProbation;
    harmless(() => tellOf(trace, error));
  });
  process.on("exit", (status) => {
    trace.isOn ||= isOnProbation && status !== 0;
    trace.write(trace.counters() + trace.line(`exit ${status}`));
    finish();
  });

  if (LAUNCHER.test(process.argv[1] ?? "")) {
    whenHandingOver(() => {
      trace.write(trace.line("fact launcher true"));
      finish();
    });
  }

  harmless(spareConfinedChildren);
  traceCommonJs(trace);
  traceEsModules(trace, profiler);
  // Hooks may read the modules on another thread.
  const hasHooks = /--(?:import|loader|experimental-loader)\b/.test(`${process.execArgv} ${process.env.NODE_OPTIONS}`);
  if (hasHooks || "COLDSTART_WHY" in process.env) profiler.start();
}

/**
 * Wherever a hook has a module from, its text goes to the main thread in a message.
 * @param {string} events
 */
function traceHooksThread(events) {
  const trace = new Trace(events, "1");
  const port = require("worker_threads").MessagePort.prototype;
  const { postMessage } = port;
  port.postMessage = function (...given) {
    const { responseURL: url, source } = given[0]?.body ?? {};
    if (source != null && url?.startsWith?.("file:")) trace.write(trace.line(`compile ${field(url)}`));
    return postMessage.apply(this, given);
  };
}

function attach() {
  const events = process.env.COLDSTART_EVENTS;
  const once = Symbol.for("coldstart.probe");
  if (!events || parseInt(process.versions.node) < 20 || once in process) return;
  if (!FINISH) alone = require("./alone.cjs");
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
