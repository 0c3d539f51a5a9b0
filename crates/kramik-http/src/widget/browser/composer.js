// The text box, and its draft, which follows the visitor from page to page.

import { hasRoom, send } from './outbox.js';
import { form, input } from './screen.js';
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

/** @param {Event} event */
function submit(event) {
  event.preventDefault();
  const text = input.value.trim();
  if (!hasRoom()) {
    input.setCustomValidity(t('Too many messages are waiting. Send this one when they have gone.', 'धेरै सन्देश जान बाँकी छन्। ती गएपछि यो पठाउनुहोस्।'));
    return void input.reportValidity();
  }
  keep(DRAFT, '');
  if (text) send({ text });
  showDraft();
  input.focus();
}

export function startComposer() {
  form.noValidate = true;
  form.onsubmit = submit;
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
