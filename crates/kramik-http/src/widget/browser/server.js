// The calls to Kramik, and the secret that names the visitor in them.

import { script, shop } from './settings.js';
import { keep, kept } from './storage.js';

export const RETRY_MS = 3000;

/** @param {number} bytes */
export const randomHex = (bytes) => Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, '0')).join('');

let secret = randomHex(32);
let hasWritten = false;

/** Whether the visitor has written, in any tab. The secret is kept only from then on. */
export function hasChat() {
  const stored = kept('');
  if (/^[0-9a-f]{64}$/.test(stored)) [secret, hasWritten] = [stored, true];
  else if (hasWritten) keep('', secret);
  return hasWritten;
}

export function beginChat() {
  hasWritten = true;
  hasChat();
}

/** @param {number} failures How long to wait after so many in a row. The spread keeps visitors from returning all at once. */
export const backOff = (failures) => RETRY_MS * Math.min(failures, 6) * (0.5 + Math.random() / 2);

/**
 * With no `answer` and no refusal, the call is worth another try, and may have been carried out.
 * @param {'look' | 'tell' | 'picture'} call
 * @param {object} request
 * @param {AbortController} stopper
 * @returns {Promise<{answer?: unknown, isRefused?: boolean, wait?: number}>}
 */
export async function ask(call, request, stopper) {
  const url = new URL(`widget/${encodeURIComponent(shop)}/${call}`, script.src);
  hasChat();
  const body = JSON.stringify({ secret, ...request });
  // A picture is given time to leave at 5 KB a second.
  const patience = setTimeout(() => stopper.abort(), call === 'tell' ? 15000 + body.length / 5 : 40000);
  try {
    const response = await fetch(url, { method: 'POST', credentials: 'omit', body, signal: stopper.signal });
    const answer = await response.json();
    if (response.ok) return { answer };
    if (!answer.error || answer.retry_after || response.status === 408 || response.status >= 500) return { wait: answer.retry_after * 1000 };
    console.error(`Kramik: ${answer.error}`);
    return { isRefused: true };
  } catch {
    return {};
  } finally {
    clearTimeout(patience);
  }
}
