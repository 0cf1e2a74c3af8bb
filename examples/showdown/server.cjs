// Starts Pokémon Showdown for guests only: node server.cjs --no-security PORT
const fs = require('node:fs');
const path = require('node:path');

const home = path.dirname(require.resolve('pokemon-showdown/package.json'));
for (const folder of ['logs/repl', 'logs/chat', 'logs/modlog', 'config/chat-plugins', 'config/ladders']) {
  fs.mkdirSync(path.join(home, folder), { recursive: true });
}
// Showdown reads its settings from its own folder and nowhere else.
fs.copyFileSync(path.join(__dirname, 'config.cjs'), path.join(home, 'config/config.js'));
require(path.join(home, 'dist/server/index.js'));
