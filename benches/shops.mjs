// Measures the first start with many small shops, and the memory that each further one takes.
// See docs/contributor/speed.md.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, serve, usage } from './servers.mjs';

const SHOPS = 300;
/** Long enough for every shop's photos to be uploaded and indexed. */
const SETTLE_MS = Number(process.argv[2] ?? 30) * 1000;

const metaPort = await freePort();
const meta = createServer((call, answer) => call.resume().on('end', () => answer.end('{"attachment_id": "1"}')));
await once(meta.listen({ port: metaPort, host: '127.0.0.1', backlog: 4096 }), 'listening');

/** @param {number} shops */
async function measure(shops) {
  const [accounts, began] = [Array.from({ length: shops }, (_, index) => String(1001 + index)), performance.now()];
  const server = await serve({ metaPort, accounts, shops, callsPerSecond: 40 });
  const startMs = Math.round(performance.now() - began);
  await sleep(shops > 1 ? SETTLE_MS : 3000);
  return { shops, startMs, ...(await usage(server)) };
}

const [one, many] = [await measure(1), await measure(SHOPS)];
console.log(JSON.stringify({ one, many, mibForEachShop: Number(((many.rssMiB - one.rssMiB) / (SHOPS - 1)).toFixed(2)) }));
process.exit(0);
