// Ten players on boardgame.io's own client: node players.cjs URL SECONDS. Prints how often they did what.
const { Client, LobbyClient } = require('boardgame.io/client');
const { SocketIO } = require('boardgame.io/multiplayer');
const game = require('./game.cjs');

const [server, seconds] = process.argv.slice(2);
const pause = (low, high) => new Promise((done) => setTimeout(done, low + Math.random() * (high - low)));
const oneOf = (items) => items[Math.floor(Math.random() * items.length)];
const counts = { play: 0, pass: 0, chat: 0 };

async function player(playerName) {
  const lobby = new LobbyClient({ server });
  const { matchID } = await lobby.createMatch(game.name, { numPlayers: 1 });
  const { playerCredentials: credentials } = await lobby.joinMatch(game.name, matchID, { playerID: '0', playerName });
  const multiplayer = SocketIO({ server, socketOpts: { forceNew: true } });
  const client = Client({ game, matchID, playerID: '0', credentials, multiplayer, debug: false });
  client.start();
  while (!client.getState()) await pause(20, 20);
  for (const end = Date.now() + seconds * 1000; Date.now() < end; ) {
    await pause(300, 700);
    const action = oneOf(['play', 'play', 'play', 'pass', 'chat']);
    counts[action]++;
    if (action === 'play') client.moves.play(oneOf(client.getState().G.hand));
    else if (action === 'pass') client.moves.pass();
    else client.sendChatMessage(oneOf(['hi', 'gg']));
  }
  await pause(200, 200);
  client.stop();
}

Promise.all([...Array(10).keys()].map((index) => player(`player${index}`))).then(() => {
  console.log(JSON.stringify(counts));
  setTimeout(process.exit, 200);
});
