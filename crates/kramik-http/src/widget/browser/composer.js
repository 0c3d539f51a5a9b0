// The text box, and its draft, which follows the visitor from page to page.

import { hasRoom, send } from './outbox.js';
import { shrunk } from './pictures.js';
import { attach, form, input, picker } from './screen.js';
import { t } from './settings.js';
import { glance } from './sight.js';
import { on } from './signals.js';
import { keep, kept, onKeptElsewhere } from './storage.js';

const DRAFT = ':draft';

function fitInput() {
  input.setCustomValidity('');
  input.style.height = '';
  if (input.value) input.style.height = `${input.scrollHeight + 2}px`;
}

function showDraft() {
  if (input.value !== kept(DRAFT)) input.value = kept(DRAFT);
  fitInput();
}

/** @param {string} problem */
function refuse(problem) {
  input.setCustomValidity(problem);
  input.reportValidity();
}

/** @param {string} [picture] It takes the draft along as its caption. */
function sendDraft(picture) {
  const text = input.value.trim();
  if (!hasRoom()) return refuse(t('Too many messages are waiting. Send this one when they have gone.', 'धेरै सन्देश जान बाँकी छन्। ती गएपछि यो पठाउनुहोस्।'));
  keep(DRAFT, '');
  if (text || picture) send({ text, picture });
  showDraft();
}

/** @param {Event} event */
function submit(event) {
  event.preventDefault();
  sendDraft();
  input.focus();
}

function sendPicked() {
  const file = picker.files?.[0];
  // Or else the same file could not be picked again.
  picker.value = '';
  if (file) shrunk(file).then(sendDraft, () => refuse(t('That picture cannot be read. Try a screenshot of it.', 'यो फोटो खुलेन। यसको स्क्रिनसट पठाउनुहोस्।')));
}

export function startComposer() {
  form.noValidate = true;
  form.onsubmit = submit;
  attach.onclick = () => picker.click();
  picker.onchange = sendPicked;
  input.oninput = () => {
    // Whoever begins to write with a summary in view is answering it, however soon.
    if (!kept(DRAFT)) glance(Infinity);
    keep(DRAFT, input.value);
    fitInput();
  };
  input.onkeydown = (event) => {
    // Enter also ends a word in a Devanagari input method.
    if (event.key === 'Enter' && !event.shiftKey && !event.isComposing && event.keyCode !== 229) submit(event);
  };
  on(['opened'], showDraft);
  onKeptElsewhere(DRAFT, showDraft);
}
