// A network that drops before and after the server has a message, with storage and without.
const assert = require('node:assert/strict');
const withChromium = require('./chromium.cjs');
const { PHONE, visit } = require('./visitor.cjs');

const WAITING = 'Waiting for the network';

async function offlineAndBack(context) {
  const { page, log, ask, say, written } = await visit(context, '/');
  await ask('dhaka topi price?');
  await context.setOffline(true);
  await say('denim jacket price?');
  await log.getByText(WAITING).waitFor();
  await context.setOffline(false);
  await log.getByText('3,100').waitFor();
  assert.equal(await log.getByText(WAITING).count(), 0);
  assert.deepEqual(await written(), ['dhaka topi price?', 'denim jacket price?']);
  await page.close();
}

async function acrossPagesAndTabs(context) {
  const { page, log, input, go, open, say, written } = await visit(context, '/products/down-jacket');
  await context.route('**/widget/**', (route) => route.abort());
  await say('how much is this?');
  await say('where is your shop?');
  await input.fill('and the hoo');
  await page.reload();
  await open();
  await go('/products/dhaka-topi');
  await log.getByText(WAITING).nth(1).waitFor();
  assert.equal(await input.inputValue(), 'and the hoo');

  // Both tabs now hold both messages, and no event says that the network is back.
  const other = await visit(context, '/');
  const all = ['how much is this?', 'where is your shop?'];
  assert.deepEqual(await other.written(), all);
  await context.unrouteAll();
  for (const tab of [log, other.log]) await tab.getByText('5,400').waitFor();
  await other.say('trekking pants price?');
  await log.getByText('1,900').waitFor();
  assert.equal(await input.inputValue(), '', 'a draft that was sent is gone from every tab');
  await go('/');
  await log.getByText('1,900').waitFor();
  assert.deepEqual(await written(), [...all, 'trekking pants price?']);
  assert.equal(await log.getByText('5,400').count(), 1);
}

async function answerToTheCallIsLost(context) {
  const { page, log, say, written } = await visit(context, '/');
  // The chat's news is held back until the message is shown as waiting.
  const { promise: isShown, resolve: show } = withResolvers();
  await page.route('**/look', (route) => isShown.then(() => route.continue()));
  await page.route('**/tell', (route) => route.fetch().then(() => route.abort()));
  await say('dhaka topi price?');
  await log.getByText(WAITING).waitFor();
  show();
  await log.getByText('650').waitFor();
  assert.equal(await log.getByRole('button').count(), 0, 'an answered message is not marked as unsent');
  assert.deepEqual(await written(), ['dhaka topi price?']);
  await page.unrouteAll({ behavior: 'ignoreErrors' });
}

function withResolvers() {
  let resolve;
  return { promise: new Promise((done) => (resolve = done)), resolve };
}

async function aDayLater(context) {
  const { page, log, button, go, say, ask, written } = await visit(context, '/');
  await page.route('**/tell', (route) => route.abort());
  await say('dhaka topi price?');
  await say('down jacket price?');
  await page.goto('about:blank');
  await page.unrouteAll();
  await page.clock.setSystemTime(Date.now() + 25 * 3600_000);
  await go('/');
  await button('Delete').tap();
  assert.match(await ask('denim jacket price?'), /3,100/);
  await button('Not sent. Try again').tap();
  await log.getByText('650').waitFor();
  assert.deepEqual(await written(), ['denim jacket price?', 'dhaka topi price?']);
}

async function blockedStorage(context) {
  await context.addInitScript(() => Object.defineProperty(globalThis, 'localStorage', { get: () => { throw new DOMException('Blocked', 'SecurityError'); } }));
  const { log, say } = await visit(context, '/products/dhaka-topi');
  await context.setOffline(true);
  await say('how much is this?');
  await log.getByText('Keep this page open').waitFor();
  await context.setOffline(false);
  await log.getByText('650').waitFor();
}

async function failedPhotos(context) {
  const { page, log, say } = await visit(context, '/');
  const loaded = log.locator('.photo:not(:has(span)) img');
  await page.route('**/media/*', (route) => route.abort());
  await say('dhaka topi photo?');
  await log.getByText('The photo did not load').waitFor();
  await page.unrouteAll();
  await loaded.first().waitFor();

  // A request that hangs never fails, so only the network's return can mend it.
  const hung = page.waitForRequest('**/media/*');
  let requests = 0;
  await page.route('**/media/*', (route) => requests++ && route.continue());
  await say('denim jacket photo?');
  await hung;
  await context.setOffline(true);
  await page.getByText('Connecting').waitFor();
  await context.setOffline(false);
  await loaded.nth(1).waitFor();
}

withChromium(async (browser) => {
  for (const story of [offlineAndBack, acrossPagesAndTabs, answerToTheCallIsLost, aDayLater, blockedStorage, failedPhotos]) {
    const context = await browser.newContext(PHONE);
    await story(context);
    await context.close();
  }
});
