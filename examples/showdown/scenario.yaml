# Robots log in to Pokémon Showdown, get matched and play one random battle each, to its end.
#   npm install --ignore-scripts && sparring run scenario.yaml
name: showdown
target:
  url: ws://127.0.0.1:$port/showdown/websocket
  launch:
    command: [node, server.cjs, --no-security, $port]
    env: {NODE_OPTIONS: --require ../loopback.cjs}
    ready_log: ready for logins
    ready_timeout: 120s
  timeout: 30s
  protocol:
    codec: showdown
    replies: {trn: named, cmd: queryresponse, leave: deinit}   # there are no request ids
  handshake: greeting
plugins: [showdown.py]
tables: [paths.yaml]
robots:
  trainer:
    login: login
    rounds: 1
    states:
      battle: {path: search, max_steps: 5000}   # two rows a turn; Showdown calls a tie at turn 1,000
load: {users: 40, spawn_rate: 10}  # an even number, so that everyone has an opponent
thresholds:
  "*": [error_rate <= 0%]
  counter:battles_finished: [count >= 2]
