// Notes each callback of the event loop, and where the program asked for it. An `await` goes on inside such a callback.
"use strict";

const { Stacks } = require("./stacks.cjs");
const { READING_EVERY_NS, before, field, harmless, now } = require("./trace.cjs");

/** A start that asks for more has none of them named. Each may become two lines, of which a log takes fewer. */
const MOST_ASKS = "COLDSTART_FINISH_REQUEST" in process.env ? 200_000 : 5000;
/** Callbacks of one ask that follow each other are noted as one, where each did so little. */
const BRIEF_NS = 1_000_000n;
/** After one that computes for so long, the next may well. */
const LONG_NS = 50_000_000n;
/** These run at the end of the callback that made them. */
const TICKS = new Set(["TickObject", "Microtask"]);
const STREAMS = new Set(["TCPWRAP", "PIPEWRAP", "TTYWRAP"]);
const SERVERS = new Set(["TCPSERVERWRAP", "PIPESERVERWRAP"]);
/** What others ask of the program. */
const INCOMING = "incoming";
/** The reads of Node's loader of ES modules. */
const MODULES = "modules";
/** Node's tick for each line that is printed, and the probe's own. They lead to no wait. */
const IDLE_TICKS = new Set(["afterWriteTick", "endTurn"]);

const NativePromise = Promise;

/**
 * A timer, a request, a write that awaits its answer, or anything else that Node will call back for.
 * @typedef {object} Ask
 * @property {string} type
 * @property {bigint} at
 * @property {Callback} during
 * @property {Ask} [within] The one whose callback or tick was running.
 * @property {Error} [error] It has the stack.
 * @property {any} [timer]
 * @property {number} [delay]
 * @property {boolean} [isAnswered]
 * @property {boolean} [isDeferred] A write that Node makes again, once its socket is connected.
 * @property {number} [number] Once it is written.
 */

/**
 * With the ticks and the promises' reactions that follow it.
 * @typedef {object} Callback
 * @property {number} number
 * @property {bigint} at
 * @property {number} idleMs How long the event loop had waited for it.
 * @property {Ask} [ask]
 * @property {string} [sign] What it did that may have ended the start.
 * @property {Ask} [fetch] Its latest call of that.
 * @property {boolean} [hasAsked]
 */

class Callbacks {
  /**
   * @param {InstanceType<typeof import("./trace.cjs").Trace>} trace
   * @param {() => void} onWork Called when the program first leaves something for later, and after a long callback.
   * @param {() => void} onLongTimer Called before such a timer begins to run.
   */
  constructor(trace, onWork, onLongTimer) {
    this.trace = trace;
    this.onWork = onWork;
    this.onLongTimer = onLongTimer;
    this.isOn = true;
    this.isAsync = false;
    this.isPaused = false;
    this.hasListened = false;
    this.timing = require("perf_hooks").performance.nodeTiming;
    this.idleMs = this.timing.idleTime;
    /** @type {Callback} */
    this.current = { number: 0, at: now(), idleMs: 0 };
    this.all = [this.current];
    /** @type {(Ask | undefined)[]} The innermost last. */
    this.running = [];
    /** @type {Map<number, Ask>} By Node's id. */
    this.asks = new Map();
    this.stacks = new Stacks(trace);
    /** @type {Ask | undefined} While the loader reads. */
    this.loading = undefined;
    /** @type {WeakMap<object, number>} */
    this.ports = new WeakMap();
    /** @type {Set<string>} */
    this.watched = new Set();
    this.hook = undefined;
  }

