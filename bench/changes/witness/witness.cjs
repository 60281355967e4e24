// Prints the CPU time that each CommonJS module takes itself, in the form of Go's `inittrace`.
const { writeSync } = require("node:fs");
const Module = require("node:module");
const { relative } = require("node:path");

const { load } = Module.prototype;
const nested = [0];

/** @returns {number} milliseconds */
function cpuTime() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** @param {string} file */
Module.prototype.load = function (file) {
  const began = cpuTime();
  nested.push(0);
  try {
    return load.call(this, file);
  } finally {
    const total = cpuTime() - began;
    const own = total - nested.pop();
    nested[nested.length - 1] += total;
    writeSync(2, `init ${relative(".", file)} @0 ms, ${own.toFixed(3)} ms clock\n`);
  }
};
