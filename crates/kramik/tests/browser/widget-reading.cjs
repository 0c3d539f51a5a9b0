// A visitor who reads old messages while new ones come, and whose chat is then erased.
const assert = require('node:assert/strict');
const withChromium = require('./chromium.cjs');
const { PHONE, visit } = require('./visitor.cjs');

const { CONSOLE, API_KEY } = process.env;

withChromium(async (browser) => {
  const context = await browser.newContext({ ...PHONE, viewport: { width: 390, height: 500 } });
  const { page, log, button, ask, written } = await visit(context, '/');
  for (const product of ['dhaka topi', 'denim jacket', 'down jacket', 'fleece hoodie']) await ask(`${product} price?`);
  const scroller = page.getByRole('group', { name: 'Messages' });
  const toEnd = () => scroller.evaluate((it) => Math.round(it.scrollHeight - it.scrollTop - it.clientHeight));
  const scrollUp = () => scroller.evaluate((it) => new Promise((done) => (it.addEventListener('scroll', done), it.scrollTo(0, 20))));
  assert.equal(await toEnd(), 0);

  const other = await visit(context, '/');
  await other.log.getByText('2,200').waitFor();
  await scrollUp();
  await other.ask('trekking pants price?');
  await log.getByText('1,900').waitFor();
  await page.setViewportSize({ width: 390, height: 490 });
  await button('New message').tap({ trial: true });
  assert.equal(await scroller.evaluate((it) => it.scrollTop), 20);
  await button('New message').tap();
  assert.equal(await toEnd(), 0);
  await scrollUp();
  await ask('sunrise t-shirt price?');
  assert.equal(await toEnd(), 0, 'writing goes back to the end');

  const owner = await browser.newPage();
  await owner.goto(CONSOLE);
  await owner.getByLabel('Your key').fill(API_KEY);
  await owner.getByRole('button', { name: 'Sign in' }).click();
  await owner.getByLabel('Your key').waitFor({ state: 'detached' });
  await owner.goto(`${CONSOLE}/shops/himal/inbox/1/erase`);
  // One tab hears of the erasure at once. The other hears only when the next chat has begun.
  await other.page.route('**/look', (route) => route.abort());
  await other.page.evaluate('dispatchEvent(new Event("online"))');
  await other.page.getByText('Connecting').waitFor();
  await owner.getByRole('button', { name: 'Erase for good' }).click();

  await button('What do you sell?').waitFor();
  assert.equal(await log.innerText(), '');
  assert.match(await ask('block print kurta price?'), /1,650/);
  await other.page.unrouteAll();
  await other.log.getByText('1,650').waitFor();
  for (const tab of [written, other.written]) assert.deepEqual(await tab(), ['block print kurta price?']);
});
