// Small pieces of the screen. Text from the server or the visitor only ever becomes text nodes.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** @type {(label: string, outline: string, kind?: string) => HTMLButtonElement} */
export function iconButton(label, outline, kind = '') {
  const [svg, path] = ['svg', 'path'].map((tag) => document.createElementNS('http://www.w3.org/2000/svg', tag));
  path.setAttribute('d', outline);
  svg.append(path);
  svg.setAttribute('aria-hidden', 'true');
  return make('button', { class: `round ${kind}`, 'aria-label': label }, svg);
}

/** @param {string} words */
export const spoken = (words) => make('span', { class: 'spoken' }, words);
/** @type {(href: string, kind: string, ...children: (Node | string)[]) => HTMLElement} */
export const link = (href, kind, ...children) => make('a', { href, class: kind, target: '_blank', rel: 'noopener noreferrer' }, ...children);

/** @param {string} text */
export function words(text) {
  // An amount stays on one line with its currency.
  const pieces = text.replace(/(Rs|रु)\. /g, '$1.\xa0').split(/(https?:\/\/[^\s<>"]*[^\s<>".,;:!?)।])/);
  return make('p', { class: 'text', dir: 'auto' }, ...pieces.map((piece, at) => (at % 2 ? link(piece, '', piece) : piece)));
}
