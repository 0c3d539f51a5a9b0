// Runs the shop against the simulator with its faults on, and prints what the server holds each
// minute. Afterwards every customer must have each answer, and each order that was paid must say so.
// See docs/contributor/speed.md.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { API_KEY, freePort, run, serve, usage } from './servers.mjs';

const { values: options } = parseArgs({
  options: {
    minutes: { type: 'string', default: '10' },
    'customers-per-second': { type: 'string', default: '10' },
    database: { type: 'string' },
  },
});
const PROFILE = 'late-pictures+flaky-webhooks+reset-after-delivery+expired-ids+throttled-bursts';
const ACCOUNT = '1001';
const idOf = (/** @type {number} */ customer) => String(7_000_000 + customer);
// Each question names another product, so that an answer can be told by its words.
const QUESTIONS = { Hoodie: 'black hoodie ko photo pathaidinu na', Topi: 'dhaka topi ko photo' };
const ORDER = ['I want to order the sunrise t-shirt in L', 'Sita Rai, 9800000001, Lakeside, Pokhara', 'yes'];
const PICTURE = readFileSync(new URL('../crates/kramik-shop/sample/jacket-denim.png', import.meta.url));
const sendsPicture = (/** @type {number} */ customer) => customer % 10 === 1;
const buys = (/** @type {number} */ customer) => customer % 20 === 2;

const [metaPort, picturePort] = [await freePort(), await freePort()];
const META = `http://127.0.0.1:${metaPort}`;
await once(createServer((_, answer) => answer.end(PICTURE)).listen(picturePort, '127.0.0.1'), 'listening');
await run(['sim', '--profile', PROFILE, '--listen', `127.0.0.1:${metaPort}`], metaPort);
const shopKeys = `delivery = [{ charge = 250, advance = 250 }], checkout.khalti = { secret_key = "test_secret_key", url = "${META}", poll_seconds = 5 }`;
const server = await serve({ metaPort, accounts: [ACCOUNT], database: options.database, callsPerSecond: 250, shopKeys });

/**
 * @param {string} route
 * @param {object} fields
 */
async function control(route, fields) {
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(fields) };
  const response = await fetch(`${META}/sim/${route}`, request);
  if (!response.ok) throw new Error(await response.text());
}

/**
 * The words of each of the shop's bubbles. A photo has none.
 * @param {number} customer
 */
async function replies(customer) {
  const screen = await fetch(`${META}/sim/screen?account=${ACCOUNT}&customer=${idOf(customer)}`);
  /** @type {{ bubbles: { author: string, text?: string, cards: { title: string }[], buttons: { url?: string }[] }[] }} */
  const { bubbles } = await screen.json();
  const own = bubbles.filter(({ author }) => author === 'bot');
  return { texts: own.map((it) => it.text ?? it.cards[0]?.title ?? ''), link: own.at(-1)?.buttons[0]?.url };
}

/**
 * Writes, reads the answer, and pauses.
 * @param {number} customer
 * @param {string} route
 * @param {object} fields
 */
async function ask(customer, route, fields) {
  const answers = async () => (await replies(customer)).texts.filter(Boolean).length;
  const before = await answers();
  await control(route, { account: ACCOUNT, customer: idOf(customer), ...fields });
  do await sleep(4000);
  while ((await answers()) === before);
  await sleep(4000);
}

let payments = 0;
/** @param {number} customer */
async function chat(customer) {
  for (const text of [...Object.values(QUESTIONS), ...(buys(customer) ? ORDER : [])]) await ask(customer, 'say', { text });
  if (sendsPicture(customer)) await ask(customer, 'image', { url: `http://127.0.0.1:${picturePort}/` });
  const { link } = await replies(customer);
  if (!link) return;
  // The customer closes the browser at the wallet, so only polling can find the payment.
  const wallet = (await fetch(`${link}/khalti`, { redirect: 'manual' })).headers.get('location');
  await fetch(String(wallet), { method: 'POST', body: 'pay=yes', redirect: 'manual' });
  payments += 1;
}

await control('webhook', { url: `http://127.0.0.1:${server.port}/webhook` });
let customers = 0;
for (let minute = 1; minute <= Number(options.minutes); minute += 1) {
  await control('throttle', { account: ACCOUNT, ms: 3000 });
  if (minute % 2 === 0) await control('outage', { account: ACCOUNT, ms: 20_000 });
  for (const end = Date.now() + 60_000; Date.now() < end; ) {
    void chat(++customers);
    await sleep(1000 / Number(options['customers-per-second']));
  }
  console.log(JSON.stringify({ minute, customers, ...(await usage(server)) }));
}
await sleep(90_000);

const faults = { unanswered: 0, doubled: 0, wordsBeforePhoto: 0, photoFailed: 0, pictureMissed: 0 };
for (let customer = 1; customer <= customers; customer += 1) {
  const { texts } = await replies(customer);
  const copies = Object.keys(QUESTIONS).map((product) => texts.filter((text) => text.includes(product)).length);
  if (copies.some((count) => count !== 1)) console.log(JSON.stringify({ customer, texts }));
  faults.unanswered += Number(copies.includes(0));
  faults.doubled += Number(copies.some((count) => count > 1));
  faults.pictureMissed += Number(sendsPicture(customer) && !texts.some((text) => text.includes('Denim')));
  const photoAt = texts.indexOf('');
  faults.photoFailed += Number(photoAt < 0);
  faults.wordsBeforePhoto += Number(photoAt > texts.findIndex((text) => text.includes('Hoodie')));
}
const listed = await fetch(`http://127.0.0.1:${server.port}/api/v1/orders?limit=1000`, { headers: { authorization: `Bearer ${API_KEY}` } });
/** @type {{ orders: { paid: string }[] }} */
const { orders } = await listed.json();
const sales = { orders: orders.length, payments, paid: orders.filter(({ paid }) => paid === '250.00').length };
console.log(JSON.stringify({ afterwards: await usage(server), customers, ...faults, ...sales }));
process.exit(faults.unanswered === 0 && sales.paid === payments ? 0 : 1);
