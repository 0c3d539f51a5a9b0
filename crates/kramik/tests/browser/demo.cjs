// Plays a customer on the demo's front page.
const assert = require('node:assert/strict');
const withChromium = require('./chromium.cjs');

const { PAGE, CONSOLE, KEY } = process.env;

withChromium(async (browser) => {
  const page = await browser.newPage({ viewport: { width: 390, height: 844 } });
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  // A phone asks again for a card's picture until the simulator has fetched it.
  page.on('console', (it) => it.type() === 'error' && !it.location().url.includes('card=') && errors.push(it.text()));
  await page.goto(PAGE);
  await page.getByText('Meta is simulated').waitFor();

  let asked = 0;
  /** Waits for both stopwatches to stop, and reads each phone's last reply. */
  async function replies() {
    asked += 1;
    const read = async (side) => {
      await page.locator(`#${side} .row.customer`).nth(asked - 1).waitFor();
      await page.locator(`#${side}:not([data-state=waiting])`).waitFor();
      return page.locator(`#${side}`).evaluate((phone) => {
        const rows = [...phone.querySelectorAll('.row')];
        const reply = rows.slice(rows.findLastIndex((row) => row.matches('.customer')) + 1);
        return { state: phone.dataset.state, bubbles: reply.map((row) => row.querySelector('.text')?.textContent ?? 'photo') };
      });
    };
    return Promise.all([read('naive'), read('kramik')]);
  }
  async function say(text) {
    await page.getByLabel('Message to both bots').fill(text);
    await page.keyboard.press('Enter');
    return replies();
  }

    await page.getByRole('button', { name: 'maroon hoodie ko photo' }).click();
  await replies();
  assert.match(await page.locator('#kramik .card').innerText(), /Fleece Hoodie[^]*2,200[^]*Order/);
  await page.locator('#kramik .card img').waitFor();
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/demo-card.png` });

  const [naive, kramik] = await say('black hoodie ko photo');
  await page.getByText('until Meta says that the last was delivered').waitFor();
  const caption = kramik.bubbles[1];
  assert.match(caption, /Fleece Hoodie/);
  assert.deepEqual(kramik, { state: 'ordered', bubbles: ['photo', caption] });
  assert.deepEqual(naive, { state: 'disordered', bubbles: [caption, 'photo'] });
  assert.equal(await page.locator('.overtook').count(), 2);
  for (const side of ['naive', 'kramik']) await page.locator(`#${side} .frame img`).last().waitFor();
  assert.equal(await page.evaluate(() => globalThis.document.documentElement.scrollWidth), 390);

  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/demo-why.png` });

  // Where nothing takes time, nothing can overtake.
  await Promise.all([page.waitForResponse('**/sim/profile'), page.getByRole('combobox').selectOption('instant')]);
  assert.deepEqual((await say('kurta photo <img src=x>')).map(({ state }) => state), ['ordered', 'ordered']);
  assert.equal(await page.locator('.customer img').count(), 0);

  await say('I want to order the maroon hoodie in L');
  await say('Sita Rai, 9800000001, Baneshwor');
  await page.locator('#naive .quick-replies .chip').first().click();
  for (const { bubbles } of await replies()) assert.match(bubbles.join(), /#101/);
  const listed = await fetch(`${CONSOLE}api/v1/orders?shop=demo`, { headers: { authorization: `Bearer ${KEY}` } });
  assert.deepEqual((await listed.json()).orders.map(({ total }) => total), ['2300.00']);

  const link = await page.getByRole('link', { name: 'Open the console' }).getAttribute('href');
  const redirect = await fetch(new URL(link, PAGE), { redirect: 'manual' });
  assert.equal(new URL(redirect.headers.get('location')).href, CONSOLE);
  assert.deepEqual(errors, []);
});
