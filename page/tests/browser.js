// Writes pages with the real binary, and opens them in a real browser.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, describe } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

export const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const worked = (name) => inProject(`tests/fixtures/worked/${name}.json`);

const folder = mkdtempSync(join(tmpdir(), "coldstart-page-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

let pages = 0;

export function write(name, content) {
  writeFileSync(join(folder, name), content);
  return name;
}

export function coldstart(...words) {
  const ran = spawnSync(process.env.BINARY ?? inProject("target/debug/coldstart"), words, { cwd: folder });
  assert.ok(ran.status === 0 || ran.status === 1, `${ran.error ?? ran.stderr}`);
}

export function shell(script) {
  execFileSync("sh", ["-ec", script], { cwd: folder });
}

export function pageOf(command, ...words) {
  const file = join(folder, `page-${++pages}.html`);
  coldstart(command, "-o", file, ...words);
  return file;
}

function program(variable, ...names) {
  const found = spawnSync("which", names).stdout.toString().split("\n")[0];
  assert.ok(process.env[variable] || found, `${names[0]} is needed, or its path in ${variable}`);
  return process.env[variable] || found;
}

const LAUNCHERS = {
  Chromium: () =>
    chromium.launch({ executablePath: program("CHROMIUM", "chromium"), args: ["--disable-quic", "--disable-gpu"] }),
  // This channel drives Mozilla's own build, by WebDriver BiDi. A later Playwright sends a command that ESR 153 lacks.
  Firefox: () =>
    firefox.launch({ executablePath: program("FIREFOX", "firefox-esr", "firefox"), channel: "moz-firefox" }),
};
const SCREENS = { desktop: { width: 1280, height: 900 }, phone: { width: 360, height: 740 } };

export const launch = LAUNCHERS.Chromium;

/** Defines tests for each browser and screen. They get a `visit` that needs no browser, and the screen's name. */
export function everywhere(define, screens = Object.keys(SCREENS)) {
  for (const [name, launcher] of Object.entries(LAUNCHERS)) {
    describe(name, () => {
      let browser;
      after(async () => (await browser)?.close());
      for (const screen of screens) {
        const open = async (file, use, options) =>
          visit(await (browser ??= launcher()), file, use, { viewport: SCREENS[screen], ...options });
        describe(screen, () => define(open, screen, name));
      }
    });
  }
}

/** Nothing may be wider than the screen, or scroll sideways inside itself. */
export async function assertFits(page) {
  const tooWide = () =>
    [document.documentElement, ...document.querySelectorAll("section:not([hidden]) .card")]
      .filter((it) => it.scrollWidth > it.clientWidth + 1)
      .map((it) => it.innerText.slice(0, 60));
  assert.deepEqual(await page.evaluate(tooWide), []);
}

export async function assertAccessible(page) {
  await page.evaluate(readFileSync(new URL(import.meta.resolve("axe-core")), "utf8"));
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 120)}`)),
    [],
  );
}

/** With SCREENSHOTS set to a folder. */
export async function screenshot(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
}

export const says = (section, text) => section.getByRole("status").filter({ hasText: text }).waitFor();

/** Opens a page for `use`, and fails if it logs an error or asks for anything but itself. */
export async function visit(browser, file, use, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  page.setDefaultTimeout(30_000);
  const url = pathToFileURL(file).href;
  const faults = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push("a dialog") && dialog.dismiss());
  page.on(
    "request",
    (request) =>
      request.url().split("#")[0] !== url && !request.url().startsWith("data:") && faults.push(request.url()),
  );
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
