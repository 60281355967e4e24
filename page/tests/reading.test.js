// What a reader sees on following a finding through the page.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
  coldstart,
  eventLines,
  inProject,
  launch,
  pageOf,
  says,
  shell,
  view,
  visit,
  worked,
  write,
} from "./browser.js";
import { service, wired } from "./starts.js";

const browser = await launch();
after(() => browser.close());

const PHONE = { viewport: { width: 360, height: 740 } };
const shown = (page) => page.locator("section:visible").innerText();
const boxes = (locator) => locator.evaluateAll((all) => all.map((it) => it.getBoundingClientRect().toJSON()));
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
const importers = ["one", "two", "three", "four", "five", "six"];

function assertApart(all) {
  assert.ok(all.every((box, at) => box.width > 0 && all.slice(0, at).every((other) => !overlap(box, other))));
}

/** Six own modules import `web`, which imports `engine`. Then a change imports `heavy`, with its 30 modules. */
function python() {
  shell(`mkdir -p site-packages/heavy
    echo 'import engine' > site-packages/web.py; echo 'import time; time.sleep(0.1)' > site-packages/engine.py
    for at in $(seq 30); do
      echo 'sum(range(600000))' > site-packages/heavy/m$at.py; echo "from . import m$at" >> site-packages/heavy/__init__.py
    done
    for name in ${importers.join(" ")}; do echo 'import web' > $name.py; done`);
  const main = `import sys; sys.path.append('site-packages'); import ${importers}\n`;
  const flags = ["--baseline=python.json", "--runs=1", "--", "python3", write("main.py", main)];
  coldstart("baseline", ...flags);
  write("main.py", `${main}import heavy`);
  return pageOf("check", ...flags);
}
const checked = python();

test("the new modules of a failed check stand out, by default and by modules", () =>
  visit(browser, checked, async (page) => {
    const timeline = await view(page, "Timeline");
    const red = async (it) => {
      await new Promise(requestAnimationFrame);
      const pen = new OffscreenCanvas(it.width, it.height).getContext("2d");
      pen.drawImage(it, 0, 0);
      const { data } = pen.getImageData(0, 90, it.width, 1);
      return data.filter((_, at) => at % 4 === 0 && data[at] - data[at + 2] > 80).length / it.width;
    };
    for (const width of ["", "loaded"]) {
      await timeline.getByLabel("Width").selectOption(width);
      assert.match(await timeline.locator(".legend").innerText(), /more modules loaded/);
      assert.ok((await timeline.locator("canvas").evaluate(red)) > 0.2, width);
    }
  }));

test("the trend of a check that fails on work gives the gate and its finding", () =>
  visit(browser, checked, async (page) => {
    const trend = await view(page, "Trend");
    assert.match(await trend.locator("h1").innerText(), /^This run fails the gate work: more work: heavy is new/);
  }));

test("a library has all its importers or the one that brought it, and they sort by total", () =>
  visit(browser, checked, async (page) => {
    const libraries = await view(page, "Libraries");
    const names = () => libraries.locator(".libraries > button").evaluateAll((all) => all.map((it) => it.dataset.key));
    for (const [name, start] of [
      ["web", "imported by"],
      ["engine", "through web, imported by"],
    ]) {
      await libraries.locator(`[data-key=${name}]`).click();
      assert.ok(
        (await libraries.locator(".inside p").innerText()).endsWith(`${start} ${importers.toSorted().join(", ")}`),
      );
    }
    const isAhead = async () => (await names()).indexOf("web") < (await names()).indexOf("engine");
    assert.ok(!(await isAhead()));
    await libraries.getByLabel("Sort by").selectOption("total");
    assert.ok(await isAhead());
  }));

test("Python's work has the imports that bring the most, and the overview's CPU time", () =>
  visit(browser, checked, async (page) => {
    const cpu = async (name) => /CPU time ([\d.]+ m?s)/.exec(await (await view(page, name)).innerText())[1];
    assert.equal(await cpu("Overview"), await cpu("Work"));
    assert.match(await shown(page), /Imports, by all that they load\s+heavy\s+31\b/);
  }));

