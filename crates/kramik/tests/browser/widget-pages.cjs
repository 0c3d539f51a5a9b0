// "This" means the product that the page shows, however the visitor came to be on the page.
const assert = require('node:assert/strict');
const withChromium = require('./chromium.cjs');
const { DETAILS, PHONE, visit } = require('./visitor.cjs');

const ORDER = 'I want to order this';

async function afterBack(context) {
  const { page, log, input, go, ask } = await visit(context, '/products/fleece-hoodie');
  assert.match(await ask('how much is this?'), /Fleece Hoodie/);
  await page.evaluate('window.isSamePage = true');
  await go('/products/denim-jacket');
  await log.getByText('Fleece Hoodie').waitFor();
  assert.match(await ask('how much is this?'), /Denim Jacket/);
  await input.fill('a draft');
  await page.goBack({ waitUntil: 'commit' });
  await page.waitForFunction('window.isSamePage');
  await log.getByText('Denim Jacket').waitFor();
  assert.equal(await input.inputValue(), 'a draft');
  assert.match(await ask(ORDER), /Fleece Hoodie/);
}

async function inTwoTabs(context) {
  const hoodie = await visit(context, '/products/fleece-hoodie');
  const jacket = await visit(context, '/products/denim-jacket');
  assert.match(await hoodie.ask('how much is this?'), /Fleece Hoodie/);
  await jacket.log.getByText('Fleece Hoodie').waitFor();
  assert.match(await jacket.ask('how much is this?'), /Denim Jacket/);
  await hoodie.log.getByText('Denim Jacket').waitFor();
  assert.match(await hoodie.ask(ORDER), /Fleece Hoodie/);
}

async function onOnePage(context) {
  const { page, ask } = await visit(context, '/products/fleece-hoodie');
  await ask('down jacket price?');
  assert.match(await ask('which sizes?'), /Down Jacket/, 'the chat keeps a topic of its own');
  await page.evaluate('history.pushState(null, "", "/products/denim-jacket")');
  await page.getByText('3,100').waitFor();
  assert.match(await ask(ORDER), /Denim Jacket/);
}

async function afterATap(context) {
  const { log, button, go, ask } = await visit(context, '/products/dhaka-topi');
  await ask(ORDER);
  await ask(DETAILS);
  await go('/products/denim-jacket');
  await button('Yes, confirm').tap();
  await log.getByText('#101').waitFor();
  assert.match(await ask(ORDER), /Denim Jacket/);
}

async function withASummaryWaiting(context) {
  const { button, go, ask } = await visit(context, '/products/dhaka-topi');
  await ask(ORDER);
  await ask(DETAILS);
  await go('/products/denim-jacket');
  await button('Yes, confirm').tap({ trial: true });
  assert.match(await ask(ORDER), /Which Denim Jacket/);
}

withChromium(async (browser) => {
  for (const story of [afterBack, inTwoTabs, onOnePage, afterATap, withASummaryWaiting]) {
    const context = await browser.newContext(PHONE);
    await story(context);
    await context.close();
  }
}, { ignoreDefaultArgs: ['--disable-back-forward-cache'] });
