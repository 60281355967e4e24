// Finds names as they are, and as the reports print them: with their packages cut to a letter or left out, after `&`,
// or cut off.

/** @param {string} name */
export const withoutPackages = (name) => name.replace(/(?:[a-z0-9]+\.)+(?=[A-Z])/g, "");

/** @param {string} name In lower case. */
const squeezed = (name) => name.replace(/([a-z0-9])[a-z0-9]*\./g, "$1.");

/** @param {string} name */
const plain = (name) =>
  name
    .trim()
    .toLowerCase()
    .replace(/^&(?=.)|(?<=.)…$/g, "");

/**
 * Those whose name is the text, and then those that only hold it.
 * @template T
 * @param {T[]} all
 * @param {string} text
 * @param {(it: T) => string} nameOf
 * @param {(it: T) => string} textOf All that is searched, in lower case.
 * @returns {[T[], T[]]}
 */
export function search(all, text, nameOf, textOf = (it) => nameOf(it).toLowerCase()) {
  const form = /(?:^|[.-])[a-z0-9]\./.test(plain(text)) ? squeezed : (/** @type {string} */ it) => it;
  const wanted = form(plain(text));
  /** @type {[T[], T[]]} */
  const found = [[], []];
  for (const it of all) {
    if (form(textOf(it)).includes(wanted)) found[form(plain(nameOf(it))) === wanted ? 0 : 1].push(it);
  }
  return found;
}
