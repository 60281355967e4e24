import assert from "node:assert/strict";
import { after, test } from "node:test";
import { eventLines, launch, pageOf, view, visit, worked, write } from "./browser.js";

const browser = await launch();
after(() => browser.close());

const attributes = (page, selector, name) =>
  page.locator(selector).evaluateAll((all, name) => all.map((it) => it.getAttribute(name)), name);
const bands = (page) =>
  page.locator(".band").evaluateAll((all) => all.map(({ dataset }) => `${dataset.to} ${dataset.verdict}`));

/** For each segment of the bean count, the entries that it joins. */
async function segments(page) {
  const xs = await attributes(page, ".point", "cx");
  const lines = await attributes(page, ".beans", "points");
  return lines.map((line) => line.split(" ").map((corner) => xs.indexOf(corner.split(",")[0])));
}

test("every verdict has its band, and the count never bridges a missing one", () =>
  visit(browser, pageOf("trend", worked("trend-every-verdict")), async (page) => {
    assert.deepEqual(await bands(page), ["1 unknown", "2 grew", "5 unexplained", "6 faster", "7 unexplained"]);
    assert.equal(new Set(await attributes(page, "pattern path", "d")).size, 4, "told apart without colour");
    assert.deepEqual(await segments(page), [
      [1, 2],
      [4, 5, 6, 7],
    ]);
    assert.match(await page.locator("h1").textContent(), /^Latest: unexplained/);
    assert.match(await page.locator("section").innerText(), /do not start at zero: read the numbers, not the slope/);
    assert.ok(!(await page.locator(".chart text").allTextContents()).some((text) => /^0( s)?$/.test(text)));
    assert.equal(await page.locator("tbody tr").count(), 8);
  }));

test("three writes, and creep", async () => {
  await visit(browser, pageOf("trend", worked("trend-three-writes")), async (page) => {
    assert.deepEqual([await bands(page), await segments(page)], [["2 unexplained"], [[0, 1, 2]]]);
    assert.equal(await page.locator(".creep").count(), 0);
  });
  await visit(browser, pageOf("trend", worked("trend-creep")), async (page) => {
    assert.deepEqual([await bands(page), await attributes(page, ".creep", "data-from")], [[], ["0"]]);
  });
});

test("a lone count is a dot, and a point tells of itself", () => {
  const entry = { timestamp: 0, totalStartupMs: 900, beanCount: 7, commit: "v2", note: "upgrade", jdk: "21" };
  const history = JSON.stringify({
    trendHistory: [{ totalStartupMs: 800, jdk: "17" }, entry, { totalStartupMs: 900 }],
  });
  return visit(browser, pageOf("trend", write("lone.json", history)), async (page) => {
    assert.deepEqual([await page.locator(".lone-count").count(), await segments(page)], [1, []]);
    await page.locator(".point").nth(1).hover();
    assert.match(
      await page.getByRole("tooltip").innerText(),
      /1970-01-01[^]*v2[^]*upgrade[^]*\+100 ms. JDK went from 17 to 21/,
    );
  });
});

test("a diff opens on the change", () => {
  const [before, later] = [100, 900].map((ms) =>
    write(`${ms}`, eventLines(["0 1 begin 1 load", `${ms} 1 end 1`, `${ms + 5} 1 ready`])),
  );
  return visit(browser, pageOf("diff", before, later), async (page) => {
    assert.match(await page.locator("section:visible").innerText(), /load\s+\+800 ms/);
    await (await view(page, "Steps")).getByText("900 ms").first().waitFor();
  });
});

test("work is drawn beside the time, and not across a change of its conditions", () => {
  const entry = (megabytes, countedUnder) => ({
    totalStartupMs: 900,
    work: { allocatedBytes: megabytes * 1e6 },
    countedUnder,
  });
  const history = JSON.stringify({ trendHistory: [entry(400, "a"), entry(430, "a"), entry(700, "b")] });
  return visit(browser, pageOf("trend", write("work.json", history)), async (page) => {
    const [path] = await attributes(page, ".work", "d");
    assert.deepEqual(path.match(/[ML]/g), ["M", "L", "M"]);
    assert.match(await page.locator(".panel").last().textContent(), /^allocation400 MB/);
    await page.locator(".point").nth(1).hover();
    assert.match(await page.getByRole("tooltip").innerText(), /430 MB[^]*More work[^]*allocation \+30 MB/);
  });
});
