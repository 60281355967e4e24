// All that a person has chosen on the page. The address is its stored form: `#view?key=value&...`.

/**
 * @typedef {"view" | "theme" | "step" | "search" | "zoom" | "width" | "colour" | "sort" | "tree" | "open" | "page" |
 *   "library" | "order" | "find" | "draw" | "most"} Key
 * @typedef {Partial<Record<Key, string | number>>} Changes An empty value is a key's default.
 */

/** Browsers limit how often the address may change, and a zoom changes it with each frame. */
const STORE_AFTER_MS = 200;

/** @param {string} address */
export function parse(address) {
  const [, view, query] = /^#?([^?]*)\??(.*)$/s.exec(address) ?? [];
  return /** @type {Changes} */ ({ ...Object.fromEntries(new URLSearchParams(query)), view });
}

class State extends EventTarget {
  values = parse(location.hash);
  timer = 0;
  isWalking = false;

  constructor() {
    super();
    addEventListener("hashchange", () => {
      clearTimeout(this.timer);
      // Back is not meant to undo the theme.
      const theme = this.get("theme");
      this.values = parse(location.hash);
      this.isWalking = false;
      this.adjust(theme ? { theme } : {});
      scrollTo(0, history.state?.scroll ?? 0);
    });
    history.scrollRestoration = "manual";
  }

  /** @param {Key} key */
  get(key) {
    return String(this.values[key] ?? "");
  }

  /** @param {Changes} changes */
  address(changes = {}) {
    const { view, ...rest } = { ...this.values, ...changes };
    const query = new URLSearchParams(Object.entries(rest).flatMap(([key, it]) => (it === "" ? [] : [[key, `${it}`]])));
    return `#${view}${query.size ? `?${query}` : ""}`;
  }

  /**
   * A change that Back undoes.
   * @param {Changes} changes
   */
  go(changes) {
    clearTimeout(this.timer);
    this.isWalking = false;
    history.replaceState({ scroll: scrollY }, "", this.address());
    if (this.address(changes) !== this.address()) history.pushState(null, "", this.address(changes));
    this.change(changes);
  }

  /**
   * One of a run of changes that Back undoes together, such as the steps that an arrow key passes.
   * @param {Changes} changes
   */
  walk(changes) {
    if (this.isWalking) this.adjust(changes);
    else this.go(changes);
    this.isWalking = true;
  }

  /**
   * One of many small ones, such as a letter of a search.
   * @param {Changes} changes
   */
  adjust(changes) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.store(), STORE_AFTER_MS);
    this.change(changes);
  }

  store() {
    clearTimeout(this.timer);
    if (this.address() !== (location.hash || "#")) history.replaceState(history.state, "", this.address());
  }

  /** @param {Changes} changes */
  change(changes) {
    Object.assign(this.values, changes);
    this.dispatchEvent(new Event("change"));
  }
}

export const state = new State();

/**
 * Gives a function that runs `work` if one of these keys has changed since it last did.
 * @param {Key[]} keys
 * @param {() => void} work
 */
export function whenChanged(keys, work) {
  /** @type {string | undefined} */
  let last;
  return () => {
    const now = JSON.stringify(keys.map((key) => state.get(key)));
    if (now === last) return;
    last = now;
    work();
  };
}
