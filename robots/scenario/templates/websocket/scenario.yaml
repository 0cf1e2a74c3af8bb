# yaml-language-server: $schema=scenario.schema.json
# JSON over WebSocket. As it stands it plays `sparring-server serve --port 7000`. Put in your own address,
# keys and messages, then try one robot with `sparring trace scenario.yaml`.
# name: shop-rush                  # in reports; by default the name of this folder

target:
  url: ws://127.0.0.1:7000/        # or wss://; --host URL overrides it
  timeout: 5s
  # websocket: {headers: {Authorization: "Bearer ${env.TOKEN}"}}
  protocol:                        # no header: one WebSocket message is one game message
    body: json
    fields: {name: op, seq: seq, error: err}    # as in {"op": "login", "seq": 1, "account": "bot-0"}
  heartbeat: {send: ping, every: 10s}

tables: [paths.yaml]               # .csv and .xlsx work too

accounts:                          # or a table: `accounts: accounts.csv`
  pattern: {name: "bot-${robot.index}"}

robots:
  player:
    login: login                   # this path runs on every connect
    interval: 0.2s..1s             # the pause between two states
    states:                        # an idle robot picks one by weight
      bag: {weight: 3, path: bag}
      heroes: {weight: 1, path: heroes}

load: {users: 10, spawn_rate: 10, duration: 10s}

thresholds:
  "*": [error_rate < 1%]           # all requests together
  bag.list: [p95 < 250ms]
