// A Socket.IO server with a lobby and a chat, in which pairs of players share a table: node server.mjs PORT
import { createServer } from 'node:http';
import { Server } from 'socket.io';

const http = createServer();
// Short, so that a run of seconds shows that robots answer pings.
const io = new Server(http, { pingInterval: 1000, pingTimeout: 3000 });
let seats = 0;

io.use((socket, next) => next(socket.handshake.auth.name ? undefined : new Error('who are you?')));

io.on('connection', (socket) => {
  const { name } = socket.handshake.auth;
  const table = `table-${seats++ >> 1}`;
  socket.join(table);
  socket.emit('welcome', { name, table });

  socket.on('buy', (item, count, reply) => reply(count > 5 ? { error: 'too_many' } : { item, cost: 10 * count }));
  socket.on('avatar', (reply) => reply({ png: Buffer.from([0x89, 0x50, 0x4e, 0x47]) }));
  socket.on('upload', (picture, reply) => reply({ size: Buffer.isBuffer(picture) ? picture.length : -1 }));
  socket.on('duel', async () => {
    try {
      const { round } = await socket.timeout(5000).emitWithAck('ready', { round: 1 });
      const card = await socket.timeout(5000).emitWithAck('choose', { cards: ['rock', 'paper', 'scissors'] });
      io.to(table).emit('played', { name, round, card });
    } catch {
      socket.disconnect();
    }
  });
});

io.of('/chat').on('connection', (socket) => {
  socket.on('say', (text) => socket.nsp.emit('said', socket.handshake.auth.name, text));
});

http.listen(Number(process.argv[2]), '127.0.0.1');
