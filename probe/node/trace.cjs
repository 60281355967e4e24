// Writes the event lines of one thread. src/read/events/modules/lines.rs has their format.
"use strict";

// Bound now, since fake timers and file systems replace them.
const { openSync, readSync, writeSync, existsSync } = require("fs");
const now = process.hrtime.bigint;
const cpuUsage = process.cpuUsage.bind(process);

/** Counters cost more than a small module does, so they are read no more often than this. */
const READING_EVERY_NS = 10_000_000n;

/** @param {unknown} text */
const field = (text) => String(text).replace(/[\\\n\r ]/g, escaped);
/** @param {string} letter */
const escaped = (letter) => `\\${"\\nrs"["\\\n\r ".indexOf(letter)]}`;

/** @param {() => void} work */
function harmless(work) {
  try {
    work();
  } catch {
    // The program goes on as it would without the probe.
  }
}

/**
 * Notes each call of a method, which looks and works as it did.
 * @param {any} owner
 * @param {string} name
 * @param {() => boolean} isOn
 * @param {(receiver: any, given: any[]) => void} note
 */
function before(owner, name, isOn, note) {
  /** @type {(target: any, receiver: unknown, given: unknown[]) => unknown} */
  const apply = (target, receiver, given) => {
    if (isOn()) harmless(() => note(receiver, given));
    return Reflect.apply(target, receiver, given);
  };
  owner[name] = new Proxy(owner[name], { apply });
}

class Trace {
  /**
   * @param {string | ((lines: string) => void)} to A file, or what writes to a log.
   * @param {string} thread
   */
  constructor(to, thread) {
    this.writer = `${process.pid} probe:${thread}`;
    this.to = typeof to === "string" ? openSync(to, "a") : to;
    this.isOn = true;
    this.nextReading = 0n;
    this.count = 0;
    /** Its wait for a processor, at the last reading. */
    this.queuedNs = 0;
    /** Lines that go out with the next write. */
    this.held = "";
    /** How many CommonJS modules are running. */
    this.depth = 0;
    this.buffer = Buffer.alloc(100);
    this.schedstat = existsSync("/proc/thread-self/schedstat") ? openSync("/proc/thread-self/schedstat", "r") : -1;
    /** @type {Map<string, number>} */
    this.frames = new Map();
    /** @type {import("v8").GCProfiler | undefined} */
    this.collector = undefined;
    this.collectedUntil = 0n;
  }

  /**
   * @param {string} event
   * @param {bigint} at
   */
  line(event, at = now()) {
    this.count++;
    return `@coldstart/1 ${at} ${this.writer} ${event}\n`;
  }

  /**
   * For the next write.
   * @param {string} event
   * @param {bigint} [at]
   */
  hold(event, at) {
    this.held += this.line(event, at);
  }

  /** @param {string} lines */
  write(lines) {
    try {
      if (this.isOn && typeof this.to === "number") writeSync(this.to, this.held + lines);
      else if (this.isOn && typeof this.to === "function") this.to(this.held + lines);
    } catch {
      this.isOn = false;
    }
    this.held = "";
  }

  /**
   * Gives its number.
   * @param {string} name
   * @param {string} url
   * @param {string | number} position A line, or a line and a column.
   */
  frame(name, url, position) {
    const text = `${name.replace(/[(#]/g, "") || "<anonymous>"}(${url}:${position})`;
    const frame = this.frames.get(text) ?? this.frames.size;
    if (frame === this.frames.size) this.hold(`frame ${frame} ${field(text)}`);
    this.frames.set(text, frame);
    return frame;
  }

  /**
   * V8 tells how long each collection took, but not when. An observer of `gc` would, but is never called in a program
   * that does not come to its event loop.
   * @param {boolean} goesOn
   */
  noteCollections(goesOn = Boolean(this.collector)) {
    const [collector, since] = [this.collector, this.collectedUntil];
    this.collector = undefined;
    this.collectedUntil = now();
    harmless(() => {
      const costs = collector?.stop().statistics.map(({ cost }) => Math.round(cost * 1000));
      if (costs?.length) this.hold(`collected ${since} ${costs.join(" ")}`, this.collectedUntil);
      if (goesOn) this.collector = collector ?? new (require("v8").GCProfiler)();
      this.collector?.start();
    });
  }

  counters() {
    this.noteCollections();
    // This call also brings the scheduler's figures up to date.
    const { user, system } = cpuUsage();
    const length = this.schedstat < 0 ? 0 : readSync(this.schedstat, this.buffer, 0, this.buffer.length, 0);
    const [cpu, queued] = length ? this.buffer.toString("latin1", 0, length).split(" ") : [-1, -1];
    const at = now();
    this.queuedNs = Number(queued);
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

/** @param {string} url */
const isProbe = (url) => url.replace(/^file:\/\//, "").startsWith(__dirname) || url.endsWith("probe.cjs");

module.exports = { READING_EVERY_NS, Trace, before, cpuUsage, field, harmless, isProbe, now };
