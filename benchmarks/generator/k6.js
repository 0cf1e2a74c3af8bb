// The rival: k6 with its event-loop WebSocket API, which lets one VU hold many sockets.
import { Trend } from 'k6/metrics';
import { WebSocket } from 'k6/experimental/websockets';

const VUS = Number(__ENV.VUS);
const ROBOTS = Number(__ENV.ROBOTS);
const PAUSE_MS = Number(__ENV.PAUSE_MS || 0);
const INPUT_MS = 50;
const TOKEN = '0123456789abcdef0123456789abcdef';
const latency = new Trend('latency', true);

export const options = { vus: VUS, duration: '10m' };

function echo() {
  const socket = new WebSocket(__ENV.URL);
  let seq = 0;
  let sentAt = 0;
  let name = '';
  const call = () => {
    seq += 1;
    name = `shop.${'abcde'[seq % 5]}`;
    sentAt = Date.now();
    socket.send(JSON.stringify({ op: name, seq, item: 7, token: TOKEN }));
  };
  socket.onopen = call;
  socket.onmessage = (event) => {
    if (JSON.parse(event.data).seq !== seq) throw new Error('wrong reply');
    latency.add(Date.now() - sentAt, { name });
    if (PAUSE_MS) setTimeout(call, PAUSE_MS);
    else call();
  };
}

// Connects and logs in, then hands `play` a function that sends one input.
function logIn(index, play) {
  const socket = new WebSocket(__ENV.URL);
  let sentAt = 0;
  socket.onopen = () => {
    sentAt = Date.now();
    socket.send(JSON.stringify({ op: 'login', seq: 1, player: index, token: TOKEN }));
  };
  socket.onmessage = (event) => {
    if (JSON.parse(event.data).seq !== 1) throw new Error('wrong reply');
    latency.add(Date.now() - sentAt, { name: 'login' });
    play(() => socket.send(JSON.stringify({ op: 'input', player: index, x: 1, y: -1 })));
  };
}

// Starts this VU's robots, so that all VUs together start SPAWN_RATE a second.
function ramp(indexes, start) {
  const began = Date.now();
  const dueInMs = () => began + (indexes[0] * 1000) / Number(__ENV.SPAWN_RATE) - Date.now();
  const startDue = () => {
    while (indexes.length && dueInMs() <= 0) start(indexes.shift());
    if (indexes.length) setTimeout(startDue, Math.max(dueInMs(), 10));
  };
  startDue();
}

// A fixed beat, since k6's setInterval adds its lateness to every period.
function onBeat(act) {
  let due = Date.now();
  const beat = () => {
    act();
    due = Math.max(due + INPUT_MS, Date.now());
    setTimeout(beat, due - Date.now());
  };
  beat();
}

const PLAYS = {
  echo: (indexes) => indexes.forEach(echo),
  idle: (indexes) => ramp(indexes, (index) => logIn(index, () => {})),
  inputs: (indexes) => ramp(indexes, (index) => logIn(index, onBeat)),
  // One timer for all of a VU's sockets, whose inputs then leave in a burst.
  bursts: (indexes) => {
    const senders = [];
    ramp(indexes, (index) => logIn(index, (send) => senders.push(send)));
    onBeat(() => senders.forEach((send) => send()));
  },
};

export default function () {
  const indexes = [];
  for (let index = __VU - 1; index < ROBOTS; index += VUS) indexes.push(index);
  PLAYS[__ENV.PLAY](indexes);
}
