// No single key decides: it takes the focus to a button or a field, and Enter does the rest.

function step(by) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const at = rows.indexOf(document.activeElement.closest("li")?.querySelector("[data-row]"));
  rows[Math.max(0, Math.min(at + by, rows.length - 1))]?.focus();
}

const shortcuts = {
  j: () => step(1),
  k: () => step(-1),
  x: () => document.activeElement.closest("li")?.querySelector("[name=id]")?.click(),
  X: () => document.querySelector("[data-all]")?.click(),
  "?": () => document.getElementById("shortcuts")?.togglePopover(),
};

function marked(key) {
  const target = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  return target && (() => (target.matches("a, [data-press]") ? target.click() : target.focus()));
}

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  // On a form, a stray key must not lead away from what was typed.
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector(".field")) return;
  const act = shortcuts[event.key] ?? marked(event.key);
  if (act) {
    event.preventDefault();
    act();
  }
});
