// Attaches a screenshot while offline, and gets its product's price once the network is back.
const assert = require('node:assert/strict');
const withChromium = require('./chromium.cjs');
const { PHONE, visit } = require('./visitor.cjs');

withChromium(async (browser) => {
  const context = await browser.newContext(PHONE);
  const { page, log, input, answers, button, go } = await visit(context, '/products/fleece-hoodie');
  const attach = async (buffer) => {
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button('Send a picture').tap()]);
    await chooser.setFiles({ name: 'screenshot.jpg', mimeType: 'image/jpeg', buffer });
  };

  await input.fill('how much is this?');
  await attach(Buffer.from('no picture'));
  while (!(await input.evaluate((it) => it.validationMessage))) await page.waitForTimeout(20);
  assert.equal(await input.inputValue(), 'how much is this?');

  await context.setOffline(true);
  await page.waitForTimeout(600);
  await attach(Buffer.from(process.env.SCREENSHOT, 'base64'));
  await log.locator('.mine canvas').waitFor();
  await button('Waiting for the network').waitFor();
  await context.setOffline(false);
  assert.match(await answers.first().innerText(), /Dhaka Topi.*Rs/);

  await go('/products/fleece-hoodie');
  await log.locator('.mine canvas').waitFor();
  assert.equal(await log.locator('.row').count(), 2);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/widget-picture.png` });
});
