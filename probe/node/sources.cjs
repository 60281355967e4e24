// Looks at the text of each CommonJS module between its reading and its running.
"use strict";

const fs = require("fs");
const path = require("path");
const { now } = require("./trace.cjs");

// Bound now, since fake file systems replace it.
const { readFileSync } = fs;

/** A shorter text is compiled in a millisecond or two. */
const LONG_SOURCE = 100_000;
/** What esbuild, Bun, Rolldown and webpack write above a module. */
const BUNDLED = /^\s*(?:\/\/(?:#region)? |\/\*{3}\/ "|;\/\/ (?:CONCATENATED MODULE: )?)\S*node_modules\//m;
const MAP = "\n//# sourceMappingURL=";
/** A small bundle is among the first files of a program. Each file that TypeScript has compiled may have a map. */
const MOST_MAPS = 10;

let mapsRead = 0;

/**
 * Whether a file of the program's own has packages in it, and says where.
 * @param {string} file
 * @param {string} text
 */
function isBundle(file, text) {
  if (file.includes(`${path.sep}node_modules${path.sep}`)) return false;
  if (text.includes("node_modules/") && BUNDLED.test(text)) return true;
  const isLong = text.length >= LONG_SOURCE;
  const at = isLong || mapsRead < MOST_MAPS ? text.lastIndexOf(MAP) : -1;
  if (at < 0 || isLong) return at >= 0;
  mapsRead++;
  const url = text.slice(at + MAP.length).trim();
  const isInline = url.startsWith("data:");
  const map = isInline ? atob(url.slice(url.indexOf(",") + 1)) : readFileSync(path.resolve(file, "..", url), "latin1");
  return /"sources":\s*\[[^\]]*node_modules\//.test(map);
}

/**
 * Has `then` called after the first call of a function with this file. The function is put back before that, so that
 * the program finds neither it changed nor one more frame in its stacks.
 * @param {any} owner
 * @param {string} name
 * @param {string} file
 * @param {(result: unknown) => void} then
 * @returns {() => void} What puts it back sooner.
 */
function afterCall(owner, name, file, then) {
  const original = owner[name];
  let isOver = false;
  const undo = () => {
    isOver = true;
    if (owner[name] === spy) owner[name] = original;
  };
  /** @type {(this: unknown, ...given: unknown[]) => unknown} */
  const spy = function (...given) {
    const isIt = !isOver && given[0] === file;
    if (isIt) undo();
    const result = original.apply(this, given);
    if (isIt) then(result);
    return result;
  };
  Reflect.set(owner, name, spy);
  return undo;
}

/**
 * Node reads a module, compiles it, asks for its folder and then runs it.
 * @param {string} file
 * @param {InstanceType<typeof import("./trace.cjs").Trace>} trace
 * @param {(text: string) => void} onRead It must not throw.
 * @returns {() => void} What ends the watch.
 */
function watchSource(file, trace, onRead) {
  let undo = afterCall(fs, "readFileSync", file, (text) => {
    if (typeof text !== "string") return;
    onRead(text);
    if (text.length < LONG_SOURCE) return;
    const began = now();
    undo = afterCall(path, "dirname", file, () => trace.hold(`compiled ${now()}`, began));
  });
  return () => undo();
}

module.exports = { isBundle, watchSource };
