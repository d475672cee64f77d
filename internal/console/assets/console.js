import { all } from "./find.js";
import { showTimes } from "./times.js";
import "./live.js";
import "./keys.js";

showTimes();
setInterval(showTimes, 10_000);

for (const button of all("[data-copy]")) {
  button.hidden = !navigator.clipboard; // which plain HTTP lacks
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById("once")?.textContent ?? "");
    button.textContent = "Copied";
  });
}

// Loading a page that shows a secret once must not make another.
for (const done of all("#done")) history.replaceState(null, "", done.getAttribute("href"));

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLInputElement && target.matches("[data-all]")) {
    for (const box of /** @type {HTMLInputElement[]} */ (all("[name=id]"))) box.checked = target.checked;
  }
});

// A double click must not post twice. The Back button may bring the page back, so the guard ends then.
let posting = false;
addEventListener("pageshow", () => (posting = false));
document.addEventListener("submit", (event) => {
  if (!(event.target instanceof HTMLFormElement) || event.target.method !== "post") return;
  if (posting) event.preventDefault();
  posting = true;
  setTimeout(() => (posting = false), 5000);
});
