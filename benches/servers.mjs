// Starts real Kramik processes for a benchmark, and watches what they use. Linux only.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const APP_SECRET = 'app-secret';
export const API_KEY = 'benchmark';
const BINARY = resolve(process.env.KRAMIK ?? 'target/release/kramik');

/** @typedef {{ port: number, pid: number }} Server */

/** @returns {Promise<number>} */
export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (probe.address());
  await once(probe.close(), 'close');
  return port;
}

/**
 * Runs the command until this process exits.
 * @param {string[]} args
 * @param {number} port where it will listen
 * @param {string} [cwd]
 * @returns {Promise<Server>}
 */
export async function run(args, port, cwd) {
  const env = { KRAMIK_LOG: 'error', ...process.env };
  const child = spawn(BINARY, args, { cwd, env, stdio: ['ignore', 'ignore', 'inherit'] });
  process.prependListener('exit', () => child.kill('SIGKILL'));
  while (!(await fetch(`http://127.0.0.1:${port}/healthz`).catch(() => null))) {
    if (child.exitCode !== null) throw new Error(`kramik ${args[0]} has stopped`);
    await sleep(50);
  }
  return { port, pid: child.pid ?? 0 };
}

/**
 * Serves copies of the sample shop from a scratch folder.
 * @param {{ metaPort: number, accounts: string[], database?: string, callsPerSecond: number, shops?: number,
 *   shopKeys?: string }} setup
 * @returns {Promise<Server>}
 */
export async function serve({ metaPort, accounts, database = 'kramik.db', callsPerSecond, shops = 1, shopKeys = 'delivery = [{ charge = 100 }]' }) {
  const [folder, port] = [mkdtempSync(join(tmpdir(), 'kramik-')), await freePort()];
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  spawnSync(BINARY, ['init'], { cwd: folder });
  const account = (/** @type {string} */ id, /** @type {number} */ index) =>
    `{ channel = "messenger", id = "${id}", token = "page-token", shop = "shop${index % shops}", calls_per_second = ${callsPerSecond} }`;
  const shop = (/** @type {unknown} */ _, /** @type {number} */ index) =>
    `{ id = "shop${index}", name = "Shop", catalog = "products.csv", ${shopKeys} }`;
  writeFileSync(
    join(folder, 'kramik.toml'),
    `listen = "127.0.0.1:${port}"
     public_url = "http://127.0.0.1:${port}"
     database = "${database}"
     api_key = "${API_KEY}"
     meta = { graph_url = "http://127.0.0.1:${metaPort}", app_secret = "${APP_SECRET}" }
     media = { allow_private_hosts = true }
     account = [${accounts.map(account)}]
     shop = [${Array.from({ length: shops }, shop)}]`,
  );
  return run(['serve'], port, folder);
}

/**
 * @param {Server} server
 * @returns {Promise<{ rssMiB: number, cpuMs: number, files: number, tasks: number, busy: number }>}
 */
export async function usage({ pid, port }) {
  const headers = { authorization: `Bearer ${API_KEY}` };
  const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`, { headers })).text();
  const after = (/** @type {string} */ name, /** @type {string} */ text) =>
    Number(new RegExp(`^${name}\\s+(\\d+)`, 'm').exec(text)?.[1]);
  const times = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return {
    rssMiB: Math.round(after('VmRSS:', readFileSync(`/proc/${pid}/status`, 'utf8')) / 1024),
    cpuMs: (Number(times[11]) + Number(times[12])) * 10,
    files: readdirSync(`/proc/${pid}/fd`).length,
    tasks: after('kramik_tasks', metrics),
    busy: after('kramik_busy_conversations', metrics),
  };
}
