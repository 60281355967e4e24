import assert from "node:assert/strict";
import { after, test } from "node:test";
import { coldstart, eventLines, inProject, launch, pageOf, says, view, visit, worked, write } from "./browser.js";

const browser = await launch();
after(() => browser.close());

const onWorked = (use, options) => visit(browser, pageOf("show", worked("self-and-total")), use, options);
const labels = (section) => section.locator("tbody button.label").allTextContents();

/** Where the chart draws an instant of the worked start, in a row of its first lane. */
async function spot(canvas, ms, depth) {
  const { width } = await canvas.boundingBox();
  return { position: { x: (ms / 6284) * width, y: 66 + 22 * (depth + 1) + 10 } };
}

/** The colour of a pixel that no text covers. */
function colourAt(canvas, { position }) {
  const read = (it, { x, y }) => {
    // A copy, because the browser warns of a canvas that is read again and again.
    const pen = new OffscreenCanvas(it.width, it.height).getContext("2d");
    pen.drawImage(it, 0, 0);
    return [...pen.getImageData(x, y - 8, 1, 1).data].join();
  };
  return canvas.evaluate(read, position);
}

test("the answer comes first, even with no script", () =>
  onWorked(
    async (page) => {
      assert.equal(await page.locator("h1").textContent(), "Ready in 6.28 s from the first step");
      const widths = await page.locator(".phases > div").evaluateAll((all) => all.map((it) => it.clientWidth));
      assert.ok(Math.abs(widths[3] / widths[2] - 4371 / 1458) < 0.05);
      assert.match(await page.locator("table").first().innerText(), /Culprits[^]*&entityManagerFactory\s+1.41 s/);
      assert.match(await page.locator(".warning").innerText(), /no-process-start/);
    },
    { javaScriptEnabled: false },
  ));

test("the timeline zooms and pans, by mouse and by keyboard", () =>
  onWorked(async (page) => {
    const timeline = await view(page, "Timeline");
    const canvas = timeline.locator("canvas");
    await says(timeline, "0.00 ms to 6.28 s");
    await timeline.getByLabel("Zoom in").click();
    await says(timeline, "1.57 s to 4.71 s");
    await canvas.press("ArrowRight");
    await says(timeline, "2.04 s to 5.18 s");
    await canvas.press("0");
    await says(timeline, "0.00 ms to 6.28 s");
    await canvas.dblclick(await spot(canvas, 2500, 1));
    await says(timeline, "1.81 s to 3.79 s");
    await canvas.dragTo(canvas, { sourcePosition: { x: 100, y: 10 }, targetPosition: { x: 1200, y: 10 } });
    await says(timeline, /^\d+.\d+ ms to (1.9|2.0)\d s/);
    await page.keyboard.down("Control");
    await page.mouse.wheel(0, 2000);
    await says(timeline, "0.00 ms to 6.28 s");
  }));

test("hover and click give details, and the selection is shared", () =>
  onWorked(async (page) => {
    const timeline = await view(page, "Timeline");
    const canvas = timeline.locator("canvas");
    await canvas.hover(await spot(canvas, 4000, 2));
    assert.match(await page.getByRole("tooltip").innerText(), /tariffCacheWarmer\s+self\s+504 ms/);
    await canvas.click(await spot(canvas, 4000, 2));
    assert.match(await timeline.locator(".details").innerText(), /inside\s+reportTemplateRegistry/);

    const steps = await view(page, "Steps");
    assert.match(await steps.locator("tr.selected").innerText(), /tariffCacheWarmer/);
    await steps.getByRole("button", { name: "keystoreLoader" }).press("Enter");
    await view(page, "Timeline");
    await canvas.press("Enter");
    await says(timeline, "4.68 s to 5.04 s");
  }));

test("search dims the rest, and heaviest first reorders", () =>
  onWorked(async (page) => {
    const timeline = await view(page, "Timeline");
    const canvas = timeline.locator("canvas");
    const spots = [await spot(canvas, 3900, 2), await spot(canvas, 2500, 1)];
    const colours = () => Promise.all(spots.map((it) => colourAt(canvas, it)));
    const before = await colours();
    await timeline.getByRole("searchbox").fill("TARIFF");
    await says(timeline, "1 found");
    assert.deepEqual(
      (await colours()).map((colour, index) => colour === before[index]),
      [true, false],
    );

    await timeline.getByLabel("Width").selectOption("self");
    await canvas.click(await spot(canvas, 100, 1));
    assert.equal(await timeline.locator(".details h2").textContent(), "&entityManagerFactory");
  }));

