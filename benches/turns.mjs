// Measures shop turns: a signed webhook from a new customer, until its reply reaches a mock of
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
  },
});
const DRAIN_MS = 120_000;

/** @type {Map<string, () => void>} */
const unanswered = new Map();
const totals = { acknowledged: 0, refused: 0, replies: 0, unexpectedReplies: 0 };

const metaPort = await freePort();
const meta = createServer({ keepAliveTimeout: 60_000 }, async (call, answer) => {
  const body = await text(call);
  if (!call.url?.includes('/messages')) return answer.end('{"attachment_id": "1"}');
  const { message, recipient } = JSON.parse(body);
  if (message) {
    unanswered.get(recipient.id)?.();
    totals[unanswered.delete(recipient.id) ? 'replies' : 'unexpectedReplies'] += 1;
  }
  if (options['meta-ms'] !== '0') await sleep(Number(options['meta-ms']));
  answer.end(JSON.stringify({ message_id: randomUUID() }));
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

/** @returns {Promise<void>} */
async function turn() {
  const [customer, account] = [String(firstCustomer + started), accounts[started++ % accounts.length]];
  const message = { mid: `m_${customer}`, text: 'black hoodie L size cha? price kati ho' };
  const event = { sender: { id: customer }, recipient: { id: account }, timestamp: Date.now(), message };
  const body = JSON.stringify({ object: 'page', entry: [{ id: account, time: Date.now(), messaging: [event] }] });
  const headers = { 'x-hub-signature-256': `sha256=${createHmac('sha256', APP_SECRET).update(body).digest('hex')}` };
  const replied = new Promise((resolve) => unanswered.set(customer, () => resolve(null)));
  const { port } = servers[Math.floor(Math.random() * servers.length)];
  const post = request({ host: '127.0.0.1', port, path: '/webhook', method: 'POST', headers, agent }).end(body);
  const [response] = await once(post, 'response');
  response.resume();
  if (response.statusCode !== 200) {
    totals.refused += 1;
    unanswered.delete(customer);
    return sleep(10);
  }
  totals.acknowledged += 1;
  if (!options.flood) await replied;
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
