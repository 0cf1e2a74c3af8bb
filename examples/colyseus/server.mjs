// A Colyseus server with one kind of room, in which two players add to a total: node server.mjs PORT
import { Room, Server } from '@colyseus/core';
import { schema, t } from '@colyseus/schema';
import { WebSocketTransport } from '@colyseus/ws-transport';

const Score = schema({ total: t.number() }, 'Score');

class Table extends Room {
  maxClients = 2;

  onCreate() {
    this.state = new Score({ total: 0 });
    this.onMessage('add', (client, { by }) => {
      this.state.total += by;
      this.broadcast('added', { by, player: client.sessionId });
    });
    this.onMessage('total', () => ({ total: this.state.total }));
  }

  onJoin(client) {
    client.send('hello', { player: client.sessionId });
  }
}

const server = new Server({ transport: new WebSocketTransport(), greet: false });
server.define('table', Table);
await server.listen(Number(process.argv[2]), '127.0.0.1');
