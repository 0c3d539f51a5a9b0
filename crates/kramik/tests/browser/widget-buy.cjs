// Buys from a product page on a phone, while every photo comes long after the words about it.
const assert = require('node:assert/strict');
const { setTimeout: sleep } = require('node:timers/promises');
const withChromium = require('./chromium.cjs');

withChromium(async (browser) => {
  const page = await browser.newPage({ viewport: { width: 390, height: 760 }, isMobile: true, hasTouch: true });
  page.on('pageerror', (error) => assert.fail(error));
  let wordsHaveCome = false;
  page.on('response', async (response) => {
    const body = response.url().endsWith('/look') ? await response.text().catch(() => '') : '';
    wordsHaveCome ||= /"text":"[^"]*Fleece Hoodie/.test(body);
  });
  const log = page.getByRole('log');
  const drawnWhileHeld = [];
  await page.route('**/media/*', async (route) => {
    while (!wordsHaveCome) await sleep(20);
    await sleep(1000);
    drawnWhileHeld.push(await log.getByText('Fleece Hoodie').count());
    await route.continue();
  });
  const tap = (name) => page.getByRole('button', { name, exact: true }).last().tap();
  const say = async (text) => {
    await page.getByRole('textbox').fill(text);
    await tap('Send');
  };

  await page.goto(`${process.env.SITE}/products/fleece-hoodie?variant=7`);
  await tap('Chat with us');
  const panel = page.getByRole('dialog', { name: 'Himal Threads' });
  await panel.getByText('Rs. 2,200').waitFor();
  assert.deepEqual(await panel.boundingBox(), { x: 0, y: 0, width: 390, height: 760 });
  const style = await panel.getByText('Namaste').evaluate((element) => {
    const { fontSize, fontStyle, letterSpacing, textTransform, direction } = element.ownerDocument.defaultView.getComputedStyle(element);
    return [fontSize, fontStyle, letterSpacing, textTransform, direction];
  });
  assert.deepEqual(style, ['16px', 'normal', 'normal', 'none', 'ltr']);

  // Notes, at the moment when the words are drawn, which of the photos above them can be seen.
  await log.evaluate((log) => {
    new log.ownerDocument.defaultView.MutationObserver(() => {
      if (log.textContent.includes('Fleece Hoodie')) log.photosAtWords ??= [...log.querySelectorAll('img')].map((image) => image.complete && image.naturalWidth > 0);
    }).observe(log, { childList: true });
  });
  await tap('Show me photos');
  await log.getByText('Fleece Hoodie').waitFor();
  const photos = await log.evaluate((log) => log.photosAtWords);
  assert.ok(photos.length > 0 && photos.every(Boolean), `photos loaded when the words came: ${photos}`);
  assert.deepEqual(drawnWhileHeld, photos.map(() => 0));

  await say('I want to order this in maroon, size L');
  await log.getByText('mobile number').waitFor();
  await say('Sita Rai, 9800000001, naya baneshwor sankhamul');
  await log.getByText('Rs. 2,300').waitFor();

  const before = await log.innerText();
  await page.reload();
  await page.getByRole('button', { name: 'Chat with us' }).tap();
  await log.getByText('Rs. 2,300').waitFor();
  assert.equal((await log.innerText()).replaceAll('Loading the photo…\n', ''), before);
  await page.getByRole('button', { name: 'Yes, confirm' }).tap({ trial: true });
  await say('yes');
  await log.getByText('#101').waitFor();
  // The reload asked for the photos again, and they may still be held.
  await page.unrouteAll({ behavior: 'ignoreErrors' });
});
