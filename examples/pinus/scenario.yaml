# Robots chat on a pinus server: binary TCP with a handshake, requests, pushes and kicks.
#   npm install --ignore-scripts && sparring run scenario.yaml
name: pinus
target:
  url: tcp://127.0.0.1:$port
  launch:
    command: [node, app.js]
    env:
      NODE_OPTIONS: --require ../loopback.cjs
      CLIENT_PORT: $port
      MASTER_PORT: $master_port
      RPC_PORT: $rpc_port
    ready_log: ready for logins
    ready_timeout: 60s
  protocol:
    header:
      - {field: type, type: u8}    # set and read by the codec
      - {field: length, type: u24be, counts: body}
    codec: pinus
  handshake: hello
  heartbeat: {send: heartbeat, every: 2s}   # on a timer: answering each echo would make a storm
plugins: [pinus.py]
tables: [paths.yaml]
robots:
  chatter:
    login: login
    interval: 0.1s..0.5s
    states:
      talk: {weight: 4, path: say}
      search: {weight: 3, path: slow_search}
      overreach: {weight: 1, path: ban}
      quit: {weight: 1, path: quit}
load: {users: 20, spawn_rate: 20, duration: 10s}
thresholds:
  "*": [error_rate <= 0%]
