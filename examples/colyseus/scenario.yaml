# Robots reserve a seat over HTTP, join the Colyseus room that they were given, and play in it.
#   npm install --ignore-scripts && sparring run scenario.yaml
name: colyseus
target:
  url: ws://127.0.0.1:$port/${seat.processId}/${seat.roomId}?sessionId=${seat.sessionId}
  launch:
    command: [node, server.mjs, $port]
    env: {NODE_OPTIONS: --require ../loopback.cjs}
    ready_timeout: 60s
  locate: matchmake                # keeps `seat`, which the URL uses
  protocol:
    codec: colyseus
  handshake: joined
plugins: [colyseus.py]
tables: [paths.yaml]
robots:
  player:
    interval: 0.1s..0.5s
    session: 8s..12s               # then a new seat; longer than the server waits for a pong
    states:
      add: {weight: 3, path: add}
      look: {weight: 1, path: total}
load: {users: 20, spawn_rate: 20, duration: 15s}
thresholds:
  "*": [error_rate <= 0%]
