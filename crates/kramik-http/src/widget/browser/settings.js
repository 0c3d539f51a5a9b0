// What the script tag says.

export const script = /** @type {HTMLScriptElement} */ (document.currentScript ?? document.querySelector('script[data-shop]'));
export const shop = script.dataset.shop ?? '';

const isNepali = /^ne\b/i.test(script.dataset.lang ?? document.documentElement.lang);
/** @type {(english: string, nepali: string) => string} */
export const t = (english, nepali) => (isNepali ? nepali : english);