  start() {
    const { createHook, AsyncResource } = require("async_hooks");
    // A hook that throws ends the program.
    this.hook = createHook({
      init: (id, type, trigger, resource) => {
        // A promise's reaction, and a callback that a library has bound, are part of the callback that they run in.
        if (type === "PROMISE" || (resource instanceof AsyncResource && !TICKS.has(type))) return;
        harmless(() => this.#made(id, type, trigger, resource));
      },
      before: (id) => harmless(() => this.#called(id)),
      after: () => void this.running.pop(),
    });
    this.#enable();

    // By the time that `fetch` sends a body, its caller is on no stack.
    const noteFetch = () => (this.#callback().fetch = this.#ask("Microtask", "fetch"));
    if ("fetch" in globalThis) this.#before(globalThis, "fetch", noteFetch);

    // A cluster's worker asks its primary for a port.
    const channel = Object.getOwnPropertySymbols(process).find((it) => it.description === "kChannelHandle");
    const pipe = channel && /** @type {any} */ (process)[channel];
    if (pipe) this.#before(process, "send", () => this.#renew(pipe.getAsyncId(), "PROCESSWRAP"));
  }

  /** Hooks on promises would slow each `await`, and show in each promise that is printed. Those of others must stay. */
  #enable() {
    const { promiseHooks } = /** @type {any} */ (require("v8"));
    const { createHook } = promiseHooks;
    if (!Object.getOwnPropertySymbols(NativePromise.resolve()).length) promiseHooks.createHook = () => undefined;
    try {
      this.hook?.enable();
    } finally {
      promiseHooks.createHook = createHook;
    }
  }

  /** From now on a promise is the program's, and no longer that of Node's own start. */
  noteModule() {
    if (this.isAsync || this.watched.has("promises")) return;
    this.watched.add("promises");
    const stop = require("v8").promiseHooks.onInit(() => {
      stop();
      harmless(() => this.#goesAsync());
    });
  }

  /** @param {boolean} isReading Whether the loader of ES modules has a read under way. */
  noteLoader(isReading) {
    if (!this.isOn || isReading === Boolean(this.loading)) return;
    // The loader makes thousands of requests. While the program has none among them, they are not worth a hook.
    if (this.isPaused) this.#enable();
    this.isPaused = isReading && !this.isAsync;
    if (this.isPaused) {
      this.hook?.disable();
      this.running = [];
    }
    const within = this.current.ask;
    if (!isReading) this.loading = undefined;
    else this.loading = within?.type === MODULES ? within : this.#ask(MODULES);
  }

  #goesAsync() {
    if (this.isAsync || !this.isOn) return;
    this.isAsync = true;
    this.trace.write(this.trace.line("fact owes callbacks"));
    this.onWork();
  }

  /**
   * @param {number} id
   * @param {string} type
   * @param {number} trigger
   * @param {any} resource
   */
  #made(id, type, trigger, resource) {
    if (this.asks.size >= MOST_ASKS) return this.#overflow();
    if (this.loading && (type === "FSREQPROMISE" || type.startsWith("FILEHANDLE")))
      return void this.asks.set(id, this.loading);
    const isAccepted = STREAMS.has(type) && SERVERS.has(this.asks.get(trigger)?.type ?? "");
    if (isAccepted || type === "HTTPINCOMINGMESSAGE") return void this.asks.set(id, this.#ask(INCOMING));

    const detail = type === "Timeout" ? resource._idleTimeout : type === "TickObject" ? resource.callback.name : "";
    const leadsNowhere = IDLE_TICKS.has(detail) || type === "TTYWRAP" || type === "SIGNALWRAP";
    if (type === "Timeout" && this.#isLong(detail)) {
      this.onLongTimer();
      this.#readCounters();
    }
    const ask = this.#ask(type, leadsNowhere ? undefined : `${type} ${detail}`);
    this.asks.set(id, ask);
    if (type === "Timeout") [ask.timer, ask.delay] = [resource, detail];
    if (SERVERS.has(type)) [ask.during.sign, this.hasListened] = ["listens", true];
    if (type === "MESSAGEPORT") this.#watchMessages(resource, id);
    if (STREAMS.has(type)) this.#watchWrites();
    if (!leadsNowhere && type !== "PIPEWRAP") this.#goesAsync();
  }

  /**
   * @param {string} type
   * @param {string} [sort] None for one that needs no stack.
   * @returns {Ask}
   */
  #ask(type, sort) {
    const during = this.#callback();
    const [at, within] = [now(), this.running.findLast(Boolean) ?? during.fetch ?? during.ask];
    during.hasAsked = true;
    return { type, at, during, within, error: sort ? this.stacks.take(sort, at) : undefined };
  }

  /** @param {number} [delay] A timer's. */
  #isLong(delay = 0) {
    return delay * 1e6 >= LONG_NS && !this.hasListened;
  }

