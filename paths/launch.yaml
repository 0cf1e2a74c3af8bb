# A launch day for `sparring run starter:launch`: new players keep coming, look around the lobby and leave.
# For a steady rate: --set load.arrivals.rate=50/s -t 1m
name: starter-launch
vars: {pause: 0.2s..1s, fault: none}

target:
  url: tcp://127.0.0.1:$port
  launch: [$python, -m, server_stub, serve, --port, $port, --data, $scratch, --gm, --fault, $vars.fault]
  protocol:
    header:
      - {field: length, type: u32be, counts: body}
    body: json
    fields: {name: op, seq: seq, error: err}
  heartbeat: {send: ping, every: 10s}

plugins: [lobby_ops.py, battle_ops.py]
tables: [tables/session.yaml, tables/lobby.yaml, tables/science.csv]

pushes:
  bag.changed: {merge: bag, from: items, key: id}

robots:
  newcomer:
    login: login
    logout: logout
    interval: $vars.pause
    rounds: 4
    states:
      bag: {weight: 20, path: bag}
      hero: {weight: 20, path: hero}
      favour: {weight: 15, path: favour}
      keepsake: {weight: 15, path: keepsake}
      building: {weight: 15, path: building}
      science: {weight: 15, path: science}
      reset: {weight: 0.5, path: reset}
      rejoin: {weight: 0, path: rejoin}

load:
  arrivals:
    stages:
      - {rate: 10/s, ramp: 2s, hold: 6s}
      - {rate: 40/s, hold: 4s}
      - {rate: 10/s, ramp: 2s, hold: 6s}
    max_users: 1000
  warmup: 2s
  abort_after: 5s

thresholds:
  "*": [error_rate < 1%, p95 < 250ms]
