// Every page works without this script. It adds confirmations, and keeps pages fresh.

document.addEventListener("submit", (event) => {
  const question = /** @type {HTMLFormElement} */ (event.target).dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

const REFRESH_MS = 3000;
/** The markup that each live part last came with, by its id. */
const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));
const isChat = document.querySelector(".thread") !== null;

function scrollToEnd() {
  scrollTo(0, document.documentElement.scrollHeight);
}

/** @param {Element} part */
function isInUse(part) {
  return part.querySelector("details[open]") || [...part.querySelectorAll("audio")].some((player) => !player.paused);
}

/** Swaps in the live parts that have changed. A reply that is being typed is outside them. */
async function refresh() {
  const answer = await fetch(location.href, { signal: AbortSignal.timeout(15_000) });
  if (answer.redirected) return location.assign(answer.url);
  if (!answer.ok) return;
  const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
  const wasAtEnd = scrollY + innerHeight > document.documentElement.scrollHeight - 80;
  for (const [id, markup] of shown) {
    const part = document.getElementById(id);
    const next = fresh.getElementById(id);
    if (!part || !next || next.innerHTML === markup || isInUse(part)) continue;
    shown.set(id, next.innerHTML);
    part.replaceWith(next);
    if (isChat && wasAtEnd) scrollToEnd();
  }
}

async function keepFresh() {
  // A phone's connection comes and goes, and the next round tries again.
  if (!document.hidden) await refresh().catch(() => {});
  setTimeout(keepFresh, REFRESH_MS);
}

if (shown.size > 0) setTimeout(keepFresh, REFRESH_MS);
if (isChat) scrollToEnd();
document.querySelector(".chips [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(/** @type {Node} */ (event.target))) menu.removeAttribute("open");
  }
});

const composer = document.querySelector(".composer");
const text = composer?.querySelector("textarea");
const count = composer?.querySelector("output");
if (text && count) {
  text.required = true;
  composer?.querySelector("[type=file]")?.addEventListener("change", (event) => {
    const photos = /** @type {HTMLInputElement} */ (event.target).files?.length ?? 0;
    count.value = photos > 0 ? String(photos) : "";
    text.required = photos === 0;
  });
}