  /** At both ends of a timer, they tell how much of its delay the thread had work for. */
  #readCounters() {
    if (now() <= this.trace.nextReading) return;
    const line = this.trace.counters();
    this.trace.held += line;
  }

  /** The one that is running. V8 calls some past Node's hooks, as when it has compiled WebAssembly. */
  #callback() {
    if (this.timing.idleTime !== this.idleMs) this.#begin(undefined);
    return this.current;
  }

  /** @param {number} id */
  #called(id) {
    const [ask, isInner] = [this.asks.get(id), this.running.some(Boolean)];
    this.running.push(ask);
    if (ask && !isInner && !TICKS.has(ask.type)) this.#begin(ask);
  }

  /** @param {Ask | undefined} ask */
  #begin(ask) {
    const [at, last, idleMs] = [now(), this.current, this.timing.idleTime - this.idleMs];
    this.idleMs = this.timing.idleTime;
    if (ask) ask.isAnswered = true;
    if (this.#isLong(ask?.delay)) this.#readCounters();
    else if (at - this.trace.collectedUntil > READING_EVERY_NS) this.trace.noteCollections();
    const busy = at - last.at - BigInt(Math.round(idleMs * 1e6));
    // A server that listens may be past its start.
    if (ask && last.number && busy > LONG_NS && !this.hasListened) this.onWork();
    if (last.number && last.ask === ask && busy < BRIEF_NS && !last.hasAsked && !last.sign) {
      last.at = at;
      last.idleMs += idleMs;
    } else if (this.all.push((this.current = { number: last.number + 1, at, idleMs, ask })) > MOST_ASKS && this.isOn)
      this.#overflow();
  }

  /**
   * What comes from a socket or a port is the answer to what was last sent, and not to its opening.
   * @param {number | undefined} id
   * @param {string} type
   */
  #renew(id, type, isDeferred = false) {
    const earlier = id === undefined ? undefined : this.asks.get(id);
    const isHeartbeat = earlier && !earlier.isAnswered && this.current.ask?.timer?._repeat;
    if (id === undefined || earlier?.type === INCOMING || isHeartbeat) return;
    const ask = this.#ask(type, `${type} again`);
    if (earlier?.isDeferred) Object.assign(ask, { error: earlier.error, within: earlier.within });
    this.asks.set(id, Object.assign(ask, { isDeferred }));
  }

  #watchWrites() {
    if (this.watched.has("writes")) return;
    this.watched.add("writes");
    this.#before(require("net").Socket.prototype, "_writeGeneric", (socket) => {
      if (socket._isStdio) this.#callback().sign ??= "prints";
      else this.#renew(socket._handle?.getAsyncId(), "socket", socket.connecting);
    });
  }

  /**
   * @param {object} port
   * @param {number} id
   */
  #watchMessages(port, id) {
    this.ports.set(port, id);
    if (this.watched.has("messages")) return;
    this.watched.add("messages");
    this.#before(Object.getPrototypeOf(port), "postMessage", (it) => this.#renew(this.ports.get(it), "MESSAGEPORT"));
  }

  /**
   * @param {any} owner
   * @param {string} name
   * @param {(receiver: any) => void} note
   */
  #before(owner, name, note) {
    before(owner, name, () => this.isOn, note);
  }

  #overflow() {
    if (this.hasListened) this.finish();
    else this.#stop();
  }

  #stop() {
    this.isOn = false;
    this.hook?.disable();
  }

  finish() {
    const { trace, stacks, isOn } = this;
    this.#stop();
    if (!isOn || !this.isAsync) return;
    // This one has the time that the event loop has waited since the last.
    this.current.hasAsked = true;
    this.#begin(undefined);
    const live = new Set(liveIds().map((id) => this.asks.get(id)));
    /** @param {Ask} ask */
    const isPending = (ask) => (ask.timer ? !ask.timer._destroyed : !ask.isAnswered && live.has(ask));
    let count = 0;
    /** @param {Ask | undefined} ask */
    const numberOf = (ask) => {
      const unwritten = [];
      for (let it = ask; it && it.number === undefined; it = it.within) unwritten.push(it);
      for (const it of unwritten.reverse()) {
        const { timer } = it;
        const type = field(timer ? `${timer._repeat ? "Interval" : it.type}:${it.delay}` : it.type);
        const state = [isPending(it) && "pending", timer && !timer.hasRef() && "unref"].filter(Boolean).join() || "-";
        it.number = count++;
        trace.hold(
          `ask ${type} ${state} ${it.during.number} ${it.within?.number ?? "-"} ${stacks.of(it.error)}`,
          it.at,
        );
      }
      return ask?.number ?? "-";
    };
    for (const { at, idleMs, ask, sign = "-" } of this.all)
      trace.hold(`callback ${Math.round(idleMs * 1e6)} ${numberOf(ask)} ${sign}`, at);
    // These go on in the background, or are what a start that hangs waits for.
    const pending = [...this.asks.values()].filter(isPending);
    new Map(pending.map((it) => [it.error ?? it, it])).forEach(numberOf);
  }
}

/** Of the requests and the handles that keep the program alive. */
function liveIds() {
  const own = /** @type {any} */ (process);
  const all = [...(own._getActiveRequests?.() ?? []), ...(own._getActiveHandles?.() ?? [])];
  return all.map((it) => (it._handle ?? it).getAsyncId?.());
}

module.exports = { Callbacks };
