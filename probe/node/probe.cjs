// Writes a trace of the modules that a Node loads. src/runtime/modules/trace_file.rs has its format.
"use strict";

const fs = require("fs");
const Module = require("module");

/** Counters cost more than a small module does, so they are read no more often than this. */
const READING_EVERY_NS = 10_000_000n;
const PROFILE_INTERVAL_MICROS = 2000;
const FINISH_POLL_MS = 40;
/** Fewer ES modules of packages, inside a `require`, are not worth the profiler's start. Express has one. */
const MANY_REQUIRED = 20;
/** In place of the file of a module that threw. */
const THREW = "!";
/** These only start the program. */
const LAUNCHER = /[\\/](?:npm|npx|yarn|pnpm|corepack|tsx|nodemon|cross-env)(?:-cli)?(?:\.[cm]?js)?$/;
const SOURCE = /\.(?:[cm]?[jt]sx?|json)$/;

// Bound now, since fake timers and file systems replace them.
const { openSync, readSync, writeSync, writeFileSync, existsSync, statSync } = fs;
const { nextTick } = process;
const now = process.hrtime.bigint;
const cpuUsage = process.cpuUsage.bind(process);

/** @param {unknown} text */
const field = (text) => String(text).replace(/[\t\n]/g, " ");

class Trace {
  /** @param {string} folder */
  constructor(folder) {
    this.folder = folder;
    this.path = `${folder}/node-${process.pid}`;
    this.file = openSync(this.path, "a", 0o600);
    this.isOn = true;
    this.nextReading = 0n;
    /** Lines that go out with the next write. */
    this.held = "";
    /** How many CommonJS modules are running. */
    this.depth = 0;
    this.buffer = Buffer.alloc(100);
    this.schedstat = existsSync("/proc/thread-self/schedstat") ? openSync("/proc/thread-self/schedstat", "r") : -1;
  }

  /** @param {string} lines */
  write(lines) {
    try {
      if (this.isOn) writeSync(this.file, this.held + lines);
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
    return `usage\t${at}\t${cpu}\t${queued}\t${(user + system) * 1000}\n`;
  }

  /**
   * @param {string} verb
   * @param {string} rest
   * @param {boolean} mayWait Whether none of the program's code runs next, which could hang.
   */
  event(verb, rest, mayWait = false) {
    const at = now();
    const line = `${verb}\t${at}\t0\t${rest}\n`;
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
      this.trace.write(`fact\tintervalNs\t${PROFILE_INTERVAL_MICROS * 1000}\nfact\towes\tprofile\n`);
    } catch {
      // This Node was built without its inspector.
    }
    this.trace.write(`profiler\t${began}\t${now()}\n`);
  }

  stop() {
    const { session, trace } = this;
    this.session = undefined;
    session?.post("Profiler.stop", (error, result) => {
      if (!error) writeFileSync(`${trace.path}.profile`, JSON.stringify(result.profile));
    });
    session?.disconnect();
  }
}

/** @param {Trace} trace */
function traceCommonJs(trace) {
  const prototype = /** @type {{ load: (...given: unknown[]) => void }} */ (/** @type {unknown} */ (Module.prototype));
  const { load } = prototype;
  prototype.load = function (...given) {
    const name = field(given[0]);
    let outcome = THREW;
    trace.event("begin", `${name}\t`);
    trace.depth++;
    try {
      load.apply(this, given);
      outcome = name;
    } finally {
      trace.depth--;
      trace.event("end", outcome);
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
    // This runs before what the loader does with the source, and holds that up by no turn.
    read.then(
      () => onRead(path.href, --underWay === 0),
      () => underWay--,
    );
    return read;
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
    trace.event("turn", "", mayWait);
  };
  // A tick that a microtask asks for comes after all microtasks.
  const [settled, askForTick] = [Promise.resolve(), () => nextTick(endTurn)];
  watchReads((url, isLast) => {
    if (!trace.isOn) return;
    if (!trace.depth || !url.includes("/node_modules/") || ++required >= MANY_REQUIRED) profiler.start();
    // A graph is not evaluated while one of its files is being read.
    mayWait = !isLast;
    trace.event("read", url, mayWait);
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
    trace.write(`exception\t${field(error)}\n`);
    stack = (error instanceof Error && error.stack) || stack;
    error = error instanceof Error ? error.cause : undefined;
  }
  trace.write(`printed\t${stack.split("\n").map(field).join("\t")}\n`);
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

/** @param {string} folder */
function traceMainThread(folder) {
  const trace = new Trace(folder);
  const profiler = new Profiler(trace);
  const cache = process.env.NODE_COMPILE_CACHE && "flushCompileCache" in Module;
  const start = now() - BigInt(Math.round(process.uptime() * 1e9));
  const facts = { version: process.versions.node, folder: process.cwd(), compileCache: Boolean(cache) };
  trace.write(`process\t${now()}\t${process.pid}\t${start}\n${trace.counters()}`);
  for (const [key, value] of Object.entries(facts)) trace.write(`fact\t${key}\t${field(value)}\n`);
  const fillsCache = cache && "COLDSTART_FILL_CACHE" in process.env;
  if (fillsCache) trace.write("fact\towes\tcache\n");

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
    trace.write(`finished\t${now()}\n`);
    trace.isOn = false;
    clearInterval(poll);
  };
  const request = process.env.COLDSTART_REQUEST_FILE;
  const poll = setInterval(() => {
    if (request && existsSync(request)) harmless(() => watchRequest(request, profiler));
    if (existsSync(`${folder}/finish`)) finish();
  }, FINISH_POLL_MS).unref();
  process.on("uncaughtExceptionMonitor", (error) => {
    if (!process.listenerCount("uncaughtException")) harmless(() => tellOf(trace, error));
  });
  process.on("exit", () => {
    trace.write(`${trace.counters()}done\t${now()}\n`);
    finish();
  });

  traceCommonJs(trace);
  traceEsModules(trace, profiler);
  // Hooks may read the modules on another thread.
  const hasHooks = /--(?:import|loader|experimental-loader)\b/.test(`${process.execArgv} ${process.env.NODE_OPTIONS}`);
  if (hasHooks || "COLDSTART_WHY" in process.env) profiler.start();
}

/** @param {string} folder */
function traceHooksThread(folder) {
  const trace = new Trace(folder);
  watchReads((url) => trace.write(`read\t${now()}\t1\t${field(url)}\n`));
}

function attach() {
  const folder = process.env.COLDSTART_TRACES;
  const once = Symbol.for("coldstart.probe");
  if (!folder || parseInt(process.versions.node) < 20 || once in process || LAUNCHER.test(process.argv[1] ?? ""))
    return;
  Object.defineProperty(process, once, { value: true });
  // A worker's `process` cannot abort, which tells it apart without loading `worker_threads`.
  if (!("disabled" in process.abort)) traceMainThread(folder);
  else if (!require("worker_threads").parentPort) traceHooksThread(folder);
}

try {
  attach();
} catch {
  // The program goes on as it would without the probe.
}
