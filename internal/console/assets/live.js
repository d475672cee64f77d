// On a page with [data-follow], each [data-live] part is replaced as the journal grows.
import { showTimes } from "./times.js";

const followed = document.querySelector("[data-follow]");
const pause = (ms) => new Promise((wake) => setTimeout(wake, ms));
// A form's own .id would be its field of that name.
const idOf = (element) => element.getAttribute("id");
const parts = (page) => [...page.querySelectorAll("[data-live]")];
// As the server wrote them, before any time was made local.
const written = new Map(parts(document).map((part) => [idOf(part), part.innerHTML]));

async function read(address) {
  const response = await fetch(address, { headers: { "X-Refresh": "1" } });
  if (response.redirected) location.reload(); // to sign in again
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}

function replace(part) {
  const shown = document.getElementById(idOf(part));
  if (!shown || written.get(idOf(part)) === part.innerHTML) return;
  written.set(idOf(part), part.innerHTML);
  const focused = shown.contains(document.activeElement) && document.activeElement.id;
  const ticked = [...shown.querySelectorAll("[name=id]:checked")].map((box) => box.id);
  shown.replaceChildren(...part.childNodes);
  for (const id of ticked) document.getElementById(id)?.click();
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

async function refresh() {
  const page = new DOMParser().parseFromString(await read(followed.dataset.follow || location.href), "text/html");
  if (page.getElementById(idOf(followed))?.dataset.state !== followed.dataset.state) {
    followed.hidden = false;
    return;
  }
  parts(page).forEach(replace);
  showTimes();
}

async function follow() {
  for (let position = ""; ; await pause(500)) {
    // A browser has few connections to one host, so a hidden tab holds none for long.
    if (document.hidden) continue;
    try {
      const latest = await read(`${document.body.dataset.changes}?since=${position}`);
      if (latest !== position) await refresh();
      position = latest;
    } catch {
      await pause(3000);
    }
  }
}

if (followed) follow();
