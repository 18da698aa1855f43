// Uses the flame graph of the example profile as a person would, in Chromium.
//   node drive_flame.js GRAPH.svg NAME-OF-RENDER
'use strict';
const assert = require('assert');
const {pathToFileURL} = require('url');
const {launch} = require('../perfetto/chromium');

async function drive(page, render) {
  const frame = (name) => page.locator('#frames > svg').filter({has: page.getByText(name, {exact: true})});
  const box = (name) => frame(name).locator('rect').first().boundingBox();
  const whole = (await box('all')).width;
  const share = async (name) => Math.round(100 * (await box(name)).width / whole);
  const click = async (name) => {
    const {x, y} = await box(name);
    await page.mouse.click(x + 8, y + 8);
  };

  assert.strictEqual(await share('parse'), 51);
  await click('parse');
  assert.match(await page.textContent('#details'), /^parse: 52.0 ms, 50.5\d%, 100 calls$/);
  assert.deepStrictEqual([await share('main'), await share('parse'), await share('peek')], [100, 100, 81]);
  assert(await frame(render).isHidden());
  await page.click('#reset');
  assert.strictEqual(await share(render), 45);

  await page.keyboard.press('/');
  await page.keyboard.type('^p');
  assert.strictEqual(await page.locator('.match').count(), 3);
  assert.strictEqual(await page.textContent('#matched'), 'Matched: 51.5%');
  await page.fill('#search', render);
  assert.strictEqual(await page.textContent('#matched'), 'Matched: 44.6%');

  await click(render);
  await page.keyboard.press('Escape');
  assert.strictEqual(await page.locator('.match').count(), 0);
  assert.strictEqual(await share('parse'), 51);
  assert.strictEqual(await page.locator('script').count(), 1);
}

async function main([graph, render]) {
  const browser = await launch();
  try {
    const page = await browser.newPage({viewport: {width: 1200, height: 600}});
    const surprises = [];
    page.on('pageerror', (error) => surprises.push(error.message));
    page.on('request', (request) => request.isNavigationRequest() || surprises.push(request.url()));
    await page.goto(pathToFileURL(graph).href);
    await drive(page, render);
    assert.deepStrictEqual(surprises, []);
  } finally {
    await browser.close();
  }
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
