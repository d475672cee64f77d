// No single key decides: it takes the focus to a button or a field, and Enter does the rest.
import { all, first } from "./find.js";

/** @param {string} selector */
const inFocusedRow = (selector) => first(selector, document.activeElement?.closest("li"));

/** @param {number} by */
function step(by) {
  const rows = all("[data-row]");
  const at = rows.findIndex((row) => row === inFocusedRow("[data-row]"));
  rows[Math.max(0, Math.min(at + by, rows.length - 1))]?.focus();
}

/** @type {Record<string, () => void>} */
const shortcuts = {
  j: () => step(1),
  k: () => step(-1),
  x: () => inFocusedRow("[name=id]")?.click(),
  X: () => first("[data-all]", document)?.click(),
  "?": () => first("#shortcuts", document)?.togglePopover(),
};

/** @param {string} key */
function marked(key) {
  const target = first(`[data-key="${CSS.escape(key)}"]`, document);
  return target && (() => (target.matches("a, [data-press]") ? target.click() : target.focus()));
}

document.addEventListener("keydown", (event) => {
  const typing = first(":focus:is(input:not([type=checkbox]), textarea, select)", document);
  if (typing && event.key === "Escape") typing.blur();
  // A stray key must not lead away from what was typed, or from what is shown only once.
  const leaving = event.key === "i" || event.key === "/";
  if (leaving && first(".field, [name=again], #once", document)) return;
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const act = shortcuts[event.key] ?? marked(event.key);
  if (act) {
    event.preventDefault();
    act();
  }
});
