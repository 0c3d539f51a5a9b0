// A visitor to the shop's site, on a phone.
const assert = require('node:assert/strict');

const PHONE = { viewport: { width: 390, height: 760 }, isMobile: true, hasTouch: true };
const DETAILS = 'Sita Rai, 9800000001, naya baneshwor sankhamul';

/** Opens a tab at `path`, and the chat in it. */
async function visit(context, path) {
  const page = await context.newPage();
  page.on('pageerror', (error) => assert.fail(error));
  const log = page.getByRole('log');
  const input = page.getByRole('textbox');
  const button = (name) => page.getByRole('button', { name, exact: true }).last();
  const open = () => page.getByRole('button', { name: 'Chat with us' }).tap();
  const go = async (path) => {
    await page.goto(process.env.SITE + path);
    await open();
  };
  const say = async (text) => {
    await input.fill(text);
    await button('Send').tap();
  };
  const answers = log.locator('.row:not(.mine)');
  /** Returns the first bubble of the answer. */
  const ask = async (text) => {
    const count = await answers.count();
    await say(text);
    return answers.nth(count).innerText();
  };
  /** The visitor's own messages, as they stand on the screen. */
  const written = () => log.locator('.mine .text').allInnerTexts();
  await go(path);
  return { page, log, input, answers, button, open, go, say, ask, written };
}

module.exports = { DETAILS, PHONE, visit };
