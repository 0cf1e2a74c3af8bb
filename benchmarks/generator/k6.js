// The rival: k6 with its event-loop WebSocket API, which lets one VU hold many sockets.
import { Trend } from 'k6/metrics';
import { WebSocket } from 'k6/experimental/websockets';

const PAUSE_MS = Number(__ENV.PAUSE_MS);
const latency = new Trend('latency', true);

export const options = { vus: Number(__ENV.VUS), duration: '10m' };

function play() {
  const socket = new WebSocket(__ENV.URL);
  let seq = 0;
  let sentAt = 0;
  let name = '';
  const call = () => {
    seq += 1;
    name = `shop.${'abcde'[seq % 5]}`;
    sentAt = Date.now();
    socket.send(JSON.stringify({ op: name, seq, item: 7, token: '0123456789abcdef0123456789abcdef' }));
  };
  socket.onopen = call;
  socket.onmessage = (event) => {
    if (JSON.parse(event.data).seq !== seq) throw new Error('wrong reply');
    latency.add(Date.now() - sentAt, { name });
    if (PAUSE_MS) setTimeout(call, PAUSE_MS);
    else call();
  };
}

export default function () {
  for (let opened = 0; opened < Number(__ENV.SOCKETS); opened++) play();
}
