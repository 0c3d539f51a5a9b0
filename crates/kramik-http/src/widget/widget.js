// The chat on a shop's own site. Text from the server or the visitor only ever becomes text nodes.
//
// Invariant: a bubble is drawn only after the photos before it have loaded, failed or run out of
// time, and the server is told of a bubble only once it has been on the screen.
//
// script.rs drops comments and spare blanks, and says what that asks of this file.

/**
 * @typedef {{kind: string, hash: string | null}} Picture
 * @typedef {{title: string, action: {payload?: string, url?: string}}} Button
 * @typedef {{title: string, payload?: string}} Choice
 * @typedef {{title: string, subtitle: string | null, image: Picture | null, buttons: Button[], product: string | null}} Card
 * @typedef {{name: string, price: string, options: string, left: number | null}} Offer
 * @typedef {{mine?: string, seq: number, shown: boolean, by_person: boolean, text: string | null, media: Picture[], cards: Card[], buttons: Button[], choices: Choice[]}} Bubble
 * @typedef {{shop: string, after: unknown, bubbles: Bubble[], typing: boolean, offers: Record<string, Offer | null>, product: string | null, pause: boolean}} View
 * @typedef {{id: string, text: string, payload?: string, product?: string}} Message
 */
(() => {
  'use strict';
  const script = /** @type {HTMLScriptElement} */ (document.currentScript ?? document.querySelector('script[data-shop]'));
  const shop = script.dataset.shop;
  if (!shop) return console.error('Kramik: the script tag needs data-shop');
  if (document.querySelector('kramik-chat')) return;

  const PHOTO_DEADLINE_MS = 8000;
  const CLOSED_POLL_MS = 20000;
  const RETRY_MS = 3000;
  const SEND_ATTEMPTS = 4;
  // These three are the server's limits.
  const LONGEST_TEXT = 2000;
  const MOST_SHOWN = 32;
  const MOST_PRODUCTS = 100;

  const isNepali = /^ne\b/i.test(script.dataset.lang ?? document.documentElement.lang);
  /** @type {(english: string, nepali: string) => string} */
  const t = (english, nepali) => (isNepali ? nepali : english);

  /**
   * @template {keyof HTMLElementTagNameMap} Tag
   * @param {Tag} tag
   * @param {Record<string, string>} attributes
   * @param {(Node | string)[]} children
   */
  function make(tag, attributes, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }

  /** @type {(label: string, outline: string, kind?: string) => HTMLButtonElement} */
  function iconButton(label, outline, kind = '') {
    const [svg, path] = ['svg', 'path'].map((tag) => document.createElementNS('http://www.w3.org/2000/svg', tag));
    path.setAttribute('d', outline);
    svg.append(path);
    svg.setAttribute('aria-hidden', 'true');
    return make('button', { class: `round ${kind}`, 'aria-label': label }, svg);
  }

  /** @type {(ms: number) => Promise<void>} */
  const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
  /** @param {number} bytes */
  const randomHex = (bytes) => Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, '0')).join('');

  // The screen.

  const chatLabel = t('Chat with us', 'हामीसँग कुरा गर्नुहोस्');
  const inputLabel = t('Write a message', 'सन्देश लेख्नुहोस्');
  const launcher = iconButton(chatLabel, 'M21 11.5a8.5 8.5 0 0 1-12.3 7.6L3 21l1.9-5.7A8.5 8.5 0 1 1 21 11.5Z', 'launcher');
  const closer = iconButton(t('Close the chat', 'बन्द गर्नुहोस्'), 'M6 6l12 12M18 6 6 18');
  const title = make('h2', { id: 'title' }, chatLabel);
  const pageStrip = make('div', { class: 'page', hidden: '' });
  const greeting = make('p', { class: 'text' }, script.dataset.greeting ?? t('Namaste! Ask about a price, a size or delivery, or order right here.', 'नमस्ते! मूल्य, साइज वा डेलिभरीबारे सोध्नुहोस्, वा यहीँ अर्डर गर्नुहोस्।'));
  const log = make('div', { class: 'log', role: 'log', 'aria-live': 'off' });
  const dots = make('div', { class: 'dots', role: 'img', 'aria-label': t('Typing', 'लेख्दै'), hidden: '' }, make('i', {}), make('i', {}), make('i', {}));
  const choices = make('div', { class: 'choices' });
  const scroll = make('div', { class: 'scroll', tabindex: '0', role: 'group', 'aria-label': t('Messages', 'सन्देशहरू') }, greeting, log, dots, choices);
  const status = make('p', { class: 'status', role: 'status' });
  const input = make('textarea', { rows: '1', maxlength: `${LONGEST_TEXT}`, enterkeyhint: 'send', placeholder: inputLabel, 'aria-label': inputLabel });
  const form = make('form', {}, input, iconButton(t('Send', 'पठाउनुहोस्'), 'M12 19V5M5 12l7-7 7 7'));
  const panel = make('dialog', { 'aria-labelledby': 'title' }, make('header', {}, title, closer), pageStrip, scroll, status, form);
  const root = make('div', { class: 'root', lang: t('en', 'ne'), popover: 'manual' }, launcher, panel);

  const toEnd = () => scroll.scrollTo(0, scroll.scrollHeight);
  /** @param {string} words */
  const spoken = (words) => make('span', { class: 'spoken' }, words);
  /** @type {(href: string, kind: string, ...children: (Node | string)[]) => HTMLElement} */
  const link = (href, kind, ...children) => make('a', { href, class: kind, target: '_blank', rel: 'noopener noreferrer' }, ...children);

  /** @param {string} text */
  function words(text) {
    // An amount stays on one line with its currency.
    const pieces = text.replace(/(Rs|रु)\. /g, '$1.\xa0').split(/(https?:\/\/[^\s<>"]*[^\s<>".,;:!?)।])/);
    return make('p', { class: 'text', dir: 'auto' }, ...pieces.map((piece, at) => (at % 2 ? link(piece, '', piece) : piece)));
  }

  /** @param {Choice} choice */
  function tappable({ title, payload }) {
    const button = make('button', { class: 'action' }, title);
    button.onclick = () => {
      // The button may be about to go, and would take the keyboard's place with it.
      (isSmall.matches ? scroll : input).focus();
      say(title, payload);
    };
    return button;
  }

  /** @param {Button} button */
  const action = ({ title, action: { url, payload } }) => (url && /^https?:/i.test(url) ? link(url, 'action', title) : tappable({ title, payload }));

  /**
   * @param {Picture} picture
   * @param {Promise<unknown>[]} [loads] Gets a promise that ends when the photo has loaded or failed. Without it, the photo loads when it comes into view.
   */
  function medium({ kind, hash }, loads) {
    const src = new URL(`media/${hash}`, script.src).href;
    if (kind === 'video' || kind === 'audio') return make(kind, { src, controls: '', preload: 'metadata' });
    if (kind !== 'image') return link(src, 'action', t('Open the file', 'फाइल खोल्नुहोस्'));
    const note = make('span', {}, t('Loading the photo…', 'फोटो आउँदैछ…'));
    const image = make('img', { alt: t('Photo', 'फोटो'), loading: loads ? 'eager' : 'lazy', src });
    const loaded = new Promise((done) => {
      image.onload = () => {
        note.remove();
        image.decode().then(done, done);
      };
      image.onerror = () => {
        image.remove();
        done((note.textContent = t('The photo did not load. Tap to open it.', 'फोटो आएन। खोल्न थिच्नुहोस्।')));
      };
    });
    loads?.push(loaded);
    return link(src, 'photo', note, image);
  }

  /** @type {View['offers']} */
  const offers = Object.create(null);

  /** @param {Offer} offer */
  function about({ name, price, options, left }) {
    const stock = left === null ? '' : left ? t(`Only ${left} left`, `${'०१२३४५६७८९'[left] ?? left} वटा मात्र बाँकी`) : t('Sold out', 'सकियो');
    return Object.entries({ name, price, options, stock }).map(([kind, text]) => make('span', { class: kind }, text));
  }

  /** @param {ParentNode} within */
  function showOffers(within) {
    for (const card of within.querySelectorAll('[data-product]')) {
      const offer = offers[card.getAttribute('data-product') ?? ''];
      const lines = offer ? about(offer) : [make('span', { class: 'name' }, card.getAttribute('aria-label') ?? ''), make('span', { class: 'stock' }, t('No longer sold', 'अब पाइँदैन'))];
      const place = card.querySelector('.about');
      // A screen reader would read out even a change that changes nothing.
      if (place?.textContent !== lines.map((line) => line.textContent).join('')) place?.replaceChildren(...lines);
      for (const button of card.querySelectorAll('button')) button.disabled = !offer || offer.left === 0;
    }
  }

  /** @type {(card: Card, loads?: Promise<unknown>[]) => HTMLElement} */
  function card({ title, subtitle, image, buttons, product }, loads) {
    const lines = make('div', { class: 'about' }, make('span', { class: 'name' }, title), make('span', { class: 'options' }, subtitle ?? ''));
    const element = make('div', { class: 'card', role: 'group', 'aria-label': title }, image ? medium(image, loads) : '', lines, ...buttons.map(action));
    if (product) element.dataset.product = product;
    return element;
  }

  // Drawing in order, and reporting what was drawn.

  let drawn = Promise.resolve();
  let waitingToDraw = 0;
  let isTyping = false;
  /** @type {number[]} */
  const shown = [];
  const ownIds = new Set();

  // It fires only for what is really in view: not in a closed panel, and not in a hidden tab.
  const sight = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      sight.unobserve(target);
      shown.push(Number(target.getAttribute('data-seq')));
    }
    tell().catch(() => {});
  });

  function showDots() {
    const wasHidden = dots.hidden;
    dots.hidden = !isTyping && !waitingToDraw;
    if (wasHidden && !dots.hidden) toEnd();
  }

  /** @type {(id: string, text: string) => HTMLElement} */
  function drawOwn(id, text) {
    ownIds.add(id);
    choices.replaceChildren();
    const row = log.appendChild(make('div', { class: 'row mine' }, spoken(t('You:', 'तपाईं:')), words(text)));
    toEnd();
    return row;
  }

  /** @param {Bubble} bubble */
  function draw(bubble) {
    const { mine, text, media, cards, buttons } = bubble;
    if (mine) return void (drawn = drawn.then(() => void (ownIds.has(mine) || drawOwn(mine, text ?? ''))));
    // Photos start loading at once, side by side. What was seen before a reload waits for nothing.
    /** @type {Promise<unknown>[] | undefined} */
    const loads = bubble.shown ? undefined : [];
    const row = make('div', { class: 'row', 'data-seq': `${bubble.seq}` }, bubble.by_person ? make('small', {}, t('From our team', 'हाम्रो टोलीबाट')) : spoken(`${title.textContent}:`));
    if (media.length) row.append(make('div', { class: 'media' }, ...media.map((picture) => medium(picture, loads))));
    if (text) row.append(words(text));
    // Only the first two cards are in view.
    if (cards.length) row.append(make('div', { class: 'cards' }, ...cards.map((each, at) => card(each, at < 2 ? loads : undefined))));
    if (buttons.length) row.append(make('div', { class: 'choices' }, ...buttons.map(action)));
    const ready = loads && Promise.race([Promise.all(loads), sleep(PHOTO_DEADLINE_MS)]);
    waitingToDraw += 1;
    drawn = drawn.then(async () => {
      await ready;
      showOffers(row);
      log.append(row);
      choices.replaceChildren(...bubble.choices.map(tappable));
      waitingToDraw -= 1;
      showDots();
      toEnd();
      if (bubble.shown) return;
      sight.observe(row);
      if (!panel.open) markUnread(true);
    });
  }

  /** @param {boolean} isUnread */
  function markUnread(isUnread) {
    launcher.classList.toggle('unread', isUnread);
    launcher.setAttribute('aria-label', isUnread ? `${chatLabel}: ${t('new message', 'नयाँ सन्देश')}` : chatLabel);
  }

  // The server.

  const storageKey = `kramik:${shop}`;
  let secret = randomHex(32);
  let hasChat = false;

  // The secret is kept only once the visitor has written. Without storage, the chat lasts as long as the page.
  function recall() {
    try {
      const kept = localStorage.getItem(storageKey) ?? '';
      if (/^[0-9a-f]{64}$/.test(kept)) [secret, hasChat] = [kept, true];
      else if (hasChat) localStorage.setItem(storageKey, secret);
    } catch {
      return;
    }
  }

  /**
   * A failure that is worth another try has `wait`, in milliseconds.
   * @param {string} call
   * @param {object} request
   */
  async function ask(call, request) {
    const url = new URL(`widget/${encodeURIComponent(shop ?? '')}/${call}`, script.src);
    const body = JSON.stringify({ secret, ...request });
    const patience = AbortSignal.timeout?.(call === 'look' ? 40000 : 15000);
    const response = await fetch(url, { method: 'POST', credentials: 'omit', body, signal: patience }).catch(() => null);
    const answer = await response?.json().catch(() => null);
    if (response?.ok && answer) return answer;
    if (!answer || answer.retry_after || Number(response?.status) >= 500) throw { wait: answer?.retry_after * 1000 || RETRY_MS };
    console.error(`Kramik: ${answer.error}`);
    throw {};
  }

  /** @param {unknown} failure */
  const waitAfter = (failure) => /** @type {{wait?: number}} */ (failure).wait;

  let told = Promise.resolve();

  /**
   * One at a time, so that the server learns what was on the screen when each message was written.
   * @param {Message} [message]
   */
  function tell(message) {
    const seen = shown.splice(0).slice(-MOST_SHOWN);
    const attempts = async () => {
      for (let left = SEND_ATTEMPTS; message || seen.length; ) {
        try {
          return void (await ask('tell', { shown: seen, message }));
        } catch (failure) {
          const wait = waitAfter(failure);
          if (!wait || wait > 2 * RETRY_MS || !--left) throw (shown.unshift(...seen), failure);
          await sleep(wait);
        }
      }
    };
    return (told = told.then(attempts, attempts));
  }

  // The page's product.

  /** A data attribute, or else the end of the path. A bare number is more often a page number. */
  function pageName() {
    const marked = script.dataset.product ?? document.querySelector('[data-kramik-product]')?.getAttribute('data-kramik-product');
    const [last = '', before = ''] = location.pathname.split('/').filter(Boolean).reverse();
    const handle = /^\d+$/.test(last) && !before.startsWith('product') ? '' : last.replace(/\.(html?|php)$/, '');
    const fromUrl = new URLSearchParams(location.search).get('product') ?? new URLSearchParams(`h=${handle}`).get('h');
    return (marked || fromUrl || '').slice(0, 200);
  }

  let pageAtLastMessage = '';

  /** @type {(text: string, payload?: string) => void} */
  function say(text, payload) {
    /** @type {Message} */
    const message = { id: randomHex(8), text, payload };
    // Only the first words on a page are about its product. After that the chat has its own topic.
    const page = pageName();
    if (!payload && page && page !== pageAtLastMessage) message.product = page;
    pageAtLastMessage = page;
    hasChat = true;
    recall();
    const row = drawOwn(message.id, text);
    const retry = make('button', { class: 'retry' }, t('Not sent. Try again', 'गएन। फेरि पठाउनुहोस्'));
    const send = () => {
      retry.remove();
      row.classList.add('sending');
      const failed = () => (row.append(retry), toEnd());
      tell(message).then(() => lookNow(), failed).finally(() => row.classList.remove('sending'));
    };
    retry.onclick = send;
    send();
  }

  /** @param {View} view */
  function show(view) {
    title.textContent = view.shop;
    Object.assign(offers, view.offers);
    const onPage = view.product && offers[view.product];
    pageStrip.hidden = !onPage;
    if (onPage) pageStrip.replaceChildren(...about(onPage));
    isTyping = view.typing;
    view.bubbles.forEach(draw);
    showOffers(log);
    drawn.then(() => log.setAttribute('aria-live', 'polite'));
    sleep(0).then(showDots);
    const starters = onPage ? [t('Show me photos', 'फोटो पठाउनुहोस्'), t('Which sizes do you have?', 'कुन साइज छ?'), t('I want to order this', 'यो अर्डर गर्छु')] : [t('What do you sell?', 'के के छ?'), t('How much is delivery?', 'डेलिभरी चार्ज कति?')];
    if (!ownIds.size && !view.bubbles.length && choices.textContent !== starters.join('')) choices.replaceChildren(...starters.map((title) => tappable({ title })));
  }

  let lookNow = () => {};

  // A request is held open only while somebody is looking. Until a visitor opens the chat, none is made.
  async function follow() {
    /** @type {unknown} */
    let after;
    for (let isFirst = true, failures = 0; ; ) {
      const nudged = new Promise((done) => (lookNow = () => done(0)));
      /** @type {number | undefined} */
      let pause;
      recall();
      if (!document.hidden && (panel.open || hasChat)) {
        const cards = Array.from(log.querySelectorAll('[data-product]'), (card) => card.getAttribute('data-product'));
        const products = [...new Set(cards.reverse())].slice(0, MOST_PRODUCTS);
        try {
          /** @type {View} */
          const view = await ask('look', { after, products, typing: isTyping, wait: panel.open && !isFirst && !failures, page: pageName() });
          show(view);
          pause = !panel.open ? CLOSED_POLL_MS : !view.pause || isFirst || failures ? 0 : hasChat ? RETRY_MS : CLOSED_POLL_MS;
          [after, isFirst, failures, status.textContent] = [view.after, false, 0, ''];
        } catch (failure) {
          pause = waitAfter(failure);
          status.textContent = pause ? t('Connecting…', 'जोडिँदैछ…') : t('Chat is not available here.', 'यहाँ च्याट उपलब्ध छैन।');
          pause &&= pause * Math.min(++failures, 10) * (0.5 + Math.random());
        }
      }
      await (pause === undefined ? nudged : Promise.race([nudged, sleep(pause)]));
    }
  }

  // Opening, closing and typing.

  const isSmall = matchMedia('(max-width: 520px), (max-height: 480px)');

  launcher.onclick = () => {
    // On a phone the chat covers the page, which must then be out of reach for a screen reader too.
    if (isSmall.matches) panel.showModal();
    else panel.show();
    launcher.hidden = true;
    (isSmall.matches ? scroll : input).focus();
    markUnread(false);
    toEnd();
    lookNow();
  };
  closer.onclick = () => panel.close();
  panel.onclose = () => {
    launcher.hidden = false;
    launcher.focus();
  };
  panel.onkeydown = (event) => {
    // The page's own shortcuts must not fire while the visitor types.
    event.stopPropagation();
    // Enter also ends a word in a Devanagari input method.
    if (event.isComposing || event.keyCode === 229) return;
    if (event.key === 'Escape') panel.close();
    if (event.key === 'Enter' && event.target === input && !event.shiftKey) submit(event);
  };

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    if (input.value.trim()) say(input.value.trim());
    input.value = input.style.height = '';
    input.focus();
  }

  form.onsubmit = submit;
  input.oninput = () => {
    input.style.height = '';
    input.style.height = `${input.scrollHeight + 2}px`;
  };
  document.addEventListener('visibilitychange', () => lookNow());
  addEventListener('online', () => lookNow());
  // A phone's keyboard covers a fixed element, and does not shrink it.
  for (const change of ['resize', 'scroll']) {
    window.visualViewport?.addEventListener(change, () => {
      const { height, offsetTop, scale } = /** @type {VisualViewport} */ (visualViewport);
      if (scale > 1.01) return;
      root.style.setProperty('--height', `${height}px`);
      root.style.setProperty('--top', `${offsetTop}px`);
      if (change === 'resize') toEnd();
    });
  }

  const host = document.createElement('kramik-chat');
  const shadow = host.attachShadow({ mode: 'open' });
  const styles = 'widget.css';
  // A constructed sheet needs no leave from the page's Content-Security-Policy.
  if (shadow.adoptedStyleSheets) (shadow.adoptedStyleSheets = [new CSSStyleSheet()])[0].replaceSync(styles);
  else shadow.append(make('style', {}, styles));
  shadow.append(root);
  if (CSS.supports('color', script.dataset.color ?? '')) root.style.setProperty('--accent', script.dataset.color ?? '');

  function start() {
    document.body.append(host);
    // The top layer is above any z-index, and no transform on the page moves it.
    root.showPopover?.();
    follow();
  }

  if (document.body) start();
  else addEventListener('DOMContentLoaded', start);
})();
