// Asks the server for news, and shows it.
//
// A request is held open only while somebody is looking. Until a visitor opens the chat, none is made.

/** @import { View } from './types.js' */
import { about, offers, showOffers } from './cards.js';
import { holdReceipts } from './outbox.js';
import { pageName } from './page.js';
import { choices, log, notice, pageStrip, panel, title } from './screen.js';
import { RETRY_MS, ask, backOff, hasChat } from './server.js';
import { t } from './settings.js';
import { watchChat } from './sight.js';
import { emit, lightSleep, on, sleep } from './signals.js';
import { action, settle } from './taps.js';
import { afterDrawing, awaitsListing, clearTranscript, draw, isBlank, showTyping } from './transcript.js';

const CLOSED_POLL_MS = 20000;
/** The server's limit. */
const MOST_PRODUCTS = 100;

/** @param {boolean} isOnProduct */
function showStarters(isOnProduct) {
  const starters = isOnProduct ? [t('Show me photos', 'फोटो पठाउनुहोस्'), t('Which sizes do you have?', 'कुन साइज छ?'), t('I want to order this', 'यो अर्डर गर्छु')] : [t('What do you sell?', 'के के छ?'), t('How much is delivery?', 'डेलिभरी चार्ज कति?')];
  if (choices.textContent === starters.join('')) return;
  choices.replaceChildren(...starters.map((title) => action({ title, action: {} })));
  settle(choices);
}

/** @param {View} view */
function show(view) {
  if (view.restart) clearTranscript();
  watchChat(view.chat);
  title.textContent = view.shop;
  Object.assign(offers, view.offers);
  const onPage = view.product && offers[view.product];
  pageStrip.hidden = !onPage;
  if (onPage) pageStrip.replaceChildren(...about(onPage));
  view.bubbles.forEach(draw);
  showOffers(log);
  afterDrawing(() => {
    log.setAttribute('aria-live', 'polite');
    holdReceipts(view.typing || awaitsListing());
  });
  sleep(0).then(() => showTyping(view.typing));
  if (isBlank()) showStarters(Boolean(onPage));
}

export async function follow() {
  const rest = lightSleep(['sent', 'network', 'page', 'opened']);
  let looking = { isHeld: false, isStale: false, stopper: new AbortController() };
  /** Only a look that follows an answered one is held, so that trouble and its end show at once. */
  let isFresh = false;
  const lookAnew = (look = looking) => {
    look.isStale = true;
    look.stopper.abort();
  };
  on(['network', 'page'], () => lookAnew());
  // A page with a request open may be kept out of the back-forward cache.
  for (const event of ['pagehide', 'offline']) addEventListener(event, () => lookAnew());
  // A stored message ends a held request. One that stays open has lost its connection.
  on(['sent'], () => {
    if (looking.isHeld) setTimeout(lookAnew, RETRY_MS, looking);
  });

  /** @type {View | undefined} */
  let last;
  for (let failures = 0; ; ) {
    if (document.hidden || !(panel.open || hasChat())) {
      await rest();
      continue;
    }
    const cards = Array.from(log.querySelectorAll('[data-product]'), (card) => card.getAttribute('data-product'));
    const products = [...new Set(cards.reverse())].slice(0, MOST_PRODUCTS);
    looking = { isHeld: panel.open && isFresh, isStale: false, stopper: new AbortController() };
    const request = { after: last?.after, chat: last?.chat, typing: last?.typing, products, wait: looking.isHeld, page: pageName() };
    const { answer, isRefused, wait } = await ask('look', request, looking.stopper);
    isFresh = Boolean(answer) && !looking.isStale;
    if (answer) {
      show((last = /** @type {View} */ (answer)));
      if (failures) emit('reachable');
      [failures, notice.textContent] = [0, ''];
      const isIdle = looking.isHeld && last.pause;
      await rest(last.restart ? 0 : !panel.open ? CLOSED_POLL_MS : !isIdle ? 0 : hasChat() ? RETRY_MS : CLOSED_POLL_MS);
    } else if (looking.isStale) {
      await rest(0);
    } else {
      notice.textContent = isRefused ? t('Chat is not available here.', 'यहाँ च्याट उपलब्ध छैन।') : t('Connecting…', 'जोडिँदैछ…');
      failures += 1;
      await rest(isRefused ? undefined : wait || backOff(failures));
    }
  }
}
