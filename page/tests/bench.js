// The page's figures for docs/benchmarks.md. `make bench BENCH=page` runs this.

import { statSync } from "node:fs";
import { eventLines, launch, pageOf, view, visit, write } from "./browser.js";

/** Chains of four beans with names as long as Spring's own. */
function start(steps) {
  const lines = [];
  for (let id = 0; id < steps; id += 4) {
    for (let depth = 0; depth < 4; depth++) {
      const [at, name] = [
        `${id * 3 + depth} 1`,
        `org.springframework.boot.autoconfigure.example.Configuration${id + depth}`,
      ];
      lines.push(`${at} begin ${depth} spring.beans.instantiate`, `${at} tag ${depth} beanName ${name}`);
      lines.push(`${at} tag ${depth} beanType class ${name}`);
    }
    for (let depth = 3; depth >= 0; depth--) lines.push(`${id * 3 + 11 - depth} 1 end ${depth}`);
  }
  return write("start", eventLines([...lines, `${steps * 3} 1 ready`]));
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The time between frames while the wheel turns at each, in and out again. */
function zoomFrames(canvas) {
  return new Promise((resolve) => {
    const times = [];
    const frame = (now) => {
      times.push(now);
      if (times.length > 120) return resolve(times.slice(1).map((time, index) => time - times[index]));
      canvas.dispatchEvent(
        new WheelEvent("wheel", { deltaY: times.length > 60 ? 40 : -40, clientX: 500, ctrlKey: true }),
      );
      requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
  });
}

/** From opening the file to a drawn timeline. */
function untilPainted() {
  return new Promise((resolve) => {
    const loaded = performance.getEntriesByType("navigation")[0].domContentLoadedEventEnd;
    const began = performance.now();
    const painted = () => setTimeout(() => resolve(loaded + performance.now() - began));
    addEventListener("hashchange", () => requestAnimationFrame(painted));
    location.hash = "timeline";
  });
}

const browser = await launch();
for (const steps of [500, 100_000]) {
  // BESIDE names another build, whose page takes turns with this one's.
  const builds = [process.env.BINARY, process.env.BESIDE].filter(Boolean).map((binary) => {
    process.env.BINARY = binary;
    return { binary, file: pageOf("show", start(steps)), usable: [], frames: [] };
  });
  process.env.BINARY = builds[0].binary;
  for (let round = 0; round < 15; round++) {
    for (const { file, usable, frames } of builds) {
      await visit(browser, file, async (page) => {
        usable.push(await page.evaluate(untilPainted));
        frames.push(...(await (await view(page, "Timeline")).locator("canvas").evaluate(zoomFrames)));
      });
    }
  }
  for (const { binary, file, usable, frames } of builds) {
    const slow = frames.toSorted((a, b) => a - b)[Math.floor(frames.length * 0.95)];
    const size = `${Math.round(statSync(file).size / 1000)} KB`;
    const zoom = `a frame of zooming ${median(frames).toFixed(1)} ms (95%: ${slow.toFixed(1)} ms)`;
    console.log(`${steps} steps, ${binary}: ${size}, timeline drawn after ${Math.round(median(usable))} ms, ${zoom}`);
  }
}
await browser.close();
