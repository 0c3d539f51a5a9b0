// The page's product, and which messages are about it.
//
// The first message of each visit to a page is about its product. After that the chat has its own
// topic. The mark of the visit that wrote last is shared, since another tab can change the topic.

/** @import { Content } from './types.js' */
import { randomHex } from './server.js';
import { script } from './settings.js';
import { emit } from './signals.js';
import { keep, kept } from './storage.js';

const PAGE_CHECK_MS = 500;

let visit = randomHex(8);

/** A data attribute, or else the end of the path. A bare number is more often a page number. */
export function pageName() {
  const marked = script.dataset.product ?? document.querySelector('[data-kramik-product]')?.getAttribute('data-kramik-product');
  const [last = '', before = ''] = location.pathname.split('/').filter(Boolean).reverse();
  const handle = /^\d+$/.test(last) && !before.startsWith('product') ? '' : last.replace(/\.(html?|php)$/, '');
  const fromUrl = new URLSearchParams(location.search).get('product') ?? new URLSearchParams(`h=${handle}`).get('h');
  return (marked || fromUrl || '').slice(0, 200);
}

/** @param {Content} content The product to send with a message that is being written now. */
export function productFor({ payload }) {
  // A tap carries its own meaning. Only one that picks a product gives the chat a topic.
  if (payload && !/^(order:|shop:\{"pick")/.test(payload)) return;
  const page = pageName();
  const mark = `${visit} ${page}`;
  const isFirst = kept(':visit') !== mark;
  keep(':visit', mark);
  return (isFirst && !payload && page) || undefined;
}

export function startPage() {
  const arrive = () => {
    visit = randomHex(8);
    emit('page');
  };
  addEventListener('pageshow', ({ persisted }) => persisted && arrive());
  // A single-page site changes its address or its attributes with no event.
  let page = pageName();
  setInterval(() => page !== (page = pageName()) && arrive(), PAGE_CHECK_MS);
}
