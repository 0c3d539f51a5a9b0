// Runs the shop against the simulator with its faults on, and prints what the server holds each
// minute. Afterwards every customer must have each answer. See docs/contributor/speed.md.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { freePort, run, serve, usage } from './servers.mjs';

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
const QUESTIONS = { Hoodie: 'maroon hoodie ko photo pathaidinu na', Topi: 'dhaka topi ko price kati ho?' };

const metaPort = await freePort();
await run(['sim', '--profile', PROFILE, '--listen', `127.0.0.1:${metaPort}`], metaPort);
const server = await serve({ metaPort, accounts: [ACCOUNT], database: options.database, callsPerSecond: 250 });

/**
 * @param {string} route
 * @param {object} fields
 */
async function control(route, fields) {
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(fields) };
  const response = await fetch(`http://127.0.0.1:${metaPort}/sim/${route}`, request);
  if (!response.ok) throw new Error(await response.text());
}

/** @param {string} customer */
async function chat(customer) {
  for (const text of Object.values(QUESTIONS)) {
    await control('say', { account: ACCOUNT, customer, text });
    await sleep(8000);
  }
}

await control('webhook', { url: `http://127.0.0.1:${server.port}/webhook` });
let customers = 0;
for (let minute = 1; minute <= Number(options.minutes); minute += 1) {
  await control('throttle', { account: ACCOUNT, ms: 3000 });
  for (const end = Date.now() + 60_000; Date.now() < end; ) {
    void chat(idOf(++customers));
    await sleep(1000 / Number(options['customers-per-second']));
  }
  console.log(JSON.stringify({ minute, customers, ...(await usage(server)) }));
}
await sleep(60_000);

const faults = { unanswered: 0, doubled: 0, wordsBeforePhoto: 0, photoFailed: 0 };
for (let customer = 1; customer <= customers; customer += 1) {
  const screen = await fetch(`http://127.0.0.1:${metaPort}/sim/screen?account=${ACCOUNT}&customer=${idOf(customer)}`);
  /** @type {{ bubbles: { author: string, text?: string }[] }} */
  const { bubbles } = await screen.json();
  const texts = bubbles.filter((bubble) => bubble.author === 'bot').map((bubble) => bubble.text ?? '');
  const copies = Object.keys(QUESTIONS).map((product) => texts.filter((text) => text.includes(product)).length);
  if (copies.some((count) => count !== 1)) console.log(JSON.stringify({ customer, texts }));
  faults.unanswered += Number(copies.includes(0));
  faults.doubled += Number(copies.some((count) => count > 1));
  const photoAt = texts.indexOf('');
  faults.photoFailed += Number(photoAt < 0);
  faults.wordsBeforePhoto += Number(photoAt > texts.findIndex((text) => text.includes('Hoodie')));
}
console.log(JSON.stringify({ afterwards: await usage(server), customers, ...faults }));
process.exit(faults.unanswered === 0 ? 0 : 1);
