// Photos and other media, fetched again until they arrive.

/** @import { Picture } from './types.js' */
import { link, make } from './elements.js';
import { backOff, randomHex } from './server.js';
import { script, t } from './settings.js';
import { on } from './signals.js';

/** After these, only a tap or the network's return brings another try. */
const MOST_UNASKED_TRIES = 5;

/** @type {Map<HTMLElement, () => void>} How to fetch again each medium that has not arrived. */
const missing = new Map();

/** @type {(src: string, isEager: boolean, done: () => void) => HTMLElement} */
function photo(src, isEager, done) {
  const note = make('span', {});
  const frame = link(src, 'photo', note);
  let [failures, timer] = [0, 0];
  /** @type {HTMLImageElement | undefined} */
  let image;
  const load = () => {
    clearTimeout(timer);
    const isPending = frame.contains(image ?? null);
    // A photo that waits to come into view has made no request yet.
    if (isPending && !isEager && frame.getBoundingClientRect().bottom <= 0) return;
    // With the same address, the browser would go on waiting for a request that hangs.
    const address = isPending ? `${src}?${randomHex(4)}` : src;
    image?.removeAttribute('src');
    image?.remove();
    note.textContent = t('Loading the photo…', 'फोटो आउँदैछ…');
    const own = (image = frame.appendChild(make('img', { alt: t('Photo', 'फोटो'), loading: isEager ? 'eager' : 'lazy', src: address })));
    own.onload = () => {
      missing.delete(frame);
      note.remove();
      own.decode().then(done, done);
    };
    own.onerror = () => {
      if (own !== image) return;
      own.remove();
      note.textContent = t('The photo did not load. Tap to try again.', 'फोटो आएन। फेरि हेर्न थिच्नुहोस्।');
      if (++failures <= MOST_UNASKED_TRIES) timer = setTimeout(load, backOff(failures));
      done();
    };
  };
  frame.onclick = (tap) => {
    if (!missing.has(frame)) return;
    tap.preventDefault();
    if (!frame.querySelector('img')) load();
  };
  missing.set(frame, load);
  load();
  return frame;
}

/**
 * @param {Picture} picture
 * @param {Promise<void>[]} [loads] Gets a promise that ends when the photo has loaded or failed. Without it, the photo loads when it comes into view.
 */
export function medium({ kind, hash }, loads) {
  if (!hash) return make('div', { class: 'photo' }, make('span', {}, t('No longer kept', 'अब उपलब्ध छैन')));
  const src = new URL(`media/${hash}`, script.src).href;
  if (kind === 'video' || kind === 'audio') {
    const player = make(kind, { src, controls: '', preload: 'metadata' });
    player.onerror = () => missing.set(player, () => (missing.delete(player), player.load()));
    return player;
  }
  if (kind !== 'image') return link(src, 'action', t('Open the file', 'फाइल खोल्नुहोस्'));
  let arrived = () => {};
  loads?.push(new Promise((done) => (arrived = done)));
  return photo(src, Boolean(loads), arrived);
}

export const forgetMedia = () => missing.clear();

export const startMedia = () => on(['network', 'reachable'], () => missing.forEach((load) => load()));
