// What the probe does for itself where no coldstart watches the process, as in a container.
"use strict";

// Bound now, since fake timers and file systems replace them.
const { readFileSync, writeSync } = require("fs");
const now = process.hrtime.bigint;

/** A pipe takes so many bytes in one piece. */
const ATOMIC_WRITE = 4096;
const QUIET_NS = 1_000_000_000n;
const LONGEST_START_NS = 120_000_000_000n;
/** Linux counts a process's start in these, whatever its own tick is. */
const TICK_SECONDS = 0.01;

/**
 * @typedef {object} Trace
 * @property {number} count
 * @property {bigint} nextReading
 * @property {() => string} counters
 * @property {(event: string) => string} line
 * @property {(lines: string) => void} write
 */

const deadline = now() + LONGEST_START_NS;
let hasListened = false;

exports.STDERR = "/dev/stderr";
exports.POLL_MS = 5;

/**
 * Through the descriptor, since a log's pipe or socket cannot always be opened again.
 * @param {string} lines
 */
exports.writeToLog = (lines) => {
  let rest = Buffer.from(lines);
  while (rest.length) {
    try {
      const length = rest.lastIndexOf("\n", ATOMIC_WRITE - 1) + 1 || ATOMIC_WRITE;
      rest = rest.subarray(writeSync(2, rest.subarray(0, length)));
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
};

/** A script that replaced itself with Node was the same process. Only Linux tells. */
exports.births = () => {
  /** @type {Record<string, bigint>} */
  const facts = {};
  try {
    for (const [key, pid] of Object.entries({ bornAt: "self", parentBornAt: process.ppid })) {
      const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
      const ticks = Number(stat.slice(stat.lastIndexOf(")") + 2).split(" ")[19]);
      const age = parseFloat(readFileSync("/proc/uptime", "latin1")) - ticks * TICK_SECONDS;
      facts[key] = now() - BigInt(Math.round(age * 1e9));
    }
  } catch {
    // The first process of a container has no parent.
  }
  return facts;
};

/**
 * So that a reader notices a log that has dropped lines.
 * @param {Trace} trace
 */
exports.count = (trace) => trace.line(`count ${trace.count}`);

/**
 * Says when the process first listens. Returns whether its start is over.
 * @param {Trace} trace
 */
exports.look = (trace) => {
  if (!hasListened && process.getActiveResourcesInfo().includes("TCPServerWrap")) {
    hasListened = true;
    trace.write(trace.counters() + exports.count(trace) + trace.line("listen"));
  }
  // The counters are read as modules load, so their time tells when the last one did.
  return now() > deadline || (hasListened && now() > trace.nextReading + QUIET_NS);
};
