// A preload that keeps a Node server on this machine: it listens on 127.0.0.1 only, and its
// connections and name look-ups to anywhere else fail at once. Showdown calls out as it starts, and
// pinus has no setting for the address of its inner ports.
const dns = require('node:dns');
const net = require('node:net');

const LOOPBACK = '127.0.0.1';

function offline(host) {
  console.error(`[loopback] refused ${host}`);
  return Object.assign(new Error(`offline: ${host}`), { code: 'ENOTFOUND' });
}

const { listen } = net.Server.prototype;
net.Server.prototype.listen = function (where, ...rest) {
  const port = where?.port ?? where;
  if (!/^\d+$/.test(String(port))) return listen.call(this, where, ...rest);
  return listen.call(this, Number(port), LOOPBACK, ...rest.filter((arg) => typeof arg !== 'string'));
};

const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (...args) {
  // net.connect() passes its arguments on as one array.
  const [first, second] = Array.isArray(args[0]) ? args[0] : args;
  const host = typeof first === 'object' ? first.host : second;
  if (typeof host !== 'string' || host === LOOPBACK) return connect.apply(this, args);
  this.connecting = true;
  setImmediate(() => this.destroy(offline(host)));
  return this;
};

const { lookup } = dns;
dns.lookup = (host, ...rest) =>
  host === LOOPBACK ? lookup(host, ...rest) : setImmediate(rest.at(-1), offline(host));
dns.reverse = (address, callback) => setImmediate(callback, offline(address));