test("the module that ends a start is where it went wrong, and has none of the shutdown's time", async () => {
  write("outer.py", "import broken");
  write("ends.py", "import atexit, time\natexit.register(time.sleep, 1.5)\nimport outer");
  for (const source of ["def (", "import sys; sys.exit('no settings')", "raise ValueError('no')"]) {
    write("broken.py", source);
    shell(
      `${process.env.BINARY ?? inProject("target/debug/coldstart")} run --save=ends.json -- python3 -B ends.py >/dev/null 2>&1 || true`,
    );
    await visit(browser, pageOf("show", "ends.json"), async (page) => {
      await page.getByText("It went wrong in broken.").waitFor();
      const timeline = await view(page, "Timeline");
      assert.match(await timeline.locator(".details").innerText(), /^broken\s+self\s+[\d.]+ ms/);
    });
  }
});

test("a culprit that is several steps leads to its figures and its parts", () => {
  const lines = [1, 2, 3].flatMap((at) => [`${at * 100} 1 begin ${at} load rows`, `${at * 110 + 50} 1 end ${at}`]);
  return visit(browser, pageOf("show", write("several", eventLines([...lines, "400 1 ready"]))), async (page) => {
    await page.getByRole("link", { name: "load rows" }).first().click();
    const timeline = page.locator("section:visible");
    assert.match(await timeline.locator(".details").innerText(), /All 3 of this name: self 210 ms, total 210 ms/);
    await says(timeline, "3 found");
  });
});

test("a filtered page says so, and names no largest culprit of the start", () =>
  visit(browser, pageOf("show", worked("self-and-total"), "--filter=keystore"), async (page) => {
    assert.match(await shown(page), /Only what matches "keystore" is ranked/);
    assert.doesNotMatch(await shown(page), /largest culprit/);
  }));

test("the details of a step do not cover its flame graph", () =>
  visit(
    browser,
    pageOf("show", inProject("tests/fixtures/sampled/start.events")),
    async (page) => {
      const steps = await view(page, "Steps");
      await steps.getByRole("button", { name: "slowBean", exact: true }).click();
      await page.evaluate(() => scrollTo(0, 500));
      await steps.locator(".calls button").first().scrollIntoViewIfNeeded();
      const [[details], [stacks]] = [await boxes(steps.locator(".details")), await boxes(steps.locator(".stacks"))];
      assert.ok(!overlap(details, stacks) && stacks.top < 800);
    },
    { viewport: { width: 1280, height: 800 } },
  ));

test("the timeline's table has the measure of its width", () =>
  visit(browser, pageOf("show", service()), async (page) => {
    const timeline = await view(page, "Timeline");
    await timeline.getByLabel("Width").selectOption("allocation");
    await timeline.locator("tbody tr").first().getByText("37.00 MB").waitFor();
  }));

test("a long history on a phone has labels that can be read", () => {
  const entry = (_, at) => ({ timestamp: at * 864e5, totalStartupMs: at % 2 ? 3000 : 900, beanCount: 7 });
  const history = JSON.stringify({ trendHistory: Array.from({ length: 60 }, entry) });
  return visit(
    browser,
    pageOf("trend", write("long.json", history)),
    async (page) => {
      assert.equal(await page.locator(".band text").count(), await page.locator(".band").count());
      assertApart(await boxes(page.locator(".band text, .chart > svg > text")));
      assert.match(await shown(page), /The latest \d+ of 60 entries/);
    },
    PHONE,
  );
});

test("a bean is found and linked by the name that is printed, and the tables follow the selection", () =>
  visit(browser, pageOf("wiring", wired(), "--bean=hen"), async (page) => {
    await page.getByRole("link", { name: "egg" }).first().click();
    await page.getByText("What egg needs").waitFor();
    assert.doesNotMatch(await shown(page), /hen costs|It needs/);
    await page.getByRole("searchbox").fill("shop.settings-Limits");
    await page.getByRole("searchbox").press("Enter");
    await page.locator(".graph h2").getByText("Limits is needed by 0").waitFor();
  }));

test("Back undoes a selection by keys, and returns to where a link was followed", () =>
  visit(
    browser,
    pageOf("show", worked("self-and-total")),
    async (page) => {
      const link = page.getByRole("link", { name: "orderController" }).last();
      await link.scrollIntoViewIfNeeded();
      const scroll = await page.evaluate(() => scrollY);
      assert.ok(scroll > 200);
      await link.click();
      const title = page.locator("section:visible .details h2");
      for (const key of ["ArrowDown", "ArrowDown"]) await page.keyboard.press(key);
      assert.notEqual(await title.innerText(), "orderController");
      await page.goBack();
      await title.getByText("orderController").waitFor();
      await page.goBack();
      await link.waitFor();
      assert.equal(await page.evaluate(() => scrollY), scroll);
    },
    { viewport: { width: 1280, height: 500 } },
  ));
