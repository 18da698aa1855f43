// Serves the local Perfetto build on loopback, and gives a test a page that can reach nothing else.
'use strict';
const fs = require('fs');
const http = require('http');
const path = require('path');
const {launch, run} = require('./chromium');

const TYPES = {'.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.wasm': 'application/wasm'};

function serve(dist) {
  const server = http.createServer((request, response) => {
    const name = new URL(request.url, 'http://localhost').pathname;
    const file = path.join(dist, name === '/' ? 'index.html' : name);
    if (!fs.existsSync(file)) return response.writeHead(404).end();
    response.writeHead(200, {'Content-Type': TYPES[path.extname(file)] || 'application/octet-stream'});
    fs.createReadStream(file).pipe(response);
  });
  return new Promise((resolve) => server.listen(0, '127.0.0.1', () => resolve(server)));
}

// Calls use(page, address of the UI, allow). allow(url) lets the page reach that origin too.
async function withPerfetto(use) {
  const server = await serve(run(path.join(__dirname, 'install')));
  const address = `http://127.0.0.1:${server.address().port}`;
  const allowed = new Set([address]);
  const browser = await launch();
  try {
    const page = await browser.newPage({viewport: {width: 1600, height: 1000}});
    await page.route((url) => !allowed.has(url.origin), (route) => route.abort());
    await page.addInitScript(() => localStorage.setItem('cookieAck', 'true'));
    await use(page, address, (url) => allowed.add(new URL(url).origin));
  } finally {
    await browser.close();
    server.close();
  }
}

const traceShown = (page) =>
  page.waitForSelector('.pan-and-zoom-content .track-shell, .track-group-panel', {timeout: 180000});

module.exports = {withPerfetto, traceShown};
