// An ordinary Bottender bot. It knows nothing of Kramik: only `origin` differs from a bot that
// talks to Meta. See docs/bot-developer/README.md for how to run it.
const { MessengerBot } = require('bottender');
const { createServer } = require('@bottender/express');

const {
  GRAPH_ORIGIN = 'http://127.0.0.1:8080',
  PAGE_TOKEN = 'page-token',
  APP_SECRET = 'app-secret',
  PHOTO_URL = 'https://shop.example/hoodie.jpg',
  PORT = '3000',
} = process.env;

// Bottender's types demand an option that its code does not.
const bot = new MessengerBot(/** @type {any} */ ({
  accessToken: PAGE_TOKEN,
  appId: '9001',
  appSecret: APP_SECRET,
  origin: GRAPH_ORIGIN,
}));

bot.onEvent(async (/** @type {import('bottender').MessengerContext} */ context) => {
  if (context.event.isText && !context.event.isEcho) {
    await context.sendImage(PHOTO_URL);
    await context.sendText('Only this colour is left.');
  }
});

// The bot's own client says where it will call, so that this can be checked before any event.
const { baseURL } = /** @type {any} */ (bot.connector).client.axios.defaults;
createServer(bot).listen(Number(PORT), '127.0.0.1', () => console.log(`calling ${baseURL}`));