test("the table sorts and searches, and the tree opens", () =>
  onWorked(async (page) => {
    const steps = await view(page, "Steps");
    assert.deepEqual((await labels(steps)).slice(0, 2), [
      "&entityManagerFactory",
      "spring.context.config-classes.parse",
    ]);
    await steps.getByRole("button", { name: "total", exact: true }).click();
    assert.equal((await labels(steps))[0], "spring.context.refresh");
    await steps.getByRole("button", { name: "total", exact: true }).click();
    assert.equal((await labels(steps)).at(-1), "spring.context.refresh");
    await steps.getByRole("button", { name: "Tree" }).click();
    assert.ok(!(await labels(steps)).includes("keystoreLoader"));
    await steps.getByLabel("Steps inside spring.context.refresh").press("Enter");
    assert.ok((await labels(steps)).includes("keystoreLoader"));
    await steps.getByRole("searchbox").fill("tariff");
    assert.deepEqual(await labels(steps), ["spring.context.refresh", "reportTemplateRegistry", "tariffCacheWarmer"]);
  }));

test("the step that was open stands out, and a background thread has its own lane", () => {
  const lines = [
    "0 1 begin 1 closed",
    "2000 1 end 1",
    "2000 1 begin 2 stuck",
    "3000 2 begin 3 beside",
    "6284 1 failed boom",
  ];
  return visit(browser, pageOf("show", write("failed", eventLines(lines))), async (page) => {
    assert.match(await page.locator("h1.bad").textContent(), /^Failed/);
    const timeline = await view(page, "Timeline");
    const canvas = timeline.locator("canvas");
    assert.equal(await colourAt(canvas, await spot(canvas, 4500, 0)), "245,155,155,255");
    assert.notEqual(await colourAt(canvas, await spot(canvas, 1500, 0)), "245,155,155,255");
    await canvas.click(await spot(canvas, 4500, 2));
    assert.match(await timeline.locator(".details").innerText(), /^beside[^]*thread\s+2/);
  });
});

test("hostile names are text in every view", async () => {
  const name = `</script><!--<script>alert(1)</script><img src=//127.0.0.1:1/ onerror=alert(1)>"'&amp;😀`;
  const lines = (ms) => [
    `0 1 thread ${name}`,
    `0 1 begin 1 ${name}`,
    `0 1 tag 1 <b> ${name}`,
    `${ms} 1 end 1`,
    `${ms} 1 mark ${name}`,
    `${ms + 9} 1 ready`,
  ];
  for (const ms of [10, 20])
    coldstart("baseline", write("run", eventLines(lines(ms))), "--note", name, "--commit", name);
  await visit(browser, pageOf("check", write("run", eventLines(lines(900)))), async (page) => {
    for (const title of ["Change", "Overview", "Timeline", "Steps", "Trend"]) {
      await (await view(page, title)).getByText(name).first().waitFor();
    }
    await page.locator(".point").last().focus();
    assert.ok((await page.getByRole("tooltip").textContent()).includes(name));
    assert.equal(await page.locator("img, main script").count(), 0);
  });
});

test("a comparison opens on its verdict, with a dot for each run", () =>
  visit(browser, pageOf("compare", "--runs=7", "--ready-exit", "true", "sleep 0.3"), async (page) => {
    const section = await view(page, "Compare");
    assert.match(await section.locator("h1").textContent(), /^SLOWER: B takes/);
    const heights = (side) =>
      section
        .locator(`svg[aria-label^="The times"] .${side}`)
        .evaluateAll((all) => all.map((it) => it.getBoundingClientRect().y));
    const [a, b] = [await heights("a"), await heights("b")];
    assert.ok(a.length === 7 && b.every((y, pair) => y < a[pair]));
    const [band, bar] = [".band", ".interval line"].map((it) => section.locator(it).boundingBox());
    assert.ok((await bar).x > (await band).x + (await band).width);
  }));

test("a sampled step shows its causes and its own flame graph", () =>
  visit(browser, pageOf("show", inProject("tests/fixtures/sampled/start.events")), async (page) => {
    const section = await view(page, "Timeline");
    assert.ok(await section.locator(".stacks").isHidden());
    await section.getByRole("button", { name: "slowBean", exact: true }).click();
    assert.match(
      await section.locator(".cause").first().innerText(),
      /sleeping \d+%[^]*Scenario.pause\(Scenario.java:/,
    );
    const top = section.locator(".calls button").first();
    await section.locator(".calls button.sleeping", { hasText: "Scenario.pause" }).click();
    assert.equal(await top.textContent(), "Scenario.pause");
    await top.click();
    assert.equal(await top.textContent(), "all samples");
  }));
