// Made-up starts, each as the name of its file.

import { eventLines, write } from "./browser.js";

const bean = (id, name, from, to, ...tags) => [
  `${from} 1 begin ${id} spring.beans.instantiate`,
  ...[`beanName ${name}`, ...tags].map((tag) => `${from} 1 tag ${id} ${tag}`),
  `${to} 1 end ${id}`,
];

export function wired() {
  const [hostile, users] = ["<img\\ssrc=x>", Array.from({ length: 500 }, (_, at) => `user${at}`)];
  const [hen, pool] = [bean(1, "hen", 0, 420), bean(2, "pool", 10, 410)];
  const names = [
    "hen",
    "egg",
    "pool",
    "poolMetrics",
    "org.example.shop.billing.Ledger",
    "shop.settings-org.example.Limits",
    hostile,
    ...users,
  ];
  const edges = ["hen egg", "egg hen", "hen pool", `${hostile} egg`, ...users.map((it) => `${it} pool`)];
  const facts = ["fact wiring written", ...names.map((it) => `bean ${it}`), ...edges.map((it) => `edge ${it}`)];
  const lines = [...hen.slice(0, 2), ...pool, hen[2], "500 1 ready", ...facts.map((it) => `500 1 ${it}`)];
  return write("wired.events", eventLines(lines));
}

/** Spring ends the bean that throws, and leaves the steps around it open. */
export function failed() {
  const lines = [
    ...[
      "0 1 fact spring.runAt 0",
      "0 1 begin 1 spring.context.refresh",
      "10 1 begin 2 spring.context.beans.post-process",
    ],
    ...bean(3, "calm", 10, 300),
    ...bean(4, "thrower", 300, 900, "exception class\\sjava.lang.IllegalStateException"),
    ...[
      "950 1 end 1",
      "1000 1 failed java.lang.IllegalStateException: no",
      "1000 1 bean calm",
      "1000 1 fact wiring written",
    ],
  ];
  return write("failed.events", eventLines(lines));
}

/** With samples, work, libraries and two contexts. `more` milliseconds and megabytes go to the bean `prices`. */
export function service(more = 0) {
  const gauge = (at, megabytes) => `${at} 1 gauge ${at * 9e5} ${at} ${megabytes * 1e6} 0 0`;
  const samples = (from, to, frames) =>
    Array.from({ length: (to - from) / 20 }, (_, at) => `${from + at * 20 + 5} 1 sample - -1 - 0 ${frames}`);
  const end = 1000 + more;
  const lines = [
    ...["0 1 fact why.intervalNs 20000000", "0 1 fact spring.runAt 0", "0 1 fact mainClass com.shop.Shop"],
    ...["0 1 context 1 name=bootstrap", "100 1 context 1 end=ready beans=2", "100 1 context 2 name=Shop"],
    ...[
      "0 1 frame 0 com.shop.Prices.load(Prices.java:7)",
      "0 1 frame 1 com.shop.Prices.parse(Prices.java:9)",
      "0 1 frame 2 org.pool.Pool.fill(Pool.java:3)",
    ],
    ...bean(1, "pool", 100, 700),
    ...bean(2, "prices", 700, end),
    ...[gauge(100, 1), gauge(700, 3), gauge(end, 40 + more)],
    ...samples(100, 700, "2"),
    ...samples(700, 760, "0"),
    ...samples(760, end, "0 1"),
    ...[`context 2 end=ready beans=2`, "ready", `fact work.allocatedBytes ${(40 + more) * 1e6}`].map(
      (it) => `${end} 1 ${it}`,
    ),
    ...["bean pool type=org.pool.Pool", "bean prices type=com.shop.Prices"].map((it) => `${end} 1 ${it}`),
    ...[
      "library application own=true package=com.shop:4",
      "library pool-2.1.jar version=2.1 package=org.pool:30",
      "done",
    ].map((it) => `${end} 1 ${it}`),
  ];
  return write(`service-${more}.events`, eventLines(lines));
}
