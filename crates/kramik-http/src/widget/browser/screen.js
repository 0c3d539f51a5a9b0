// The chat's fixed elements, and their place on the page.

import { iconButton, make } from './elements.js';
import { script, t } from './settings.js';

/** The server's limit. */
const LONGEST_TEXT = 2000;

const chatLabel = t('Chat with us', 'हामीसँग कुरा गर्नुहोस्');
const inputLabel = t('Write a message', 'सन्देश लेख्नुहोस्');
export const launcher = iconButton(chatLabel, 'M21 11.5a8.5 8.5 0 0 1-12.3 7.6L3 21l1.9-5.7A8.5 8.5 0 1 1 21 11.5Z', 'launcher');
export const closer = iconButton(t('Close the chat', 'बन्द गर्नुहोस्'), 'M6 6l12 12M18 6 6 18');
export const title = make('h2', { id: 'title' }, chatLabel);
export const pageStrip = make('div', { class: 'page', hidden: '' });
const greeting = make('p', { class: 'text' }, script.dataset.greeting ?? t('Namaste! Ask about a price, a size or delivery, or order right here.', 'नमस्ते! मूल्य, साइज वा डेलिभरीबारे सोध्नुहोस्, वा यहीँ अर्डर गर्नुहोस्।'));
export const log = make('div', { class: 'log', role: 'log', 'aria-live': 'off' });
export const dots = make('div', { class: 'dots', role: 'img', 'aria-label': t('Typing', 'लेख्दै'), hidden: '' }, make('i', {}), make('i', {}), make('i', {}));
export const choices = make('div', { class: 'choices' });
export const scroller = make('div', { class: 'scroll', tabindex: '0', role: 'group', 'aria-label': t('Messages', 'सन्देशहरू') }, greeting, log, dots, choices);
export const newer = make('button', { class: 'action', hidden: '' }, t('New message', 'नयाँ सन्देश'));
export const notice = make('p', { class: 'status', role: 'status' });
export const input = make('textarea', { rows: '1', maxlength: `${LONGEST_TEXT}`, enterkeyhint: 'send', placeholder: inputLabel, 'aria-label': inputLabel });
export const picker = make('input', { type: 'file', accept: 'image/*', hidden: '' });
export const attach = Object.assign(iconButton(t('Send a picture', 'फोटो पठाउनुहोस्'), 'M4 5h16v14H4zM4 16l5-5 5 5 2-2 4 4M15.5 9h.01', 'attach'), { type: 'button' });
export const form = make('form', {}, attach, picker, input, iconButton(t('Send', 'पठाउनुहोस्'), 'M12 19V5M5 12l7-7 7 7'));
export const panel = make('dialog', { 'aria-labelledby': 'title' }, make('header', {}, title, closer), pageStrip, scroller, make('div', { class: 'below' }, newer), notice, form);
export const root = make('div', { class: 'root', lang: t('en', 'ne'), popover: 'manual' }, launcher, panel);

export const isSmall = matchMedia('(max-width: 520px), (max-height: 480px)');

/** On a phone, focus in the text box would raise the keyboard over the chat. */
export const focusChat = () => (isSmall.matches ? scroller : input).focus();

/** @param {boolean} isUnread */
export function markUnread(isUnread) {
  launcher.classList.toggle('unread', isUnread);
  launcher.setAttribute('aria-label', isUnread ? `${chatLabel}: ${t('new message', 'नयाँ सन्देश')}` : chatLabel);
}

export function mount() {
  const host = document.createElement('kramik-chat');
  const shadow = host.attachShadow({ mode: 'open' });
  const styles = 'widget.css';
  // A constructed sheet needs no leave from the page's Content-Security-Policy.
  if (shadow.adoptedStyleSheets) (shadow.adoptedStyleSheets = [new CSSStyleSheet()])[0].replaceSync(styles);
  else shadow.append(make('style', {}, styles));
  shadow.append(root);
  if (CSS.supports('color', script.dataset.color ?? '')) root.style.setProperty('--accent', script.dataset.color ?? '');
  document.body.append(host);
  // The top layer is above any z-index, and no transform on the page moves it.
  root.showPopover?.();
}
