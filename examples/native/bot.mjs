// A bot on the native API, with no dependencies. Kramik forwards each webhook here, and the bot
// answers with one call for the whole reply. See docs/bot-developer/README.md for how to run it.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';

const {
  KRAMIK_URL = 'http://127.0.0.1:8080',
  KRAMIK_API_KEY = '',
  APP_SECRET = 'app-secret',
  PHOTO_URL = 'https://shop.example/hoodie.jpg',
  PORT = '3000',
} = process.env;

/**
 * @param {Buffer} body
 * @param {string} header
 */
function isSigned(body, header) {
  const expected = Buffer.from(`sha256=${createHmac('sha256', APP_SECRET).update(body).digest('hex')}`);
  const offered = Buffer.from(header);
  return offered.length === expected.length && timingSafeEqual(offered, expected);
}

/**
 * Kramik forwards one event in each request.
 * @param {{ id: string, messaging?: any[] }} entry
 */
async function answer({ id: account, messaging: [event] = [] }) {
  if (!event?.message?.text || event.message.is_echo) return;
  const response = await fetch(`${KRAMIK_URL}/api/v1/replies`, {
    method: 'POST',
    // With the message's id as the key, an event that comes twice still gets one reply.
    headers: { authorization: `Bearer ${KRAMIK_API_KEY}`, 'idempotency-key': event.message.mid },
    body: JSON.stringify({
      account,
      to: event.sender.id,
      parts: [
        { type: 'image', url: PHOTO_URL },
        { type: 'text', text: 'Only this colour is left.' },
        { type: 'quick_replies', options: [{ title: 'Order' }, { title: 'Show others' }] },
      ],
    }),
  });
  if (!response.ok) throw new Error(await response.text());
}

createServer(async (request, response) => {
  try {
    const body = await buffer(request);
    if (!isSigned(body, String(request.headers['x-hub-signature-256']))) return response.writeHead(401).end();
    await answer(JSON.parse(body.toString()).entry[0]);
    response.end();
  } catch (error) {
    // Kramik offers the event again.
    console.error(error);
    response.writeHead(500).end();
  }
}).listen(Number(PORT), '127.0.0.1', () => console.log(`calling ${KRAMIK_URL}`));
