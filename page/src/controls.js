// Controls that show one key of the state, and change it.

import { button, html } from "#dom";
import { state } from "#state";

/** @import { Changes, Key } from "#state" */

/** @param {() => void} show */
function follow(show) {
  state.addEventListener("change", show);
  show();
}

/**
 * @param {string} text
 * @param {Key} key
 * @param {Changes} resets
 */
export function toggle(text, key, resets) {
  const element = button(text, () => state.go({ ...resets, [key]: state.get(key) ? "" : 1 }));
  follow(() => (element.ariaPressed = String(Boolean(state.get(key)))));
  return element;
}

/**
 * @param {string} title
 * @param {Key} key
 * @param {[string, string][]} options Each value with its words. The first is the default.
 * @param {Changes} resets
 */
export function choice(title, key, options, resets) {
  const select = html("select", {}, ...options.map(([value, words]) => html("option", { value }, words)));
  select.addEventListener("change", () => state.go({ ...resets, [key]: select.value }));
  follow(
    () =>
      (select.selectedIndex = Math.max(
        0,
        options.findIndex(([value]) => value === state.get(key)),
      )),
  );
  return html("label", {}, `${title} `, select);
}

/**
 * @param {string} placeholder
 * @param {Key} key
 * @param {() => void} onEnter
 */
export function searchBox(placeholder, key, onEnter) {
  const input = html("input", { type: "search", placeholder, "aria-label": "Search" });
  input.addEventListener("input", () => state.adjust({ [key]: input.value, page: "" }));
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    // Or the key would go on to press whatever gets the focus.
    event.preventDefault();
    onEnter();
  });
  follow(() => input.value !== state.get(key) && (input.value = state.get(key)));
  return input;
}
