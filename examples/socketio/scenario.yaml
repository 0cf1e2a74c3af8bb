# Robots shop, chat and duel on a Socket.IO server. It needs no plug-in.
#   npm install --ignore-scripts && sparring run scenario.yaml
name: socketio
target:
  url: ws://127.0.0.1:$port
  launch:
    command: [node, server.mjs, $port]
    env: {NODE_OPTIONS: --require ../loopback.cjs}
    ready_timeout: 60s
  socketio:                          # `socketio: true` is enough for a server with none of these
    namespaces: [/, /chat]
    auth: {name: $account.name}
    acks: {ready: {round: $message.round}}
    manual_acks: [choose]
  protocol:
    fields: {error: error}           # an acknowledgement with this key is a refusal
accounts: {pattern: "robot${robot.index}"}
tables: [paths.yaml]
robots:
  player:
    login: welcome
    interval: 0.1s..0.5s
    states:
      shop: {path: buy}
      chat: {path: say}
      dress: {path: avatar}
      duel: {path: duel}
load: {users: 20, spawn_rate: 20, duration: 6s}
thresholds:
  "*": [error_rate <= 0%]
