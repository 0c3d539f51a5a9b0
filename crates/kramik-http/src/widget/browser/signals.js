// How the widget's parts wait, and tell each other that something has happened.

/**
 * - `written`: the visitor has typed or tapped a message in this tab.
 * - `outbox`: a message has joined or left the outbox, or its state has changed.
 * - `sent`: the server has stored a message.
 * - `seen`: a bubble has been on the screen.
 * - `network`: the network may be back, and a request that is still open may be dead.
 * - `reachable`: the server has answered after a failure.
 * - `page`: the visitor has come back to this page, or the page is about something else now.
 * - `opened`: the visitor has opened the chat.
 * @typedef {'written' | 'outbox' | 'sent' | 'seen' | 'network' | 'reachable' | 'page' | 'opened'} Signal
 */

const signals = new EventTarget();

/** @param {Signal} signal */
export const emit = (signal) => void signals.dispatchEvent(new Event(signal));
/** @type {(names: Signal[], listener: () => void) => void} */
export const on = (names, listener) => names.forEach((name) => signals.addEventListener(name, listener));

/** @type {(ms: number) => Promise<void>} */
export const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

/**
 * A sleep that the signals cut short. One that came since the last sleep ends the next at once.
 * @param {Signal[]} names
 */
export function lightSleep(names) {
  let wake = () => {};
  const listen = () => new Promise((done) => (wake = () => done(0)));
  let woken = listen();
  on(names, () => wake());
  /** @param {number} [ms] Without it, only a signal ends the sleep. */
  return async (ms) => {
    await (ms === undefined ? woken : Promise.race([woken, sleep(ms)]));
    woken = listen();
  };
}
