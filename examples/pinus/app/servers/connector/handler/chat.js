const { setTimeout: sleep } = require('node:timers/promises');

const OK = 200;

class Chat {
  constructor(app) {
    this.app = app;
  }

  async login({ uid }, session) {
    const world = this.app.get('channelService').getChannel('world', true);
    await session.abind(uid);
    world.add(uid, this.app.getServerId());
    session.on('closed', () => world.leave(uid, this.app.getServerId()));
    return { code: OK };
  }

  async say({ text }, session) {
    this.app.get('channelService').getChannel('world').pushMessage('onChat', { from: session.uid, text });
    return { code: OK };
  }

  async search({ ms }) {
    await sleep(ms);
    return { code: OK, ms };
  }

  async ban() {
    return { code: 403 };
  }

  async quit(_, session) {
    this.app.get('sessionService').kickBySessionId(session.id, 'bye');
  }
}

exports.default = (app) => new Chat(app);
