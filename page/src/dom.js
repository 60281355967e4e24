// Builds elements. Text only ever goes in as text.

/** @typedef {Record<string, string | number | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} text
 * @param {() => void} action
 * @param {Attributes} attributes
 */
export function button(text, action, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, text);
  element.addEventListener("click", action);
  return element;
}

/**
 * Replaces all that is in a place. The focus goes to the new element with the old one's `data-key`, or else to the first.
 * @param {Element} place
 * @param {(Node | string)[]} children
 */
export function redraw(place, ...children) {
  const focused = place.contains(document.activeElement) ? document.activeElement : null;
  place.replaceChildren(...children);
  if (!focused) return;
  const all = /** @type {HTMLElement[]} */ ([...place.querySelectorAll("button, a, [tabindex]")]);
  (all.find((it) => it.dataset.key === focused.getAttribute("data-key")) ?? all[0])?.focus();
}

/** @param {[string, string][]} keys Each with the variable of its colour. */
export function legend(keys, help = "") {
  const drawn = keys.map(([colour, name]) =>
    html("span", {}, html("i", { style: `background:var(--${colour})` }), name),
  );
  return html("div", { class: "legend" }, ...drawn, html("span", {}, help));
}

/** @param {[string, string | null | undefined][]} facts Those without a value are left out. */
export function factList(facts) {
  const pairs = facts.flatMap(([name, value]) => (value ? [html("dt", {}, name), html("dd", {}, value)] : []));
  return html("dl", {}, ...pairs);
}

const tip = html("div", { id: "tip", class: "card", role: "tooltip", hidden: "" });

/**
 * @param {number} x
 * @param {number} y
 * @param {Node[]} content
 */
export function showTip(x, y, ...content) {
  document.querySelector("main")?.append(tip);
  tip.replaceChildren(...content);
  tip.hidden = false;
  tip.style.left = "0";
  const { width, height } = tip.getBoundingClientRect();
  tip.style.left = `${Math.max(4, Math.min(x + 12, innerWidth - width - 20))}px`;
  tip.style.top = `${y + 16 + height < innerHeight ? y + 16 : Math.max(4, y - height - 12)}px`;
}

export function hideTip() {
  tip.hidden = true;
}

/**
 * For the pointer, a finger and the keyboard alike.
 * @param {Element} element
 * @param {() => Node[]} content
 */
export function withTip(element, content) {
  const explain = () => {
    const { x, y, width } = element.getBoundingClientRect();
    showTip(x + width / 2, Math.max(0, y) + 8, ...content());
  };
  for (const type of ["pointerenter", "focus", "click"]) element.addEventListener(type, explain);
  for (const type of ["pointerleave", "blur"]) element.addEventListener(type, hideTip);
  return element;
}
