/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {T[]}
 */
export function all(selector, within = document) {
  return /** @type {T[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * @param {string} selector
 * @param {ParentNode | null | undefined} within
 * @returns {HTMLElement | null}
 */
export function first(selector, within) {
  return within?.querySelector(selector) ?? null;
}
