// Opening and closing the chat, and fitting it above a phone's keyboard.

import { closer, focusChat, isSmall, launcher, markUnread, panel, root } from './screen.js';
import { toEnd } from './scrolling.js';
import { glance } from './sight.js';
import { emit } from './signals.js';

export function startPanel() {
  launcher.onclick = () => {
    // On a phone the chat covers the page, which must then be out of reach for a screen reader too.
    if (isSmall.matches) panel.showModal();
    else panel.show();
    launcher.hidden = true;
    focusChat();
    markUnread(false);
    emit('opened');
    toEnd();
    glance(0);
  };
  closer.onclick = () => panel.close();
  panel.onclose = () => {
    launcher.hidden = false;
    launcher.focus();
  };
  panel.onkeydown = (event) => {
    // The page's own shortcuts must not fire while the visitor types.
    event.stopPropagation();
    if (event.key === 'Escape' && !event.isComposing && event.keyCode !== 229) panel.close();
  };
  // A phone's keyboard covers a fixed element, and does not shrink it.
  for (const change of ['resize', 'scroll']) {
    window.visualViewport?.addEventListener(change, () => {
      const { height, offsetTop, scale } = /** @type {VisualViewport} */ (visualViewport);
      if (scale > 1.01) return;
      root.style.setProperty('--height', `${height}px`);
      root.style.setProperty('--top', `${offsetTop}px`);
    });
  }
}
