// An operator and two owners use the console in Chromium, while customers write on the simulator.
const assert = require('node:assert/strict');
const { readFileSync } = require('node:fs');
const withChromium = require('./chromium.cjs');

/** @typedef {import('playwright-core').Page} Page */

const { CONSOLE, META, API_KEY, FOLDER } = process.env;
const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b> नमस्ते';

/** @param {string} customer @returns {Promise<{text?: string}[]>} */
async function received(customer) {
  const screen = await (await fetch(`${META}/sim/screen?account=1001&customer=${customer}`)).json();
  return screen.bubbles.filter((bubble) => bubble.author !== 'customer');
}

/** @param {string} customer @param {number} count */
async function waitForBubbles(customer, count) {
  while ((await received(customer)).length < count) await new Promise((resolve) => setTimeout(resolve, 20));
  return received(customer);
}

/** @param {string} customer @param {string} text */
async function say(customer, text) {
  const body = JSON.stringify({ account: '1001', customer, text });
  const answer = await fetch(`${META}/sim/say`, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
  assert.ok(answer.ok);
}

/** @param {string} customer @param {string} text */
async function ask(customer, text) {
  const before = (await received(customer)).length;
  await say(customer, text);
  return (await waitForBubbles(customer, before + 1))[before].text;
}

/** @param {Page} page @param {string} name */
const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
/** @param {Page} page @param {string} text */
const see = (page, text) => page.getByText(text).first().waitFor();

/** @param {Page} page @param {string} key */
async function signIn(page, key) {
  await page.goto(CONSOLE);
  await page.getByLabel('Your key').fill(key);
  await press(page, 'Sign in');
}

/** @param {Page} operator @param {string} name @param {string} shop */
async function createLogin(operator, name, shop) {
  await operator.goto(`${CONSOLE}/logins`);
  await operator.getByLabel('Whose login').fill(name);
  await operator.locator('select').selectOption(shop);
  await press(operator, 'Create login');
  return operator.locator('.key').innerText();
}

/** @param {Page} owner */
async function takeOver(owner) {
  await ask('7', 'steel thermos price');
  // The list and the chat are never reloaded from here: they keep themselves fresh.
  await owner.getByRole('link', { name: 'Customer 7' }).click();
  await press(owner, 'Take over');
  await see(owner, 'The bot is silent');
  await owner.getByLabel('Your reply').fill('हजुर, yo ho');
  await say('7', MARKUP);
  await see(owner, MARKUP);
  assert.equal(await owner.locator('.thread :is(img, b)').count(), 0);

  await owner.getByLabel('Add photos').setInputFiles(`${FOLDER}/topi-dhaka.png`);
  await press(owner, 'Send');
  const [, photo, words, ...rest] = await waitForBubbles('7', 3);
  assert.deepEqual([photo.kind, words.text, rest], ['image', 'हजुर, yo ho', []]);
  await owner.locator('.from-person', { hasText: /Delivered|Read/ }).locator('img').waitFor();

  await owner.getByLabel('Add photos').setInputFiles(`${FOLDER}/products.csv`);
  await press(owner, 'Send');
  await owner.locator('.reason', { hasText: 'cannot be sent' }).waitFor();
  await press(owner, 'Hand back');
  await see(owner, 'Handed back to the bot');
  assert.match(await ask('7', 'steel thermos price'), /950/);
}

/** @param {Page} owner */
async function sell(owner) {
  await ask('8', 'I want to order the steel thermos');
  await ask('8', 'Sita Rai, 9800000001, naya baneshwor sankhamul');
  assert.match(await ask('8', 'yes'), /#101/);
  await owner.getByRole('link', { name: 'Orders' }).click();
  await press(owner, 'Confirm');
  await see(owner, 'Order #101 is confirmed');
  await owner.getByRole('link', { name: 'Confirmed' }).click();
  await owner.getByText('Payment').click();
  await owner.getByLabel('Received so far').fill('२५०');
  await press(owner, 'Mark paid');
  await see(owner, 'has Rs. 250 paid');

  await owner.getByText('Export', { exact: true }).click();
  const exportRows = async () => {
    const [download] = await Promise.all([owner.waitForEvent('download'), press(owner, 'CSV')]);
    return readFileSync(await download.path(), 'utf8').trim().split('\n').slice(1);
  };
  const [row] = await exportRows();
  assert.match(row, /^101,.*"Sita Rai".*,"'=1\+1 Steel Thermos x 1",1,1050,250,800,/);
  assert.deepEqual(await exportRows(), [row], 'a second tap gets the same sheet');
  await owner.reload();
  await press(owner, 'Dispatch');
  await see(owner, 'Order #101 is dispatched');
  await owner.getByRole('link', { name: 'Dispatched' }).click();
  await press(owner, 'Cancel');
  await see(owner, 'Order #101 is cancelled');
}

/** @param {Page} other */
async function keepOut(other) {
  await see(other, 'No conversations yet');
  const records = ['inbox/2', 'inbox/2/erase', 'orders/101'];
  const paths = [
    ...['inbox', 'missed', 'orders', 'catalogue', 'answers', 'timings', 'more', ...records].map((path) => `/shops/himal/${path}`),
    ...records.map((path) => `/shops/tarai/${path}`),
    ...['/inbox', '/inbox/2', '/timings', '/logins'],
  ];
  await other.goto(CONSOLE + paths[0]);
  await see(other, 'your login does not reach it');
  // With the browser's cookies, and without the time that drawing each page takes.
  for (const path of paths) assert.equal((await other.request.get(CONSOLE + path)).status(), 404, path);
  assert.equal((await other.request.get(`${CONSOLE}/api/v1/orders`)).status(), 401);
}

withChromium(async (browser) => {
  const complaints = [];
  const newPhone = async () => {
    const page = await browser.newPage({ viewport: { width: 390, height: 780 } });
    page.on('dialog', (dialog) => dialog.accept());
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('console', (line) => line.text().includes('Content Security Policy') && complaints.push(line.text()));
    return page;
  };
  const [operator, owner, other] = [await newPhone(), await newPhone(), await newPhone()];

  await signIn(operator, 'a wrong key');
  await see(operator, 'That key is wrong');
  await signIn(operator, API_KEY);
  await see(operator, 'All accounts');
  assert.equal(await operator.evaluate('document.cookie'), '');
  await signIn(owner, await createLogin(operator, 'सीता', 'himal'));
  await signIn(other, await createLogin(operator, 'Hari', 'tarai'));

  await takeOver(owner);
  await sell(owner);
  await keepOut(other);

  await owner.goto(`${CONSOLE}/shops/himal/inbox/2/erase`);
  await press(owner, 'Erase for good');
  await see(owner, 'data is erased');
  assert.equal(await owner.getByText('Sita Rai').count(), 0);

  await operator.getByRole('listitem').filter({ hasText: 'सीता' }).getByRole('button').click();
  await owner.getByLabel('Your key').waitFor();
  await operator.goto(`${CONSOLE}/more`);
  await press(operator, 'Sign out');
  await operator.getByLabel('Your key').waitFor();
  assert.deepEqual(complaints, []);
}).catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
