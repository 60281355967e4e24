// What each view shows, and that all can be read on any screen, in both themes.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertAccessible,
  assertFits,
  coldstart,
  everywhere,
  inProject,
  pageOf,
  says,
  screenshot,
  shell,
  view,
  worked,
  write,
} from "./browser.js";
import { failed, service, wired } from "./starts.js";

function sized() {
  const probe = "--probe=periodSeconds=1,failureThreshold=2";
  const program = "import time\nwhile time.process_time() < 0.4: pass";
  return pageOf(
    "size",
    "--limits=20m,200m,500m,600m,700m,800m,900m,1",
    "--runs=1",
    "--timeout=6s",
    probe,
    "--",
    "python3",
    "-c",
    program,
  );
}

function bisected() {
  shell(`git init -q repo; cd repo
    for megabytes in 50 50 50 50 broken 50 50 60 60; do
      echo $megabytes > size; git add -A; git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m "<b>Take $megabytes megabytes, in a subject that is not short at all"
    done`);
  const tell = "@coldstart/1 1 1 1";
  const program = `test $(cat size) -gt 0 && printf '${tell} fact work.allocatedBytes %s000000\\n${tell} ready\\n' $(cat size) >> $COLDSTART_EVENTS`;
  return pageOf("bisect", "HEAD~8", "HEAD", "--cwd=repo", "--", "sh", "-c", program);
}

function asked() {
  write("report.py", "import time\ntime.sleep(0.3)");
  const server = `import http.server as h
class Handler(h.BaseHTTPRequestHandler):
    def do_GET(self):
        import report
        self.send_response(204); self.end_headers()
h.HTTPServer(('127.0.0.1', 0), Handler).serve_forever()`;
  return pageOf("run", "--ready-listen", "--first-request=/report", "--", "python3", write("server.py", server));
}

function tuned() {
  const program = write("slow.py", "import sys, time\ntime.sleep(0.8 - 0.35 * len(sys._xoptions))");
  return pageOf("tune", "--runs=3", "--only=one", "--try=one=-Xone", "--try=other=-Xother", "--", "python3", program);
}

function checked() {
  for (const more of [0, 20]) coldstart("baseline", service(more));
  return pageOf("check", service(800));
}

const pages = {
  service: pageOf("show", service()),
  real: pageOf("show", inProject("tests/fixtures/sampled/start.events")),
  failed: pageOf("show", failed()),
  wired: pageOf("show", wired()),
  checked: checked(),
  size: sized(),
  bisect: bisected(),
  asked: asked(),
  tune: tuned(),
  compare: pageOf("compare", "--runs=3", "--ready-exit", "true", "sleep 0.05"),
  ...Object.fromEntries(
    ["every-verdict", "creep", "three-writes"].map((it) => [it, pageOf("trend", worked(`trend-${it}`))]),
  ),
};

/** Each view once. */
const VIEWS = {
  service: ["Work", "Libraries", "Code", "Contexts"],
  real: ["Overview", "Timeline", "Steps"],
  failed: ["Overview", "Timeline"],
  wired: ["Wiring"],
  checked: ["Change", "Timeline", "Trend"],
  size: ["Size"],
  bisect: ["Bisect"],
  asked: ["Requests"],
  tune: ["Tune"],
  compare: ["Compare"],
  "every-verdict": ["Trend"],
  creep: ["Trend"],
  "three-writes": ["Trend"],
};

const text = (locator) => locator.evaluate((it) => it.textContent);
const boxes = (locator) => locator.evaluateAll((all) => all.map((it) => it.getBoundingClientRect().toJSON()));

/** Red, green and blue, in the first row of steps at that share of the width. */
function colourAt(canvas, share, row = 0) {
  const read = async (it, [share, y]) => {
    await new Promise(requestAnimationFrame);
    const pen = new OffscreenCanvas(it.width, it.height).getContext("2d");
    pen.drawImage(it, 0, 0);
    return [...pen.getImageData(Math.round(share * it.width), y * devicePixelRatio, 1, 1).data].slice(0, 3);
  };
  return canvas.evaluate(read, [share, 90 + 22 * row]);
}

