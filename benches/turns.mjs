// Measures shop turns: a customer's signed webhook, until its reply reaches a mock of
// Meta's Send API. Every acknowledged webhook must get exactly one reply. See docs/contributor/speed.md.
import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Agent, createServer, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { APP_SECRET, freePort, serve, usage } from './servers.mjs';

const { values: options } = parseArgs({
  options: {
    nodes: { type: 'string', default: '1' },
    accounts: { type: 'string', default: '1' },
    database: { type: 'string' },
    seconds: { type: 'string', default: '15' },
    'in-flight': { type: 'string', default: '64' },
    'calls-per-second': { type: 'string', default: '1000000' },
    // How long the mock takes to answer a send.
    'meta-ms': { type: 'string', default: '0' },
    // Go on to the next customer after the 200, without waiting for the reply.
    flood: { type: 'boolean', default: false },
    // Customers come back, and each reply is followed by its echo, its delivery and its read receipt.
    real: { type: 'boolean', default: false },
  },
});
const DRAIN_MS = 120_000;
const RETURNING_CUSTOMERS = 3000;
const QUESTIONS = ['black hoodie L size cha? price kati ho', 'dhaka topi ko price kati ho?', 'pokhara ma delivery huncha?'];

/** @type {Map<string, (message: object) => void>} */
const unanswered = new Map();
const totals = { acknowledged: 0, refused: 0, replies: 0, unexpectedReplies: 0 };

const metaPort = await freePort();
const meta = createServer({ keepAliveTimeout: 60_000 }, async (call, answer) => {
  const body = await text(call);
  if (!call.url?.includes('/messages')) return answer.end('{"attachment_id": "1"}');
  const { message, recipient } = JSON.parse(body);
  const mid = randomUUID();
  if (message) {
    unanswered.get(recipient.id)?.({ ...message, mid });
    totals[unanswered.delete(recipient.id) ? 'replies' : 'unexpectedReplies'] += 1;
  }
  if (options['meta-ms'] !== '0') await sleep(Number(options['meta-ms']));
  answer.end(JSON.stringify({ message_id: mid }));
}).listen({ port: metaPort, host: '127.0.0.1', backlog: 4096 });
await once(meta, 'listening');

const accounts = Array.from({ length: Number(options.accounts) }, (_, index) => String(1001 + index));
const setup = { metaPort, accounts, database: options.database, callsPerSecond: Number(options['calls-per-second']) };
const servers = await Promise.all(Array.from({ length: Number(options.nodes) }, () => serve(setup)));
// The nodes share the accounts out.
await sleep(3000);

const agent = new Agent({ keepAlive: true, maxSockets: 64 });
const firstCustomer = Date.now() * 1000;
let started = 0;

/**
 * Resolves to whether the event was acknowledged.
 * @param {string} account
 * @param {[string, string]} route from whom and to whom
 * @param {object} content
 */
async function post(account, [sender, recipient], content) {
  const event = { sender: { id: sender }, recipient: { id: recipient }, timestamp: Date.now(), ...content };
  const body = JSON.stringify({ object: 'page', entry: [{ id: account, time: Date.now(), messaging: [event] }] });
  const headers = { 'x-hub-signature-256': `sha256=${createHmac('sha256', APP_SECRET).update(body).digest('hex')}` };
  const { port } = servers[Math.floor(Math.random() * servers.length)];
  const [response] = await once(request({ host: '127.0.0.1', port, path: '/webhook', method: 'POST', headers, agent }).end(body), 'response');
  return response.resume().statusCode === 200;
}

/** @returns {Promise<void>} */
async function turn() {
  const number = started++;
  const [place, round] = options.real ? [number % RETURNING_CUSTOMERS, Math.floor(number / RETURNING_CUSTOMERS)] : [number, 0];
  const [customer, account] = [String(firstCustomer + place), accounts[place % accounts.length]];
  const replied = new Promise((resolve) => unanswered.set(customer, resolve));
  const message = { mid: `m_${firstCustomer + number}`, text: QUESTIONS[round % QUESTIONS.length] };
  if (!(await post(account, [customer, account], { message }))) {
    totals.refused += 1;
    unanswered.delete(customer);
    return sleep(10);
  }
  totals.acknowledged += 1;
  if (options.flood) return;
  const reply = await replied;
  if (!options.real) return;
  await post(account, [account, customer], { message: { ...reply, is_echo: true, app_id: 1 } });
  await post(account, [customer, account], { delivery: { mids: [reply.mid], watermark: Date.now() } });
  await post(account, [customer, account], { read: { watermark: Date.now() } });
}

const cpuMs = async () => (await Promise.all(servers.map(usage))).reduce((sum, node) => sum + node.cpuMs, 0);
let running = true;
for (let loop = 0; loop < Number(options['in-flight']); loop += 1) {
  (async () => {
    while (running) await turn();
  })();
}
await sleep(3000);
const before = { at: performance.now(), replies: totals.replies, cpuMs: await cpuMs() };
await sleep(Number(options.seconds) * 1000);
const [turns, elapsed] = [totals.replies - before.replies, performance.now() - before.at];
const cpuMsPerTurn = Number((((await cpuMs()) - before.cpuMs) / turns).toFixed(3));
const nodes = await Promise.all(servers.map(usage));
running = false;

for (const until = Date.now() + DRAIN_MS; unanswered.size > 0 && Date.now() < until; ) await sleep(100);
const turnsPerSecond = Math.round((turns / elapsed) * 1000);
console.log(JSON.stringify({ turnsPerSecond, cpuMsPerTurn, nodes, ...totals, neverAnswered: unanswered.size }));
process.exit(unanswered.size + totals.unexpectedReplies === 0 ? 0 : 1);
