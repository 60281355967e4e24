import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, pageOf, view, visit } from "./browser.js";
import { wired } from "./starts.js";

const browser = await launch();
after(() => browser.close());

test("the wiring is drawn a part at a time, sized by self time", () =>
  visit(browser, pageOf("show", wired()), async (page) => {
    const section = await view(page, "Wiring");
    const drawn = () => section.locator(".graph g").evaluateAll((all) => all.map((it) => it.dataset.key));
    await section.getByText("The critical path, 420 ms").waitFor();
    assert.deepEqual(await drawn(), ["egg", "pool"]);
    const [light, heavy] = await section
      .locator(".graph circle")
      .evaluateAll((all) => all.map((it) => it.r.baseVal.value));
    assert.ok(heavy > 2 * light);

    await section.getByRole("button", { name: "Cycle 1" }).click();
    assert.deepEqual([await drawn(), await section.locator(".cut").count()], [["egg", "hen"], 1]);
    await section.locator(".graph g[data-key=egg] circle").click();
    assert.ok((await drawn()).includes("<img src=x>"));

    await section.getByRole("searchbox").fill("POOL");
    await section.getByRole("searchbox").press("Enter");
    await section.getByText("pool is needed by 501 (14 shown), and needs 0").waitFor();
    assert.equal((await drawn()).length, 15);
  }));

test("the page of `wiring --bean` opens on that bean", () =>
  visit(browser, pageOf("wiring", wired(), "--bean=hen"), async (page) => {
    assert.equal(await page.locator("h1").textContent(), "hen costs 20.0 ms");
    await page.getByText("hen is needed by 1, and needs 2").waitFor();
  }));
