// A pinus master, which starts one connector by running this file again.
require('reflect-metadata');
const { events, pinus } = require('pinus');

const app = pinus.createApp();
app.set('name', 'chat');
app.configure('development', 'connector', () => {
  app.set('connectorConfig', {
    connector: pinus.connectors.hybridconnector,
    heartbeat: 2,
    useDict: true,
    // Without this, a reply that follows a push waits 40 ms for an acknowledgement.
    setNoDelay: true,
  });
  app.event.on(events.START_ALL, () => console.log('ready for logins'));
});
app.start();
