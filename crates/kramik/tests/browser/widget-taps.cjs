// Impatient taps around an order's summary. The page's clock stands still, and moves only when told.
const assert = require('node:assert/strict');
const withChromium = require('./chromium.cjs');
const { DETAILS, PHONE, visit } = require('./visitor.cjs');

withChromium(async (browser) => {
  const context = await browser.newContext(PHONE);
  await context.clock.install();
  const { page, log, answers, input, button, open, ask, written } = await visit(context, '/products/fleece-hoodie');
  const tapAt = async ({ x, y }, afterMs) => {
    await page.clock.runFor(afterMs);
    await page.touchscreen.tap(x, y);
  };
  const middle = async (locator) => {
    const { x, y, width, height } = await locator.boundingBox();
    return { x: x + width / 2, y: y + height / 2 };
  };
  /** Lets the page's shortest timers run until the element is there, and its longer ones hardly age. */
  const until = async (locator) => {
    while (!(await locator.count())) await page.clock.runFor(1);
  };
  const confirm = button('Yes, confirm');

  await ask('I want to order this in maroon');
  await ask(DETAILS);
  await button('L').tap({ trial: true });
  await page.clock.pauseAt(Date.now() + 5000);

  await tapAt(await middle(button('L')), 1000);
  await until(confirm);
  await tapAt(await middle(confirm), 150);
  await tapAt(await middle(confirm), 700);
  assert.equal((await written()).at(-1), 'L', 'neither a double tap nor a hasty one confirms');

  // Time counts for nothing while the chat is closed, or the summary is scrolled out of view.
  await button('Close the chat').tap();
  await page.clock.runFor(5000);
  await open();
  assert.ok(await confirm.isDisabled());
  await page.setViewportSize({ width: 390, height: 400 });
  const scroller = page.getByRole('group', { name: 'Messages' });
  while (await scroller.evaluate((it) => it.clientHeight > 400 || it.scrollTop > 0)) await scroller.evaluate((it) => it.scrollTo(0, 0));
  await page.clock.runFor(5000);
  assert.ok(await confirm.isDisabled());
  await page.setViewportSize(PHONE.viewport);
  await confirm.scrollIntoViewIfNeeded();
  await page.clock.runFor(2000);
  assert.ok(await confirm.isEnabled());

  // A run of quick taps that began on something else never presses the button.
  const point = await middle(confirm);
  const { y: top } = await confirm.boundingBox();
  await tapAt({ x: point.x, y: top - 12 }, 1000);
  for (let taps = 0; taps < 8; taps++) await tapAt(point, 300);
  assert.equal((await written()).at(-1), 'L');
  assert.equal(await answers.getByText('#101').count(), 0);

  await tapAt(point, 2000);
  await tapAt(point, 150);
  await until(log.getByText('#101'));
  assert.deepEqual((await written()).slice(-2), ['L', 'Yes, confirm']);

  // The launcher lies where Send appears, so a double tap on it must not send the draft.
  await input.fill('half a thou');
  await button('Close the chat').tap();
  await tapAt(await middle(button('Chat with us')), 1000);
  await tapAt(await middle(button('Send')), 150);
  assert.equal(await input.inputValue(), 'half a thou');
});
