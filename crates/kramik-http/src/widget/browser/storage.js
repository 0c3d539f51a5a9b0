// What outlives the page, in the site's localStorage, which its tabs share. What the browser will
// not store lasts as long as the page.

import { shop } from './settings.js';

const storagePrefix = `kramik:${shop}`;
/** @type {Map<string, string>} */
const unstored = new Map();

/**
 * @param {string} key Empty, or beginning with a colon.
 * @returns {string} Empty if nothing is kept.
 */
export function kept(key) {
  try {
    return unstored.get(key) ?? localStorage.getItem(storagePrefix + key) ?? '';
  } catch {
    return '';
  }
}

/** @type {(key: string, value: string) => void} An empty value removes the key. */
export function keep(key, value) {
  unstored.delete(key);
  try {
    if (value) localStorage.setItem(storagePrefix + key, value);
    else localStorage.removeItem(storagePrefix + key);
  } catch {
    if (value) unstored.set(key, value);
  }
}

/** @param {string} key */
export const outlivesPage = (key) => !unstored.has(key);

/** @param {string} start */
export function keptKeys(start) {
  const keys = new Set(unstored.keys());
  try {
    for (const key of Object.keys(localStorage)) if (key.startsWith(storagePrefix)) keys.add(key.slice(storagePrefix.length));
  } catch {
    // Storage is blocked, so every key is among the unstored.
  }
  return [...keys].filter((key) => key.startsWith(start));
}

/** @type {(start: string, listener: () => void) => void} Calls back when another tab may have changed such a key. */
export function onKeptElsewhere(start, listener) {
  addEventListener('storage', ({ key }) => key?.startsWith(storagePrefix + start) && listener());
  // A page in the back-forward cache hears of nothing.
  addEventListener('pageshow', ({ persisted }) => persisted && listener());
}
