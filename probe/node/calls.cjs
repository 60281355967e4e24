// Tells where the program opens a connection or sends a request.
"use strict";

const { Stacks, capture } = require("./stacks.cjs");
const { before, field } = require("./trace.cjs");

const MOST_CALLS = 2000;
/** @type {Record<string, number | undefined>} */
const PORTS = { "http:": 80, "https:": 443 };

/**
 * Node's diagnostics channels tell of these too late, when the caller is on no stack, or not in every version.
 * @param {InstanceType<typeof import("./trace.cjs").Trace>} trace
 */
exports.hearCalls = (trace) => {
  const [stacks, told] = [new Stacks(trace), new Set()];
  let count = 0;
  const isOn = () => trace.isOn && count < MOST_CALLS;
  /** @type {(kind: string, host: string | undefined, port: unknown) => void} */
  const tell = (kind, host, port) => {
    count++;
    const peer = `${(host || "localhost").replace(/^\[|\]$/g, "")}:${port}`;
    const call = `call ${kind} main ${field(peer)} ${stacks.of(capture())}`;
    if (!told.has(call)) trace.write(trace.line(call));
    told.add(call);
  };

  // A request on a connection that is kept alive opens none. There is no such connection before the first.
  let hearsRequests = false;
  const hearRequests = () => {
    if (hearsRequests || !(/** @type {any} */ (process).moduleLoadList.includes("NativeModule http"))) return;
    hearsRequests = true;
    before(require("http").Agent.prototype, "addRequest", isOn, (_, [, { host, port, socketPath }]) => {
      if (port && !socketPath) tell("request", host, port);
    });
  };
  before(require("net").Socket.prototype, "connect", isOn, (_, given) => {
    const [first, second] = Array.isArray(given[0]) ? given[0] : given;
    const to = typeof first === "object" ? first : { port: first, host: typeof second === "string" && second };
    if (to.path || !(Number(to.port) > 0)) return;
    // Only an agent of `http` gives this option.
    tell("_agentKey" in to ? "request" : "connection", to.host, to.port);
    hearRequests();
  });
  if ("fetch" in globalThis) {
    before(globalThis, "fetch", isOn, (_, [to]) => {
      const { protocol, hostname, port } = new URL(to.url ?? to);
      if (PORTS[protocol]) tell("request", hostname, port || PORTS[protocol]);
    });
  }
  trace.hold("fact hearsCalls true");
};
