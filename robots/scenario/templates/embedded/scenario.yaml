# yaml-language-server: $schema=scenario.schema.json
# Robots that play the embedded game. `sparring run scenario.yaml` starts the server and gives a verdict.
# name: shop-rush                  # in reports; by default the name of this folder

vars:
  pause: 0.2s..1s                  # change it for one run with --set pause=0

target:
  url: tcp://127.0.0.1:$port       # $port is a free port; --host URL plays a running server instead
  launch: [$python, -m, server_stub, serve, --port, $port, --data, $scratch, --gm]
  protocol:
    header:                        # four bytes of length before each JSON body
      - {field: length, type: u32be, counts: body}
    body: json
    fields: {name: op, seq: seq, error: err}
  heartbeat: {send: ping, every: 10s}

plugins: [ops.py]
tables: [paths.yaml]               # .csv and .xlsx work too

accounts:
  pattern: {name: "bot-${robot.index}"}

robots:
  player:
    login: login                   # this path runs on every connect
    interval: $vars.pause          # the pause between two states
    states:                        # an idle robot picks one by weight
      browse: {weight: 3, path: browse}
      train: {weight: 1, path: train, next: browse}

load: {users: 10, spawn_rate: 10, duration: 10s}

thresholds:
  "*": [error_rate < 1%]           # all requests together
  bag.list: [p95 < 250ms]
