// Two phones and one customer, who writes the same thing on both. All that is shown, the verdicts
// too, is read from the simulator's screens.

import { byId, control, overtook, showComposer, showPhone, showProfiles } from "/sim/phone.js";

/** @import { Button, OnTap, PhoneScreen, Setup } from "/sim/phone.js" */

/** A bot that has sent nothing by then has failed, or has left the chat to a person. */
const GIVE_UP_MS = 15_000;

/** @param {string} path */
const load = async (path) => (await fetch(path)).json();
/** @type {[Setup, Record<string, string>]} */
const [setup, accounts] = await Promise.all([load("/sim/setup"), load("/demo/accounts")]);
const customer = new URLSearchParams(location.search).get("customer") ?? String(Date.now());
/** The latest screen of each account. @type {Map<string, PhoneScreen>} */
const screens = new Map();

/**
 * How the reply to the last message stands at `now`, on the simulator's clock.
 * @param {PhoneScreen} screen @param {number} now
 */
function judge({ bubbles, on_the_way }, now) {
  const asked = bubbles.findLastIndex(({ author }) => author === "customer");
  if (asked < 0) return { state: "ready", words: "Ready", ms: 0 };
  const reply = bubbles.slice(asked + 1);
  const waited = now - bubbles[asked].shown_at;
  // The shop always ends with words, so photos alone are not yet a whole reply.
  if (on_the_way > 0 || reply.every(({ kind }) => kind === "image")) {
    if (on_the_way === 0 && waited > GIVE_UP_MS) {
      return { state: "silent", words: reply.length ? "No more came" : "No reply", ms: GIVE_UP_MS };
    }
    return { state: "waiting", words: "Waiting…", ms: waited };
  }
  const ms = reply[reply.length - 1].shown_at - bubbles[asked].shown_at;
  if (reply.some((bubble, at) => overtook(bubble, reply.slice(at + 1)))) {
    return { state: "disordered", words: "✕ Out of order", ms };
  }
  return { state: "ordered", words: reply.length > 1 ? "✓ In order" : "✓ Answered", ms };
}

/** What Kramik holds the next message for, by the best signal that Meta gives. @type {Record<string, string>} */
const REASONS = {
  receipts: "Kramik holds the next message until Meta says that the last was delivered.",
  echoes: "Meta gives no receipts here, so Kramik waits for the last message's echo.",
  nothing: "Meta gives no echoes or receipts here, so Kramik waits out one slow trip.",
};

/** @returns {Promise<string>} */
const signals = async () => (await fetch("/demo/signals", { method: "POST" })).json();

/** The reason stays until the next question, since most waits are too short to read it in. @param {PhoneScreen} screen */
async function explain(screen) {
  const last = screen.bubbles.at(-1);
  if (last?.author === "customer") byId("why").textContent = "";
  else if (last?.kind === "image" && !byId("why").textContent) byId("why").textContent = REASONS[await signals()] ?? "";
}

/** Returns the function that takes each new screen. @param {HTMLElement} phone */
function stopwatch(phone) {
  const [verdict, dial] = [".verdict", ".stopwatch"].map((name) => /** @type {Element} */ (phone.querySelector(name)));
  let frame = 0;
  return (/** @type {PhoneScreen} */ screen) => {
    const heardAt = performance.now();
    const tick = () => {
      const { state, words, ms } = judge(screen, screen.now + performance.now() - heardAt);
      phone.dataset.state = state;
      dial.textContent = `${(ms / 1000).toFixed(2)} s`;
      if (verdict.textContent !== words) verdict.textContent = words;
      if (state === "waiting") frame = requestAnimationFrame(tick);
    };
    cancelAnimationFrame(frame);
    tick();
  };
}

/** The same button on another phone, where it can carry another payload. @param {string} account @param {Button} tapped */
function twin(account, tapped) {
  const offered = (screens.get(account)?.bubbles ?? [])
    .flatMap(({ buttons, quick_replies, cards }) => [...buttons, ...quick_replies, ...cards.flatMap((card) => card.buttons)])
    .filter(({ title }) => title === tapped.title);
  return offered.find(({ payload }) => payload === tapped.payload) ?? offered.at(-1) ?? tapped;
}

/** @type {OnTap} */
function tapBoth(name, tapped) {
  for (const account of Object.values(accounts)) {
    const { title, payload } = twin(account, tapped);
    control(name, { account, customer, title, payload });
  }
}

// With the customer in the address, a reload keeps the conversation.
history.replaceState(null, "", `/?${new URLSearchParams({ customer })}`);
for (const [side, account] of Object.entries(accounts)) {
  const time = stopwatch(byId(side));
  showPhone(/** @type {HTMLElement} */ (byId(side).querySelector(".chat")), { account, customer }, {
    onTap: tapBoth,
    onScreen(screen) {
      screens.set(account, screen);
      time(screen);
      if (side === "kramik") explain(screen);
    },
  });
}
showProfiles(setup);
showComposer(setup.suggestions, (text) => {
  signals();
  for (const account of Object.values(accounts)) control("say", { account, customer, text });
});
