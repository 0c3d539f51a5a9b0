// Starts the machine's own Chromium for a test, and keeps it on loopback.
const { execFileSync } = require('node:child_process');
const { chromium } = require('playwright-core');

module.exports = async function withChromium(story, options = {}) {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium']).toString().trim(),
    args: ['--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost'],
    ...options,
  });
  try {
    await story(browser);
  } finally {
    await browser.close();
  }
};
