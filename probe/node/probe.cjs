// Writes the modules that a Node loads as event lines. src/read/events/modules/lines.rs has their format.
"use strict";

const fs = require("fs");
const Module = require("module");

const { Callbacks } = require("./callbacks.cjs");
const { hearCalls } = require("./calls.cjs");
const { Profiler } = require("./profiler.cjs");
const { isBundle, watchSource } = require("./sources.cjs");
const { Trace, field, harmless, now } = require("./trace.cjs");

/** @typedef {InstanceType<typeof Callbacks>} Callbacks */
/** @typedef {InstanceType<typeof Profiler>} Profiler */
/** @typedef {InstanceType<typeof Trace>} Trace */

const FINISH_POLL_MS = 40;
/** Fewer ES modules of packages, inside a `require`, are not worth the profiler's start. Express has one. */
const MANY_REQUIRED = 20;
const LONGEST_MESSAGE = 100_000;
const SAMPLES = !("COLDSTART_NO_SAMPLING" in process.env);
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
const { openSync, writeFileSync, existsSync, statSync } = fs;
const { nextTick } = process;

/** @type {typeof import("./alone.cjs") | undefined} */
let alone;

/**
 * @param {string} events
 * @param {string} thread
 */
const traceTo = (events, thread) => new Trace(events === alone?.STDERR ? alone.writeToLog : events, thread);

/**
 * @param {Trace} trace
 * @param {Profiler} profiler
 * @param {Callbacks | undefined} callbacks
 * @param {() => void} onOutermost Called when the last one that was running has ended.
 */
function traceCommonJs(trace, profiler, callbacks, onOutermost) {
  const prototype = /** @type {{ load: (...given: unknown[]) => void }} */ (/** @type {unknown} */ (Module.prototype));
  const { load } = prototype;
  let unwatch = () => {};
  /** @type {(file: string, text: string) => void} */
  const look = (file, text) => {
    harmless(() => profiler.count(text.length));
    harmless(() => {
      if (!SAMPLES || !isBundle(file, text)) return;
      trace.hold(`fact bundle ${field(file)}`);
      profiler.want(true);
    });
    harmless(() => callbacks?.noteModule());
  };
  prototype.load = function (...given) {
    if (!trace.isOn) return load.apply(this, given);
    const file = String(given[0]);
    let outcome = "threw";
    trace.event(`load ${field(file)}`);
    trace.depth++;
    unwatch();
    if (!/\.(?:json|node)$/.test(file)) unwatch = watchSource(file, trace, (text) => look(file, text));
    try {
      load.apply(this, given);
      outcome = "loaded";
    } finally {
      unwatch();
      trace.depth--;
      trace.event(outcome);
    }
    if (!trace.depth) onOutermost();
  };
}

/**
 * Node's loader of ES modules reads each by its URL, through `promises.readFile` or `readFileSync`. A loader that is in
 * Node's snapshot has bound the latter already, but that looks up `openSync` each time. `module.register` would double
 * a start on Node 20, and `registerHooks` changes how CommonJS is resolved.
 * @param {(url: string, isLast: boolean) => void} onRead
 * @param {Callbacks} [callbacks]
 */
function watchReads(onRead, callbacks) {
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
    if (options !== undefined || !isSource(path)) return readFile(path, options);
    underWay++;
    harmless(() => callbacks?.noteLoader(true));
    // The caller gets the new promise, since a rejection of the first now counts as handled.
    return readFile(path, options).then(
      (/** @type {unknown} */ source) => {
        underWay--;
        harmless(() => callbacks?.noteLoader(underWay > 0));
        onRead(path.href, underWay === 0);
        return source;
      },
      (/** @type {unknown} */ error) => {
        underWay--;
        harmless(() => callbacks?.noteLoader(underWay > 0));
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
 * @param {Callbacks} [callbacks]
 */
function traceEsModules(trace, profiler, callbacks) {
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
    if (!trace.depth || !url.includes("/node_modules/") || ++required >= MANY_REQUIRED) profiler.need();
    // A graph is not evaluated while one of its files is being read.
    mayWait = !isLast;
    trace.event(`compile ${field(url)}`, mayWait);
    if (!isInTurn) settled.then(askForTick);
    isInTurn = true;
  };
  watchReads(compile, callbacks);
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
  if (SAMPLES) profiler.need();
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
  const trace = traceTo(events, "main");
  const profiler = new Profiler(trace, SAMPLES);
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

  /** @type {Callbacks | undefined} */
  let callbacks;
  const finish = () => {
    trace.noteCollections(false);
    harmless(() => profiler.finish());
    harmless(() => callbacks?.finish());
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
  harmless(() => hearCalls(trace));
  // What runs outside any module is seen only by the profiler. A program that leaves nothing for later has none of it.
  let hasRunModule = false;
  const profileCallbacks = () => {
    if (trace.isOn && hasRunModule && !trace.depth && callbacks?.isAsync) harmless(() => profiler.want());
  };
  // If it started while the timer runs, the wait would seem shorter by that time.
  const profileNow = () => void (trace.isOn && trace.depth <= 1 && profiler.offer());
  harmless(() => {
    if (SAMPLES) callbacks = new Callbacks(trace, profileCallbacks, profileNow);
    callbacks?.start();
  });
  trace.noteCollections(true);
  traceCommonJs(trace, profiler, callbacks, () => {
    hasRunModule = true;
    profileCallbacks();
  });
  traceEsModules(trace, profiler, callbacks);
  // Hooks may read the modules on another thread.
  const hasHooks = /--(?:import|loader|experimental-loader)\b/.test(`${process.execArgv} ${process.env.NODE_OPTIONS}`);
  if (hasHooks || "COLDSTART_WHY" in process.env) profiler.need();
}

/**
 * Wherever a hook has a module from, its text goes to the main thread in a message.
 * @param {string} events
 */
function traceHooksThread(events) {
  const trace = traceTo(events, "1");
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
