// Every page works without this script. It adds confirmations, keeps drafts, and keeps pages fresh.

document.addEventListener("submit", (event) => {
  const question = /** @type {HTMLFormElement} */ (event.target).dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// The second tap of a double tap can land on the next page, where the same spot is another order.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && /** @type {Element} */ (event.target).closest("form button")) event.preventDefault();
});

/**
 * A part's markup without the values that differ each time that it is drawn.
 * @param {Element} part
 */
function markupOf(part) {
  return part.innerHTML.replaceAll(/name="(csrf|nonce)" value="[^"]*"/g, "");
}

const REFRESH_MS = 3000;
/** The markup that each live part last came with, by its id. */
const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, markupOf(part)]));
const isChat = document.querySelector(".thread") !== null;

/** A refused form is drawn at the address that it was posted to, which cannot be fetched. */
const address = /** @type {HTMLElement | null} */ (document.querySelector("[data-address]"))?.dataset.address || location.href;

function scrollToEnd() {
  scrollTo(0, document.documentElement.scrollHeight);
}

/** @param {Element} part */
function isInUse(part) {
  return part.querySelector("details[open]") || [...part.querySelectorAll("audio")].some((player) => !player.paused);
}

/** Swaps in the live parts that have changed. */
async function refresh() {
  const answer = await fetch(address, { signal: AbortSignal.timeout(15_000) });
  if (answer.redirected) return location.assign(answer.url);
  if (!answer.ok) return;
  const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
  const wasAtEnd = scrollY + innerHeight > document.documentElement.scrollHeight - 80;
  for (const [id, markup] of shown) {
    const part = document.getElementById(id);
    const next = fresh.getElementById(id);
    if (!part || !next || markupOf(next) === markup || isInUse(part)) continue;
    shown.set(id, markupOf(next));
    part.replaceWith(next);
    prepareComposer();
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

const DRAFT = `draft ${new URL(address, location.href).pathname}`;
const SENT = `${DRAFT} sent`;

/** Brings back the reply that was being typed, unless it has been sent since. */
function prepareComposer() {
  const composer = /** @type {HTMLFormElement | null} */ (document.querySelector("#reply .composer"));
  const text = composer?.querySelector("textarea");
  const count = composer?.querySelector("output");
  if (!composer || !text || !count || text.oninput) return;
  text.required = true;
  text.value ||= sessionStorage.getItem(DRAFT) ?? "";
  text.oninput = () => sessionStorage.setItem(DRAFT, text.value);
  composer.onsubmit = () => sessionStorage.setItem(SENT, "yes");
  composer.querySelector("[type=file]")?.addEventListener("change", (event) => {
    const photos = /** @type {HTMLInputElement} */ (event.target).files?.length ?? 0;
    count.value = photos > 0 ? String(photos) : "";
    text.required = photos === 0;
  });
}

// Only the server's redirect shows that a reply arrived. After a lost network and Back there is none.
const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
if (sessionStorage.getItem(SENT) && arrival?.redirectCount) sessionStorage.removeItem(DRAFT);
sessionStorage.removeItem(SENT);
prepareComposer();

document.querySelector("[data-print]")?.addEventListener("click", () => print());
