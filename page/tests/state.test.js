// The address, the search, the focus and the keys.

import assert from "node:assert/strict";
import { test } from "node:test";
import { everywhere, inProject, pageOf, says, view, worked } from "./browser.js";
import { wired } from "./starts.js";

const start = pageOf("show", worked("self-and-total"));
const real = pageOf("show", inProject("tests/fixtures/orders/before.json.gz"));
const graph = pageOf("show", wired());

const labels = (section) => section.locator("tbody button.label").allTextContents();
const selected = (page, label) =>
  page.locator("section:visible .details h2").getByText(label, { exact: true }).waitFor();
const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);

/** Presses Tab until the focus is on what has this name. */
async function tabTo(page, name) {
  for (let presses = 0; (await focused(page))?.startsWith(name) !== true || presses === 0; presses++) {
    assert.ok(presses < 80, `${name} cannot be reached`);
    await page.keyboard.press("Tab");
  }
}

everywhere((visit, screen, browser) => {
  // Playwright has a finger only for this one.
  if (browser === "Chromium") {
    const tap = async (page) => {
      const canvas = (await view(page, "Timeline")).locator("canvas");
      await canvas.tap({ position: { x: ((await canvas.boundingBox()).width * 2500) / 6284, y: 120 } });
      await selected(page, "&entityManagerFactory");
    };
    test("a tap selects", () => visit(start, tap, { hasTouch: true }));
  }

  test("the address brings back the selection, zoom, search, sort and theme, and Back works", () =>
    visit(start, async (page) => {
      const steps = await view(page, "Steps");
      await steps.getByRole("button", { name: "began at" }).click();
      await steps.getByRole("searchbox").fill("er");
      await steps.getByRole("button", { name: "keystoreLoader" }).click();
      const [rows, timeline] = [await labels(steps), await view(page, "Timeline")];
      await timeline.locator("canvas").press("Enter");
      await page.getByLabel("Switch between light and dark").click();
      await page.reload();

      await selected(page, "keystoreLoader");
      await says(timeline, /4.68 s to 5.04 s · \d+ found/);
      await page.goBack();
      await says(timeline, "0.00 ms to 6.28 s");
      await page.goBack();
      await steps.waitFor();
      assert.deepEqual([await labels(steps), await steps.getByRole("searchbox").inputValue()], [rows, "er"]);
      assert.equal(
        await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor),
        "rgb(17, 20, 26)",
      );
    }));

  test("an address that makes no sense still opens", () =>
    visit(start, async (page) => {
      await page.evaluate(() => (location.hash = "timeline?step=999&zoom=9-x&width=constructor&sort=%&page=a&open=z"));
      await says(page.locator("section:visible"), "0.00 ms to 6.28 s");
      await says(await view(page, "Steps"), "1 to");
    }));

  test("a culprit of the overview leads to its step", () =>
    visit(start, async (page) => {
      await page.getByRole("link", { name: "tariffCacheWarmer" }).first().click();
      await selected(page, "tariffCacheWarmer");
      assert.match(await focused(page), /^Flame chart/);
    }));

  test("a name is found as the report prints it, the exact one first, and the tree keeps the search", () =>
    visit(real, async (page) => {
      const steps = await view(page, "Steps");
      for (const [text, first] of [
        [
          "o.s.b.a.w.s.e.ErrorMvcAutoConfiguration",
          "org.springframework.boot.autoconfigure.web.servlet.error.ErrorMvcAutoConfiguration",
        ],
        ["&entityManagerFactory", "&entityManagerFactory"],
        ["dataSource", "dataSource"],
        ["transactionTemplate", "transactionTemplate"],
      ]) {
        await steps.getByRole("searchbox").fill(text);
        assert.equal((await labels(steps))[0], first);
      }
      await steps.getByRole("button", { name: "Tree" }).click();
      assert.deepEqual((await labels(steps)).slice(0, 1), ["spring.context.refresh"]);
      assert.equal(await steps.getByRole("searchbox").inputValue(), "transactionTemplate");
    }));

  test("the wiring finds the same, and reaches every neighbour", () =>
    visit(graph, async (page) => {
      const wiring = await view(page, "Wiring");
      for (const [text, title] of [
        ["o.e.s.billing.Ledger", "Ledger is needed by 0"],
        ["&user1", "user1 is needed by 0"],
        ["pool", "501 (14 shown)"],
      ]) {
        await wiring.getByRole("searchbox").fill(text);
        await wiring.getByRole("searchbox").press("Enter");
        await wiring.locator(".graph h2").getByText(title).waitFor();
      }
      await wiring.getByRole("button", { name: "Show more (487 left)" }).press("Enter");
      assert.equal(await focused(page), "Show more (389 left)");
      await page.keyboard.press("Enter");
      assert.equal(await wiring.locator(".graph g").count(), 502);
      assert.match(await wiring.locator(".graph .legend").innerText(), /the application's own\s+a library's/);
      await wiring.locator("g[data-key=user499]").press(" ");
      assert.match(await focused(page), /^user499/);
      await page.reload();
      await wiring.getByText("user499 is needed by 0, and needs 1").waitFor();
    }));

  test("the plain wheel scrolls the page, and a pinch zooms", () =>
    visit(start, async (page) => {
      const timeline = await view(page, "Timeline");
      const canvas = timeline.locator("canvas");
      assert.ok(
        await canvas.evaluate((it) => it.dispatchEvent(new WheelEvent("wheel", { deltaY: -300, cancelable: true }))),
      );
      await says(timeline, "0.00 ms to 6.28 s");
      await canvas.evaluate((it) => {
        const touch = (type, pointerId, x) =>
          it.dispatchEvent(new PointerEvent(type, { pointerId, clientX: it.getBoundingClientRect().x + x }));
        touch("pointerdown", 1, 0);
        touch("pointerdown", 2, 100);
        touch("pointermove", 2, 200);
      });
      await says(timeline, "0.00 ms to 3.14 s");
    }));

  test("keys alone get everywhere, keep the focus, and zoom on the selection", () =>
    visit(real, async (page) => {
      const press = async (...keys) => {
        for (const key of keys) await page.keyboard.press(key);
      };
      await tabTo(page, "Steps");
      await press("Enter");
      await tabTo(page, "Next");
      await press(...Array(12).fill("Enter"));
      assert.equal(await focused(page), "Next");
      await tabTo(page, "self");
      await press("Enter", "Enter");
      await tabTo(page, "keystoreLoader");
      await press("Enter");
      assert.equal(await focused(page), "keystoreLoader");
      await page.getByRole("link", { name: "Timeline", exact: true }).press("Enter");
      await tabTo(page, "Flame chart");
      await press(...Array(12).fill("+"));
      const rows = page.locator("section:visible tbody tr");
      await rows.filter({ hasText: "&entityManagerFactory" }).waitFor({ state: "detached" });
      await rows.filter({ hasText: "keystoreLoader" }).waitFor();
    }));
});
