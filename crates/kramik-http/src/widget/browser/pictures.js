// The pictures that the visitor sends. They are drawn on a canvas, which the page's
// Content-Security-Policy cannot forbid, as it could an image with no address.

import { make } from './elements.js';
import { ask } from './server.js';
import { t } from './settings.js';

/** A screenshot keeps enough detail, and is quick to send on a poor network. */
const LONGEST_SIDE = 1600;
const SHOWN_SIDE = 480;

/** @type {(file: Blob, longest: number, canvas: HTMLCanvasElement) => Promise<void>} */
async function paint(file, longest, canvas) {
  const image = await createImageBitmap(file);
  const scale = Math.min(1, longest / Math.max(image.width, image.height));
  [canvas.width, canvas.height] = [image.width, image.height].map((side) => Math.ceil(side * scale));
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  Object.assign(pen, { fillStyle: '#fff', imageSmoothingQuality: 'high' }).fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(image, 0, 0, canvas.width, canvas.height);
  image.close();
}

/** @param {Blob} file Gives a JPEG in Base64, without the place and the camera that a photo's file can name. */
export async function shrunk(file) {
  const canvas = make('canvas', {});
  await paint(file, LONGEST_SIDE, canvas);
  return canvas.toDataURL('image/jpeg', 0.8).split(',')[1];
}

/** @type {(id: string, picture?: string) => HTMLElement} Without `picture`, the server is asked for that message's. */
export function ownPicture(id, picture) {
  const canvas = make('canvas', {});
  const frame = make('div', { class: 'photo', role: 'img', 'aria-label': t('Your picture', 'तपाईंको फोटो') }, make('span', {}, t('Picture', 'फोटो')));
  const show = async () => {
    const encoded = picture ?? /** @type {{picture: string}} */ ((await ask('picture', { id }, new AbortController())).answer).picture;
    await paint(new Blob([Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0))]), SHOWN_SIDE, canvas);
    frame.replaceChildren(canvas);
  };
  // The word stays in place of a picture that is no longer kept, or did not load.
  show().catch(() => {});
  return frame;
}
