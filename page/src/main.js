// Shows one view at a time. The page holds its answer as plain HTML, and this adds the charts.

import { button, hideTip } from "#dom";
import { LibrariesView } from "#libraries";
import { Run } from "#run";
import { parse, state, whenChanged } from "#state";
import { StepsView } from "#steps";
import { TimelineView } from "#timeline";
import { drawTrend } from "#trend";
import { WiringView } from "#wiring";

/**
 * @typedef {object} PageData
 * @property {import("#run").RunData | null} run
 * @property {import("#libraries").LibraryData[]} libraries
 * @property {import("#trend").TrendData[]} trends
 * @property {import("#pictures").WiringData | null} wiring
 */

/** @type {PageData} */
const pageData = JSON.parse(document.getElementById("data")?.textContent ?? "");
const sections = [...document.querySelectorAll("section")];
const tabs = [...document.querySelectorAll("nav a")];
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** @type {Run | undefined} */
let sharedRun;
/** @type {Map<HTMLElement, {update(): void} | undefined>} */
const views = new Map();

const current = () => sections.find((section) => section.dataset.view === state.get("view")) ?? sections[0];

/**
 * A view is built when it is first opened, so that a huge run does not hold up the answer.
 * @param {HTMLElement} section
 */
function buildView(section) {
  section.querySelectorAll(".chart").forEach((place, index) => drawTrend(place, pageData.trends[index]));
  const graph = section.querySelector(".graph");
  if (graph instanceof HTMLElement && pageData.wiring) return new WiringView(graph, pageData.wiring);
  if (section.dataset.view === "libraries") return new LibrariesView(section, pageData.libraries);
  const View = { timeline: TimelineView, steps: StepsView }[section.dataset.view ?? ""];
  if (!View || !pageData.run) return undefined;
  sharedRun ??= new Run(pageData.run);
  return new View(section, sharedRun);
}

const showTheme = whenChanged(["theme"], () => {
  document.documentElement.dataset.theme = state.get("theme");
  dispatchEvent(new Event("theme"));
});

const openView = whenChanged(["view"], () => {
  const shown = current();
  const hadFocus = sections.some((it) => it !== shown && it.contains(document.activeElement));
  sections.forEach((section, at) => {
    section.hidden = section !== shown;
    tabs[at].ariaCurrent = section === shown ? "page" : null;
  });
  hideTip();
  if (!views.has(shown)) views.set(shown, buildView(shown));
  if (!hadFocus) return;
  scrollTo(0, 0);
  (shown.querySelector("canvas") ?? shown).focus({ preventScroll: true });
});

function update() {
  showTheme();
  openView();
  views.get(current())?.update();
}

/**
 * A link changes only what it names. One to a step also ends the zoom and the search, which could hide that.
 * @param {MouseEvent} event
 */
function followLink(event) {
  const address = event.target instanceof Element && event.target.closest("a")?.getAttribute("href");
  if (!address || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const changes = parse(address);
  state.go(changes.step ? { zoom: "", search: "", width: "", ...changes } : changes);
  if (changes.draw) document.querySelector(".graph")?.scrollIntoView();
}

/**
 * A page that is not served securely has no clipboard, so the text is selected too.
 * @param {Element} text
 */
function addCopyButton(text) {
  const copy = button("Copy", async () => {
    getSelection()?.selectAllChildren(text);
    await navigator.clipboard?.writeText(text.textContent);
    if (navigator.clipboard) copy.textContent = "Copied";
  });
  text.parentElement?.prepend(copy);
}

function flipTheme() {
  const isDark = state.get("theme") ? state.get("theme") === "dark" : prefersDark.matches;
  state.adjust({ theme: isDark ? "light" : "dark" });
  state.store();
}

prefersDark.addEventListener("change", () => dispatchEvent(new Event("theme")));
document.querySelector("header")?.append(button("◐", flipTheme, { "aria-label": "Switch between light and dark" }));
document.querySelectorAll(".snippet pre").forEach(addCopyButton);
addEventListener("click", followLink);
addEventListener("keydown", ({ key }) => key === "Escape" && hideTip());
state.addEventListener("change", update);
update();
