// Which bubbles the visitor has had the chance to see.
//
// Invariant: a bubble is reported only once it has been in view, in an open chat and a visible
// tab. The server places no order from a summary that was not reported.

/** @import { Receipt } from './types.js' */
import { panel, scroller } from './screen.js';
import { emit } from './signals.js';

const TICK_MS = 250;
const READING_MS = 1500;
/** The server's limit. */
const MOST_SHOWN = 32;

/** @type {Map<HTMLElement, {ticks: number, mustBeRead: boolean, then: () => void}>} */
const watched = new Map();
/** @type {Receipt} */
let unreported = { chat: null, shown: [] };
let ticker = 0;

/** @type {(row: HTMLElement, mustBeRead: boolean) => boolean} */
function isInView(row, mustBeRead) {
  if (document.hidden || !panel.open) return false;
  const [own, view] = [row.getBoundingClientRect(), scroller.getBoundingClientRect()];
  const overlap = Math.min(own.bottom, view.bottom) - Math.max(own.top, view.top);
  return overlap > (mustBeRead ? Math.min(own.height * 0.9, view.height / 2) : 0);
}

/** @param {number} ticks Ticks are counted and no clock is read, so that time in a frozen page adds nothing. */
export function glance(ticks) {
  for (const [row, watch] of watched) {
    const isThere = isInView(row, watch.mustBeRead);
    watch.ticks = isThere ? watch.ticks + ticks : 0;
    if (!isThere || (watch.mustBeRead && watch.ticks <= READING_MS / TICK_MS)) continue;
    watched.delete(row);
    watch.then();
  }
  if (watched.size && panel.open) ticker ||= setInterval(() => glance(1), TICK_MS);
  else ticker = (clearInterval(ticker), 0);
}

/** @type {(row: HTMLElement, mustBeRead: boolean, then: () => void) => void} A row that must be read has to stay in view, nearly whole. */
export function whenSeen(row, mustBeRead, then) {
  watched.set(row, { ticks: 0, mustBeRead, then });
  glance(0);
}

/** @param {number} seq */
export function noteSeen(seq) {
  unreported.shown.push(seq);
  emit('seen');
}

/** @returns {Receipt} What has been seen, and the server may not know. */
export const receipt = () => ({ chat: unreported.chat, shown: unreported.shown.slice(-MOST_SHOWN) });

/** @param {Receipt} receipt */
export function noteReported({ chat, shown }) {
  if (chat === unreported.chat) unreported.shown = unreported.shown.filter((seq) => !shown.includes(seq));
}

/** @param {string | null} chat The chat whose bubbles are drawn from now on. */
export function watchChat(chat) {
  if (chat === unreported.chat) return;
  watched.clear();
  unreported = { chat, shown: [] };
}
