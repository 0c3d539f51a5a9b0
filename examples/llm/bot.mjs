// A bot that answers with any OpenAI-compatible model. Kramik joins the customer's quick messages
// into one turn, keeps the history, and gathers the streamed words into whole sentences.
// See docs/bot-developer/slow-bots.md for the account's settings.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';

const {
  KRAMIK_URL = 'http://127.0.0.1:8080',
  KRAMIK_API_KEY = '',
  PAGE_TOKEN = 'page-token',
  APP_SECRET = 'app-secret',
  MODEL_URL = 'http://127.0.0.1:11434/v1',
  MODEL_KEY = '',
  MODEL = 'llama3.2',
  PORT = '3000',
} = process.env;

const PROMPT = 'You help the customers of a shop, briefly. Call hand_over when a person is needed.';
const HAND_OVER = { type: 'function', function: { name: 'hand_over', parameters: { type: 'object', properties: {} } } };
// Meta's subcode for a chat that another app, or here a person, has taken.
const CHAT_IS_HELD = 2018300;

/**
 * @param {string} url
 * @param {string} key
 * @param {object} [body]
 */
function call(url, key, body) {
  const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
  return fetch(url, { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) });
}

/**
 * @param {string} account
 * @param {string} customer
 */
async function history(account, customer) {
  const response = await call(`${KRAMIK_URL}/api/v1/accounts/${account}/customers/${customer}/messages?limit=20`, KRAMIK_API_KEY);
  if (!response.ok) throw new Error(await response.text());
  const { messages } = /** @type {{ messages: { direction: string, text: string, state?: string }[] }} */ (await response.json());
  return messages
    .filter(({ text, state }) => text && state !== 'failed' && state !== 'cancelled')
    .map(({ direction, text }) => ({ role: direction === 'in' ? 'user' : 'assistant', content: text }))
    .reverse();
}

/**
 * @param {string} account
 * @param {string} customer
 * @param {string} text
 */
async function answer(account, customer, text) {
  const messages = [{ role: 'system', content: PROMPT }, ...(await history(account, customer))];
  // A message that came while the last answer was being written is listed before that answer.
  if (messages.at(-1)?.role !== 'user') messages.push({ role: 'user', content: text });
  const stream = await call(`${MODEL_URL}/chat/completions`, MODEL_KEY, { model: MODEL, messages, tools: [HAND_OVER], stream: true });
  if (!stream.ok || !stream.body) throw new Error(await stream.text());
  let pending = '';
  for await (const line of createInterface({ input: Readable.from(stream.body) })) {
    const { content, tool_calls: tools } = line.startsWith('data: {') ? (JSON.parse(line.slice(6)).choices[0]?.delta ?? {}) : {};
    if (tools) return void (await call(`${KRAMIK_URL}/api/v1/holds`, KRAMIK_API_KEY, { account, to: customer, held: true }));
    // Meta refuses a message that is only white space.
    if (!(pending += content ?? '').trim()) continue;
    const sent = await call(`${KRAMIK_URL}/v26.0/me/messages`, PAGE_TOKEN, { recipient: { id: customer }, message: { text: pending } });
    const { error } = /** @type {{ error?: { message: string, error_subcode?: number } }} */ (await sent.json());
    if (error?.error_subcode === CHAT_IS_HELD) return;
    if (error) throw new Error(error.message);
    pending = '';
  }
}

createServer(async (request, response) => {
  try {
    const body = await buffer(request);
    const expected = Buffer.from(`sha256=${createHmac('sha256', APP_SECRET).update(body).digest('hex')}`);
    const offered = Buffer.from(String(request.headers['x-hub-signature-256']));
    if (offered.length !== expected.length || !timingSafeEqual(offered, expected)) return response.writeHead(401).end();
    // While a person has the chat, messages come under `standby`, and so get no answer.
    const { id: account, messaging: [event] = [] } = JSON.parse(body.toString()).entry[0];
    if (event?.message?.text && !event.message.is_echo) await answer(account, event.sender.id, event.message.text);
    response.end();
  } catch (error) {
    // Kramik offers the event again.
    console.error(error);
    response.writeHead(500).end();
  }
}).listen(Number(PORT), '127.0.0.1', () => console.log(`calling ${KRAMIK_URL} and ${MODEL_URL}`));
