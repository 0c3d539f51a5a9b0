// Keeps what the visitor has written until the server has it.
//
// Invariant: a message is kept before it is sent, and leaves only after those before it. Any tab
// may send it, any number of times, since the server stores each id once. Each message has a key
// of its own, so that two tabs never overwrite each other's.

/** @import { Content, Outgoing } from './types.js' */
import { productFor } from './page.js';
import { ask, backOff, beginChat, randomHex } from './server.js';
import { glance, noteReported, receipt } from './sight.js';
import { emit, lightSleep, on } from './signals.js';
import { keep, kept, keptKeys, onKeptElsewhere, outlivesPage } from './storage.js';

const OUTBOX = ':out:';
/** As many as the server takes at once. */
const MOST_WAITING = 20;
const DAY_MS = 86400000;
/** An older message may no longer be meant, and a "yes" among them would place an order. */
const SENT_UNASKED_MS = DAY_MS;
const KEPT_MS = 7 * DAY_MS;

let failedTells = 0;
let holdsReceipts = false;
/** The call that is under way, and the message in it. */
let telling = { id: '', stopper: new AbortController() };

/** @returns {Outgoing[]} The oldest first. */
export function waiting() {
  const read = keptKeys(OUTBOX).flatMap((key) => {
    try {
      /** @type {Outgoing} */
      const outgoing = JSON.parse(kept(key));
      const age = Date.now() - outgoing.at;
      if (age < KEPT_MS && key === OUTBOX + outgoing.message.id) return { ...outgoing, isStopped: outgoing.isStopped || age > SENT_UNASKED_MS };
    } catch {
      // Another script on the site has overwritten it, and it goes like one that is too old.
    }
    keep(key, '');
    return [];
  });
  return read.sort((one, other) => one.at - other.at);
}

export const isStalled = () => failedTells > 0;
/** @param {Outgoing} outgoing */
export const isSafe = ({ message }) => outlivesPage(OUTBOX + message.id);

/** @param {Outgoing} outgoing */
function put(outgoing) {
  keep(OUTBOX + outgoing.message.id, JSON.stringify(outgoing));
  emit('outbox');
}

/** Later than every waiting message, even if the clock has been put back. */
const nextTime = () => Math.max(Date.now(), ...waiting().map(({ at }) => at + 1));

export const hasRoom = () => waiting().length < MOST_WAITING;

/** @param {Content} content The one way in, for what is typed and what is tapped. */
export function send(content) {
  beginChat();
  glance(0);
  // The server refuses half of a surrogate pair, as a cut emoji leaves.
  const message = { ...content, text: content.text.replace(/\p{Cs}/gu, '\ufffd'), id: randomHex(8), product: productFor(content) };
  // A receipt that is on its way need not be waited for, since the message repeats it.
  if (!telling.id) telling.stopper.abort();
  put({ message, receipt: receipt(), at: nextTime() });
  emit('written');
}

/** @param {Outgoing} outgoing */
export function sendAgain(outgoing) {
  if (outgoing.isStopped) put({ ...outgoing, isStopped: false, at: nextTime() });
  else emit('network');
}

/** @param {string} id Of a message that the server has, or that the visitor gives up. */
export function dropWaiting(id) {
  if (!kept(OUTBOX + id)) return;
  keep(OUTBOX + id, '');
  if (telling.id === id) telling.stopper.abort();
  failedTells = 0;
  emit('outbox');
}

/** @param {boolean} isHeld While a message is unanswered, a later receipt could pass for what its writer had seen. */
export function holdReceipts(isHeld) {
  const wasHeld = holdsReceipts;
  holdsReceipts = isHeld;
  if (wasHeld && !isHeld) emit('seen');
}

/** @param {Outgoing} [outgoing] Makes one attempt at it, or else at a receipt alone. */
async function deliver(outgoing) {
  const seen = outgoing?.receipt ?? receipt();
  telling = { id: outgoing?.message.id ?? '', stopper: new AbortController() };
  const outcome = await ask('tell', { ...seen, message: outgoing?.message }, telling.stopper);
  if (outcome.answer || (outcome.isRefused && !outgoing)) noteReported(seen);
  return outcome;
}

export async function runOutbox() {
  const rest = lightSleep(['outbox', 'seen', 'network', 'reachable']);
  const restAfterFailure = lightSleep(['network', 'reachable']);
  on(['network'], () => telling.stopper.abort());
  onKeptElsewhere(OUTBOX, () => emit('outbox'));
  for (let failedReceipts = 0; ; ) {
    const next = waiting().find(({ isStopped }) => !isStopped);
    if (!next) {
      failedTells = 0;
      const outcome = !holdsReceipts && receipt().shown.length ? await deliver() : null;
      failedReceipts = !outcome || outcome.answer ? 0 : failedReceipts + 1;
      if (!outcome?.answer) await rest(outcome ? outcome.wait || backOff(failedReceipts) : undefined);
      continue;
    }
    holdsReceipts = true;
    const { answer, isRefused, wait } = await deliver(next);
    if (answer) {
      dropWaiting(next.message.id);
      emit('sent');
    } else if (!kept(OUTBOX + next.message.id)) {
      // The server had it after all, or another tab has sent it.
      continue;
    } else if (isRefused) {
      put({ ...next, isStopped: true });
    } else {
      failedTells += 1;
      emit('outbox');
      await restAfterFailure(wait || backOff(failedTells));
    }
  }
}
