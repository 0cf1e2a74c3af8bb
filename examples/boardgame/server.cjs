// boardgame.io's own server, with its HTTP lobby and Socket.IO. There is no scenario here: record one.
//   npm install --ignore-scripts && node server.cjs 7000
//   sparring record ws://127.0.0.1:7000 --port 7001 --out cards.capture
//   node players.cjs http://127.0.0.1:7001 30
//   sparring init cards --from cards.capture
require('../loopback.cjs');
const { Origins, Server } = require('boardgame.io/server');

Server({ games: [require('./game.cjs')], origins: [Origins.LOCALHOST] }).run(Number(process.argv[2]));
