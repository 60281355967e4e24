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
 * @param {string} text
 * @param {(isOn: boolean) => void} action
 */
export function toggle(text, action) {
  const flip = () => {
    element.ariaPressed = String(element.ariaPressed !== "true");
    action(element.ariaPressed === "true");
  };
  const element = button(text, flip, { "aria-pressed": "false" });
  return element;
}

/** @param {(text: string) => void} action It gets the text in lower case. */
export function searchBox(action) {
  const input = html("input", { type: "search", placeholder: "Search names and tags", "aria-label": "Search" });
  input.addEventListener("input", () => action(input.value.trim().toLowerCase()));
  return input;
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
  document.body.append(tip);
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
