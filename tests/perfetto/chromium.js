// Starts Debian's chromium, headless, for a test to drive. Installs playwright-core on first use.
'use strict';
const fs = require('fs');
const os = require('os');
const path = require('path');
const {execFileSync} = require('child_process');

const run = (file, ...args) => execFileSync(file, args, {stdio: ['ignore', 'pipe', 'inherit']}).toString().trim();

function playwright() {
  const prefix = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'perfetto-playwright');
  const module = path.join(prefix, 'node_modules', 'playwright-core');
  if (!fs.existsSync(module)) run('npm', 'install', '--silent', '--prefix', prefix, 'playwright-core');
  return require(module);
}

const launch = () => playwright().chromium.launch({executablePath: run('sh', '-c', 'command -v chromium')});

module.exports = {launch, playwright, run};
