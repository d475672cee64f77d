// On a page with [data-follow], each [data-live] part is replaced as the journal grows.
import { all, first } from "./find.js";
import { showTimes } from "./times.js";

/** @param {number} ms */
const pause = (ms) => new Promise((wake) => setTimeout(wake, ms));
/**
 * A form's own .id would be its field of that name.
 * @param {Element} element
 */
const idOf = (element) => element.getAttribute("id") ?? "";

// As the server wrote them, before any time was made local.
const written = new Map(all("[data-live]").map((part) => [idOf(part), part.innerHTML]));

/** @param {string} address */
async function read(address) {
  const response = await fetch(address, { headers: { "X-Refresh": "1" } });
  if (response.redirected) location.reload(); // to sign in again
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}

/** @param {HTMLElement} part */
function replace(part) {
  const shown = document.getElementById(idOf(part));
  if (!shown || written.get(idOf(part)) === part.innerHTML) return;
  written.set(idOf(part), part.innerHTML);
  const focused = first(":focus", shown)?.id;
  const ticked = all("[name=id]:checked", shown).map((box) => box.id);
  shown.replaceChildren(...part.childNodes);
  for (const id of ticked) document.getElementById(id)?.click();
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @param {HTMLElement} followed */
async function refresh(followed) {
  const page = new DOMParser().parseFromString(await read(followed.dataset.follow || location.href), "text/html");
  if (page.getElementById(idOf(followed))?.dataset.state !== followed.dataset.state) {
    followed.hidden = false;
    return;
  }
  all("[data-live]", page).forEach(replace);
  showTimes();
}

/** @param {HTMLElement} followed */
async function follow(followed) {
  for (let position = ""; ; await pause(500)) {
    // A browser has few connections to one host, so a hidden tab holds none for long.
    if (document.hidden) continue;
    try {
      const latest = await read(`${document.body.dataset.changes}?since=${position}`);
      if (latest !== position) await refresh(followed);
      position = latest;
    } catch {
      await pause(3000);
    }
  }
}

all("[data-follow]").forEach(follow);
