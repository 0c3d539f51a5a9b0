// Follows the end of the chat, unless the visitor has scrolled up to read.

import { focusChat, newer, scroller } from './screen.js';

const NEAR_END_PX = 40;

let followsEnd = true;
let lastTop = 0;

export function toEnd() {
  scroller.scrollTo(0, scroller.scrollHeight);
  [followsEnd, lastTop, newer.hidden] = [true, scroller.scrollTop, true];
}

/** Only a move upwards leaves the end. A chat that grows leaves it too, but not by the visitor's wish. */
function noteScroll() {
  const { scrollTop, scrollHeight, clientHeight } = scroller;
  if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) [followsEnd, newer.hidden] = [true, true];
  else if (scrollTop < lastTop) followsEnd = false;
  lastTop = scrollTop;
}

/** Goes to a bubble that was just drawn, or offers to. */
export function revealNewest() {
  if (followsEnd) toEnd();
  else newer.hidden = false;
}

export function startScrolling() {
  scroller.onscroll = noteScroll;
  newer.onclick = () => (focusChat(), toEnd());
  const sizes = new ResizeObserver(() => followsEnd && toEnd());
  for (const element of [scroller, ...scroller.children]) sizes.observe(element);
}
