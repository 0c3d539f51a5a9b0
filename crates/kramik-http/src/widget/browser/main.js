// Starts the chat on a shop's own site. No other file acts on the page before this one asks.
//
// script.rs joins the files into one script, and says what that asks of them.

import { startComposer } from './composer.js';
import { follow } from './follow.js';
import { startMedia } from './media.js';
import { runOutbox } from './outbox.js';
import { startPage } from './page.js';
import { startPanel } from './panel.js';
import { mount } from './screen.js';
import { startScrolling, toEnd } from './scrolling.js';
import { shop } from './settings.js';
import { emit, on } from './signals.js';
import { startTaps } from './taps.js';
import { showOutbox } from './transcript.js';

function start() {
  if (!shop) return console.error('Kramik: the script tag needs data-shop');
  if (document.querySelector('kramik-chat')) return;
  mount();
  startPanel();
  startComposer();
  startScrolling();
  startTaps();
  startMedia();
  startPage();
  on(['outbox'], showOutbox);
  on(['written'], toEnd);
  showOutbox();
  addEventListener('online', () => emit('network'));
  // A phone cuts the connections of a tab that is out of sight.
  document.addEventListener('visibilitychange', () => document.hidden || emit('network'));
  runOutbox();
  follow();
}

if (document.body) start();
else addEventListener('DOMContentLoaded', start);
