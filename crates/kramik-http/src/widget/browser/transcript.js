// Draws the chat: the server's bubbles in its order, and after them what it does not have yet.
//
// Invariant: a bubble is drawn only after the photos before it have loaded, failed or run out of time.

/** @import { Bubble, Content, Outgoing } from './types.js' */
import { card, showOffers } from './cards.js';
import { make, spoken, words } from './elements.js';
import { forgetMedia, medium } from './media.js';
import { dropWaiting, isSafe, isStalled, sendAgain, waiting } from './outbox.js';
import { ownPicture } from './pictures.js';
import { choices, dots, log, markUnread, panel, title } from './screen.js';
import { revealNewest } from './scrolling.js';
import { t } from './settings.js';
import { noteSeen, whenSeen } from './sight.js';
import { sleep } from './signals.js';
import { action, settle, unlock } from './taps.js';

const PHOTO_DEADLINE_MS = 8000;

let drawn = Promise.resolve();
/** @type {Set<HTMLElement>} Rows that wait for photos. */
const undrawn = new Set();
/** @type {Map<string, HTMLElement>} The visitor's rows, by message id. */
const ownRows = new Map();
let showsTyping = false;

/** @param {HTMLElement} row Goes above the messages that the server has not listed yet. */
const place = (row) => log.insertBefore(row, log.querySelector('.unlisted'));

/** Whether a message has left, or is about to, and the server has not listed it. */
export const awaitsListing = () => Boolean(log.querySelector('.unlisted:not(.stopped)'));

export const isBlank = () => !ownRows.size && !undrawn.size && !log.firstChild;

export function showTyping(isTyping = showsTyping) {
  showsTyping = isTyping;
  dots.hidden = !isTyping && !undrawn.size;
}

/** @type {(id: string, content: Content, hasPicture?: boolean) => HTMLElement} */
function ownRow(id, { text, picture }, hasPicture = Boolean(picture)) {
  const row = ownRows.get(id) ?? make('div', { class: 'row mine' }, spoken(t('You:', 'तपाईं:')), hasPicture ? ownPicture(id, picture) : '', text && words(text));
  ownRows.set(id, row);
  return row;
}

/** @param {Outgoing} outgoing The buttons under a message that has not gone. */
function troubleButtons(outgoing) {
  /** @type {(label: string, onclick: () => void) => HTMLElement} */
  const button = (label, onclick) => Object.assign(make('button', { class: 'retry' }, label), { onclick });
  const again = () => sendAgain(outgoing);
  if (outgoing.isStopped) return [button(t('Not sent. Try again', 'गएन। फेरि पठाउनुहोस्'), again), button(t('Delete', 'हटाउनुहोस्'), () => (ownRows.get(outgoing.message.id)?.remove(), dropWaiting(outgoing.message.id)))];
  if (!isStalled()) return [];
  return [button(isSafe(outgoing) ? t('Waiting for the network', 'इन्टरनेट पर्खँदै') : t('Waiting for the network. Keep this page open', 'इन्टरनेट पर्खँदै। यो पेज खुला राख्नुहोस्'), again)];
}

/** Brings the visitor's rows into step with the outbox. */
export function showOutbox() {
  const all = new Map(waiting().map((outgoing) => [outgoing.message.id, outgoing]));
  for (const [id, { message }] of all) {
    if (ownRows.has(id)) continue;
    log.appendChild(ownRow(id, message)).classList.add('unlisted');
  }
  for (const [id, row] of ownRows) {
    const outgoing = all.get(id);
    // A stopped message that another tab has deleted. Had that tab sent it, the server lists it.
    if (!outgoing && row.matches('.stopped.unlisted')) row.remove();
    row.classList.toggle('sending', Boolean(outgoing));
    row.classList.toggle('stopped', Boolean(outgoing?.isStopped));
    const buttons = outgoing ? troubleButtons(outgoing) : [];
    const [old, trouble] = [row.querySelector('.trouble'), make('div', { class: 'trouble' }, ...buttons)];
    if (old?.textContent === trouble.textContent) continue;
    old?.remove();
    if (buttons.length) row.append(trouble);
  }
  // The choices answer a question that the visitor has now answered.
  choices.hidden = awaitsListing();
}

/** @type {(id: string, bubble: Bubble) => void} */
function drawOwn(id, { text, has_picture }) {
  const row = ownRow(id, { text: text ?? '' }, has_picture);
  // The server has it, whatever became of the call that brought it.
  row.classList.remove('stopped');
  dropWaiting(id);
  drawn = drawn.then(() => {
    if (ownRows.get(id) !== row) return;
    // A row that is moved is read out again.
    const isInPlace = log.querySelector('.unlisted') === row;
    row.classList.remove('unlisted');
    if (!isInPlace) place(row);
    choices.replaceChildren();
    choices.hidden = awaitsListing();
  });
}

/** @param {Bubble} bubble */
export function draw(bubble) {
  const { mine, seq, shown, text, media, cards, buttons } = bubble;
  if (mine) return drawOwn(mine, bubble);
  // Photos start loading at once, side by side. What was seen before a reload waits for nothing.
  /** @type {Promise<void>[] | undefined} */
  const loads = shown ? undefined : [];
  const row = make('div', { class: 'row' }, bubble.by_person ? make('small', {}, t('From our team', 'हाम्रो टोलीबाट')) : spoken(`${title.textContent}:`));
  if (media.length) row.append(make('div', { class: 'media' }, ...media.map((picture) => medium(picture, loads))));
  if (text) row.append(words(text));
  // Only the first two cards are in view.
  if (cards.length) row.append(make('div', { class: 'cards' }, ...cards.map((each, at) => card(each, at < 2 ? loads : undefined))));
  if (buttons.length) row.append(make('div', { class: 'choices' }, ...buttons.map(action)));
  const ready = loads && Promise.race([Promise.all(loads), sleep(PHOTO_DEADLINE_MS)]);
  undrawn.add(row);
  drawn = drawn.then(async () => {
    await ready;
    if (!undrawn.delete(row)) return;
    showOffers(row);
    place(row);
    choices.replaceChildren(...bubble.choices.map(({ title, payload }) => action({ title, action: { payload } })));
    showTyping();
    revealNewest();
    const confirms = settle(row, choices);
    if (!shown && !panel.open) markUnread(true);
    if (shown && !confirms.length) return;
    whenSeen(row, confirms.length > 0, () => {
      if (!shown) noteSeen(seq);
      confirms.forEach(unlock);
    });
  });
}

/** @param {() => void} then Runs once the bubbles so far are on the screen. */
export const afterDrawing = (then) => void drawn.then(then);

/** Leaves only what is still in the outbox. */
export function clearTranscript() {
  drawn = Promise.resolve();
  undrawn.clear();
  ownRows.clear();
  forgetMedia();
  log.replaceChildren();
  choices.replaceChildren();
  markUnread(false);
  showOutbox();
}
