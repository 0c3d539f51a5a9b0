// A keyboard on a wide screen, with photos that fail or never come, and an answer that is lost.
const assert = require('node:assert/strict');
const withChromium = require('./chromium.cjs');

withChromium(async (browser) => {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.on('pageerror', (error) => assert.fail(error));
  const calls = [];
  page.on('request', (request) => request.method() === 'GET' || calls.push(request.url()));
  const log = page.getByRole('log');
  const launcher = page.getByRole('button', { name: 'Chat with us' });
  const say = async (text) => {
    await page.keyboard.insertText(text);
    await page.keyboard.press('Enter');
  };

  await page.goto(process.env.SITE);
  await launcher.waitFor();
  assert.deepEqual(calls, [], 'a visitor who does not open the chat costs nothing');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');

  await page.route('**/media/*', (route) => route.abort());
  await say('dhaka topi photo?');
  await log.getByText(/Dhaka Topi/).waitFor();
  await log.getByText('The photo did not load').waitFor();
  await page.unrouteAll();
  await log.locator('.photo:not(:has(span)) img').waitFor();

  await page.route('**/media/*', () => {}, { times: 1 });
  await say('denim jacket photo?');
  await page.getByRole('img', { name: 'Typing' }).waitFor();
  await log.getByText(/Denim Jacket/).waitFor();
  await log.getByText('Loading the photo').waitFor();

  // The server takes the message, but its answer is lost, so the browser sends it again.
  const question = 'Down Jacket को मूल्य कति हो? <img src=x>';
  let copies = 0;
  const sentAgain = page.waitForResponse((response) => response.request().postData()?.includes(question));
  // News of the message would tell the browser that it need not.
  await page.route('**/look', (route) => route.abort());
  await page.evaluate('dispatchEvent(new Event("online"))');
  await page.getByText('Connecting').waitFor();
  await page.route('**/tell', async (route) => {
    if (!route.request().postData().includes(question) || copies++) return route.continue();
    await route.fetch();
    await route.abort();
  });
  await say(question);
  await sentAgain;
  await page.unroute('**/look');
  await page.reload();
  await launcher.press('Enter');
  await log.getByText(/5,400|५,४००/).waitFor();
  assert.equal(await log.getByText(question).count(), 1);

  await page.keyboard.press('Escape');
  await launcher.and(page.locator(':focus')).waitFor();
});