everywhere((visit, screen, browser) => {
  for (const [name, titles] of Object.entries(VIEWS)) {
    test(`${name} fits the screen and is accessible, in both themes`, () =>
      visit(pages[name], async (page) => {
        for (const theme of ["light", "dark"]) {
          for (const title of titles) {
            await view(page, title);
            await assertFits(page);
            await screenshot(page, `${browser}-${screen}-${theme}-${name}-${title}`);
            await assertAccessible(page);
          }
          await page.getByLabel("Switch between light and dark").click();
        }
      }));
  }

  test("the overview opens with the finding, and the next thing to do", () =>
    visit(pages.service, async (page) => {
      const lines = await page.locator("section:visible h1 ~ p").allTextContents();
      assert.match(
        lines[0],
        /^Your own code takes .*Prices.java:9.* The largest culprit is pool, with 600 ms \(60%\).$/,
      );
      assert.match(lines[1], /^Next: open Prices.java:9/);
    }));

  test("a gap that is the largest culprit is called one", () =>
    visit(pages.real, (page) => page.getByText('The largest culprit is the gap "before Spring", with').waitFor()));

  test("work, libraries, code and contexts", () =>
    visit(pages.service, async (page) => {
      assert.match(await text(await view(page, "Work")), /Steps, by allocation\s*prices\s*37 MB/);
      assert.match(await text(await view(page, "Code")), /org.pool.Pool.fill\s*600 ms/);
      const [first, second] = await boxes((await view(page, "Contexts")).locator(".bars i"));
      assert.ok(Math.abs(first.right - second.left) < 2 && Math.abs(second.width / first.width - 9) < 0.5);

      const libraries = await view(page, "Libraries");
      await libraries.getByRole("button", { name: "application" }).press("Enter");
      assert.match(await text(libraries.locator(".inside")), /4 classes.*prices300 ms.*com.shop.Prices.parse2\d\d/);
      await libraries.getByRole("link", { name: "prices" }).click();
      const timeline = page.locator("section:visible");
      assert.match(await text(timeline.locator(".cause")), /computing 100%.*Prices.java:9\) \((79|80|81)%\)/);
      await timeline.getByLabel("Width").selectOption("allocation");
      await says(timeline, "0.00 MB to 40.00 MB");
    }));

  test("a failed start marks the step that threw, and its wiring is called partial", () =>
    visit(pages.failed, async (page) => {
      await page.getByText("It went wrong in thrower.").waitFor();
      const timeline = await view(page, "Timeline");
      assert.match(await text(timeline.locator(".details")), /^thrower.*threw/);
      const isRed = async (share, row) => `${await colourAt(timeline.locator("canvas"), share, row)}` === "245,155,155";
      assert.deepEqual([await isRed(0.85, 2), await isRed(0.85, 1), await isRed(0.25, 2)], [true, false, false]);
      await (await view(page, "Wiring")).getByText("edges are missing").waitFor();
    }));

  test("a failed check is drawn in the trend, and its flame chart is coloured by the change", () =>
    visit(pages.checked, async (page) => {
      const trend = await view(page, "Trend");
      assert.match(await text(trend.locator("h1.bad")), /^This run fails the gate work: more work: prices/);
      const [[mark], points] = [await boxes(trend.locator(".checked.bad path")), await boxes(trend.locator(".point"))];
      assert.ok(points.length === 2 && points.every((it) => it.x < mark.x && it.y > mark.y));
      await trend.locator(".panel:last-of-type .checked").focus();
      assert.match(await text(page.getByRole("tooltip")), /^This run: 840 MB, FAIL/);

      const timeline = await view(page, "Timeline");
      const redness = async (share) =>
        (await colourAt(timeline.locator("canvas"), share)).reduce((red, it, at) => (at === 2 ? red - it : red));
      assert.ok((await redness(0.97)) > 80 && (await redness(0.35)) < 0);
      await timeline.getByLabel("Width").selectOption("allocation");
      await timeline.getByRole("button", { name: "prices" }).click();
      assert.match(await text(timeline.locator(".details")), /change in allocation\+780.00 MB, from 57.00 MB/);
      assert.ok((await redness(0.9)) > 80);
    }));

  test("each band of the trend has its own look, a whole name, a key and a tip", () =>
    visit(pages["every-verdict"], async (page) => {
      const names = ["unknown", "grew", "unexplained", "faster", "unexplained"];
      assert.deepEqual(await page.locator(".band text").allTextContents(), names);
      const colours = await page.locator(".band").evaluateAll((all) => all.map((it) => getComputedStyle(it).color));
      assert.equal(new Set(colours).size, 4);
      assert.match(
        await text(page.locator(".chart .legend")),
        /unexplained: slower.*grew: slower.*unknown: slower.*faster/,
      );
      await page.locator(".band").nth(1).focus();
      assert.match(await text(page.getByRole("tooltip")), /^grew.*more beans/);
      const [[time], beans] = [await boxes(page.locator(".time")), await boxes(page.locator(".beans"))];
      assert.ok(beans.every((it) => it.top > time.bottom));
      for (const panel of await page.locator(".panel").all()) assert.ok((await panel.locator(".tick").count()) >= 2);
    }));

  test("each limit of size has its bar and its labels, and a line shows where the probe gives up", () =>
    visit(pages.size, async (page) => {
      const [slow, ...faster] = await boxes(page.locator(".bars i"));
      assert.ok(slow.width > faster.at(-1).width);
      const labels = await boxes(page.locator(".bars > span:not(.meter)"));
      const isApart = (a, b) => a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top;
      assert.ok(labels.length === 16 && labels.every((a, at) => labels.slice(0, at).every((b) => isApart(a, b))));
      assert.match(await text(page.locator(".bars")), /20m\s*not ready/);
      assert.match(await text(page.locator(".bars + p")), /give up at 1.00 s/);
    }));

  test("the settings of size and the command of tune come first, with a button to copy", async () => {
    for (const [file, start] of [
      [pages.size, "startupProbe"],
      [pages.tune, "python3 -X"],
    ]) {
      await visit(file, async (page) => {
        const first = page.locator(".card").first();
        await first.getByRole("button", { name: "Copy" }).click();
        assert.ok((await page.evaluate(() => getSelection().toString())).includes(start));
      });
    }
  });

  test("the commits of bisect, the ladder of tune, and the first request", async () => {
    await visit(pages.bisect, async (page) => {
      assert.match(await text(page.locator(".bars > .bad").first()), /^\w{7} <b>Take 60 megabytes, .* at all$/);
      assert.match(await text(page.locator(".bars")), /broken.*at all\s*skipped/);
      assert.equal(await page.locator(".bars i").count(), (await page.locator(".bars .meter").count()) - 1);
      assert.deepEqual(await page.locator(".scale span").allTextContents(), ["45 MB", "60 MB"]);
    });
    await visit(pages.tune, async (page) => {
      const [given, one, both] = (await boxes(page.locator(".bars i"))).map((it) => it.width);
      assert.ok(given > one && one > both);
    });
    await visit(pages.asked, async (page) => {
      const requests = await view(page, "Requests");
      const [first, warm] = await boxes(requests.locator(".bars i"));
      assert.ok(first.width > 3 * warm.width);
      assert.match(await text(requests.locator("tbody tr").first()), /^\s*report.*module/s);
    });
  });
});
