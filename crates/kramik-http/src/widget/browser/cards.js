// Product cards, which show the price and stock of today however old they are.

/** @import { Card, Offer, View } from './types.js' */
import { make } from './elements.js';
import { medium } from './media.js';
import { t } from './settings.js';
import { action } from './taps.js';

/** @type {View['offers']} */
export const offers = Object.create(null);

/** @param {Offer} offer */
export function about({ name, price, options, left }) {
  const stock = left === null ? '' : left ? t(`Only ${left} left`, `${'०१२३४५६७८९'[left] ?? left} वटा मात्र बाँकी`) : t('Sold out', 'सकियो');
  return Object.entries({ name, price, options, stock }).map(([kind, text]) => make('span', { class: kind }, text));
}

/** @param {ParentNode} within */
export function showOffers(within) {
  for (const card of within.querySelectorAll('[data-product]')) {
    const offer = offers[card.getAttribute('data-product') ?? ''];
    const lines = offer ? about(offer) : [make('span', { class: 'name' }, card.getAttribute('aria-label') ?? ''), make('span', { class: 'stock' }, t('No longer sold', 'अब पाइँदैन'))];
    const place = card.querySelector('.about');
    // A screen reader would read out even a change that changes nothing.
    if (place?.textContent !== lines.map((line) => line.textContent).join('')) place?.replaceChildren(...lines);
    for (const button of card.querySelectorAll('button')) button.disabled = !offer || offer.left === 0;
  }
}

/** @type {(card: Card, loads?: Promise<void>[]) => HTMLElement} */
export function card({ title, subtitle, image, buttons, product }, loads) {
  const lines = make('div', { class: 'about' }, make('span', { class: 'name' }, title), make('span', { class: 'options' }, subtitle ?? ''));
  const element = make('div', { class: 'card', role: 'group', 'aria-label': title }, image ? medium(image, loads) : '', lines, ...buttons.map(action));
  if (product) element.dataset.product = product;
  return element;
}
