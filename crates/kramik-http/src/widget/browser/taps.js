// Buttons, and the taps on them that were meant for something else.
//
// An answer can put a new button under the finger between the two halves of a double tap.

/** @import { Button } from './types.js' */
import { link, make } from './elements.js';
import { hasRoom, send } from './outbox.js';
import { focusChat, root } from './screen.js';

const DOUBLE_TAP_MS = 500;
const DOUBLE_TAP_PX = 48;

/** @param {Button} button One that sends is locked, until `unlock` is called on it. */
export function action({ title, action: { url, payload } }) {
  if (url && /^https?:/i.test(url)) return link(url, 'action', title);
  const button = make('button', { class: payload?.startsWith('confirm:') ? 'action confirm' : 'action', 'aria-disabled': 'true' }, title);
  button.onclick = () => {
    if (button.hasAttribute('aria-disabled') || !hasRoom()) return;
    // The button may be about to go, and would take the keyboard's place with it.
    focusChat();
    send({ text: title, payload });
  };
  return button;
}

/** @param {Element} button */
export const unlock = (button) => button.removeAttribute('aria-disabled');

/**
 * Unlocks buttons that have just been drawn, once no tap can be on its way to what was there before.
 * @param {ParentNode[]} places
 * @returns {Element[]} The buttons that place an order, which stay locked.
 */
export function settle(...places) {
  /** @param {string} selector */
  const all = (selector) => places.flatMap((place) => [...place.querySelectorAll(selector)]);
  const ordinary = all('[aria-disabled]:not(.confirm)');
  setTimeout(() => ordinary.forEach(unlock), DOUBLE_TAP_MS);
  return all('.confirm');
}

/** Of a run of quick taps in one place, only the first counts, whatever the rest land on. */
export function startTaps() {
  /** @type {{at: number, x: number, y: number} | null} */
  let last = null;
  /** @param {MouseEvent} tap */
  const dropRepeat = (tap) => {
    // A key press clicks too, at no place.
    if (!tap.detail) return;
    const isRepeat = last && tap.timeStamp - last.at < DOUBLE_TAP_MS && Math.hypot(tap.clientX - last.x, tap.clientY - last.y) < DOUBLE_TAP_PX;
    last = { at: tap.timeStamp, x: tap.clientX, y: tap.clientY };
    if (!isRepeat) return;
    tap.preventDefault();
    tap.stopPropagation();
  };
  root.addEventListener('click', dropRepeat, true);
  root.addEventListener('input', () => (last = null));
}
