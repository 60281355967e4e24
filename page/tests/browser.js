// Writes pages with the real binary, and opens them in a real browser.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const worked = (name) => inProject(`tests/fixtures/worked/${name}.json`);

const folder = mkdtempSync(join(tmpdir(), "coldstart-page-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export function write(name, content) {
  writeFileSync(join(folder, name), content);
  return name;
}

export function coldstart(...words) {
  const ran = spawnSync(process.env.BINARY ?? inProject("target/debug/coldstart"), words, { cwd: folder });
  assert.ok(ran.status === 0 || ran.status === 1, `${ran.error ?? ran.stderr}`);
}

export function pageOf(command, ...words) {
  coldstart(command, "-o", "page.html", ...words);
  return join(folder, "page.html");
}

export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim();
  return chromium.launch({ executablePath, args: ["--disable-quic", "--disable-gpu"] });
}

/** Opens a page for `use`, and fails if it logs an error or asks for anything but itself. */
export async function visit(browser, file, use, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  page.setDefaultTimeout(30_000);
  const url = pathToFileURL(file).href;
  const faults = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push("a dialog") && dialog.dismiss());
  page.on("request", (request) => request.url() !== url && faults.push(request.url()));
  try {
    await page.goto(url);
    await use(page);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}

export async function view(page, name) {
  await page.getByRole("link", { name, exact: true }).click();
  const section = page.locator(`section[aria-label=${name}]`);
  await section.waitFor();
  return section;
}

/** Each line is `MILLIS THREAD EVENT`. */
export function eventLines(lines) {
  const timed = lines.map((line) => line.replace(/^(\d+) /, (_, ms) => `@coldstart/1 ${ms * 1e6} 7 `));
  return `@coldstart/1 0 7 1 process 0\n${timed.join("\n")}\n`;
}
