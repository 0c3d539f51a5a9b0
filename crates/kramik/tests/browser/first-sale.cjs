// An owner with only a phone sets a shop up, connects it, and delivers its first order.
const assert = require('node:assert/strict');
const withChromium = require('./chromium.cjs');

const { LINK, META, PHOTO, SCREENSHOTS } = process.env;
const WIDTH = 360;

async function ask(text) {
  const received = async () => {
    const screen = await (await fetch(`${META}/sim/screen?account=1001&customer=7`)).json();
    return screen.bubbles.filter((bubble) => bubble.author !== 'customer' && bubble.text);
  };
  const before = (await received()).length;
  const body = JSON.stringify({ account: '1001', customer: '7', text });
  await fetch(`${META}/sim/say`, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
  while ((await received()).length === before) await new Promise((resolve) => setTimeout(resolve, 20));
  return (await received())[before].text;
}

withChromium(async (browser) => {
  const page = await browser.newPage({ viewport: { width: WIDTH, height: 720 }, deviceScaleFactor: SCREENSHOTS ? 1.5 : 1 });
  const complaints = [];
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('console', (line) => line.text().includes('Content Security Policy') && complaints.push(line.text()));
  const press = (name) => page.getByRole('button', { name, exact: true }).click();
  const follow = (name) => page.getByRole('link', { name }).first().click();
  const fill = (label, value, at = 0) => page.getByLabel(label).nth(at).fill(value);
  const see = async (text, picture) => {
    await page.getByText(text).first().waitFor();
    assert.equal(await page.evaluate('document.documentElement.scrollWidth'), WIDTH, `${page.url()} is too wide`);
    if (SCREENSHOTS && picture) await page.screenshot({ path: `${SCREENSHOTS}/${picture}.png` });
  };

  await page.goto(LINK);
  await fill('Shop name', 'Himal Threads');
  await press('Create shop');
  await see('Keep this key', 'key');
  await follow('Next: add products');
  await see('No products yet', 'empty');
  await follow('Add product');
  await fill('Name', 'Fleece Hoodie');
  await fill('Price', '2200');
  await fill('Size choices', 'M, L');
  await fill('Stock of each option', '3');
  await page.getByLabel('Photos').setInputFiles(PHOTO);
  await see('Options', 'product');
  await press('Save product');
  await see('Fleece Hoodie is saved', 'catalogue');
  await follow('Next: delivery');
  await fill('Places', 'valley');
  await fill('Charge', '100');
  await fill('Charge', '250', 1);
  await see('Zone 2', 'delivery');
  await press('Save');

  await fill('Your message', 'hoodie ko photo');
  await press('Send');
  await page.locator('.bubble img').evaluate((image) => image.decode());
  await fill('Your message', 'order garna cha');
  await press('Send');
  await see('order garna cha', 'test-chat');
  await press('L');
  await page.locator('.from-person').nth(2).waitFor();

  await follow('Connect');
  await fill('App ID', '9001');
  await fill('App secret', 'app-secret');
  await see('/connect/facebook', 'meta-app');
  await press('Save Meta app');
  await follow('Connect with Facebook');
  await follow('Continue');
  await see('is connected', 'connect');
  assert.doesNotMatch(await page.content(), /page-token|app-secret/);
  await follow('Check the connection');
  await see('The connection works', 'checkup');

  await ask('I want to order the fleece hoodie in L');
  await ask('Sita Rai, 9800000001, naya baneshwor sankhamul');
  assert.match(await ask('yes'), /#101/);
  await follow('Inbox');
  await follow('Sita Rai');
  await fill('Your reply', 'a draft');
  await press('Take over');
  await press('Hand back');
  await see('Handed back', 'chat');
  assert.equal(await page.getByLabel('Your reply').inputValue(), 'a draft');
  await press('Send');
  await page.locator('.from-person').waitFor();
  assert.equal(await page.getByLabel('Your reply').inputValue(), '');

  await follow('Orders');
  await see('#101', 'orders');
  await page.getByRole('button', { name: 'Confirm' }).dblclick();
  await see('Order #101 is confirmed', 'undo');
  await follow('Confirmed');
  await press('Dispatch');
  await see('Order #101 is dispatched');
  await follow('Dispatched');
  await press('Mark delivered');
  await see('Order #101 is delivered');
  await follow('New order');
  await see('Items', 'new-order');
  await follow('More');
  await follow('नेपाली');
  await see('सूचनाहरू', 'more');
  await follow('बिक्री');
  await see('Rs. 2,300', 'sales');

  const devtools = await page.context().newCDPSession(page);
  assert.deepEqual((await devtools.send('Page.getAppManifest')).errors, []);
  await page.evaluate("navigator.serviceWorker.register('/sw.js').then(() => navigator.serviceWorker.ready).then(() => true)");
  assert.deepEqual(complaints, []);
}).catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
