# The starter's players for `sparring soak starter:soak`, coming and going. To see a finding, give the
# server a fault: --set fault=memory_leak, or with a rate, --set fault=memory_leak=0.05
name: starter-soak
vars: {time_scale: 15, pause: 0.5s..2s, workers: 0, fault: none}

target:
  url: tcp://127.0.0.1:$port
  launch: [$python, -m, server_stub, serve, --port, $port, --data, $scratch, --time-scale, $vars.time_scale,
           --gm, --match-wait, 1s, --workers, $vars.workers, --replay-ttl, 5m, --fault, $vars.fault]
  metrics:
    url: http://127.0.0.1:${port}/metrics
    gauges: [game_battle_keys]
    sessions: game_sessions
  protocol:
    header:
      - {field: length, type: u32be, counts: body}
    body: json
    fields: {name: op, seq: seq, error: err}
  heartbeat: {send: ping, every: 10s}

plugins: [lobby_ops.py, battle_ops.py]
tables: [tables/session.yaml, tables/lobby.yaml, tables/science.csv, tables/atb.yaml, tables/lane.yaml]

pushes:
  bag.changed: {merge: bag, from: items, key: id}

robots:
  townsfolk:
    weight: 80
    login: login
    logout: logout
    interval: $vars.pause
    session: 20s..60s
    offline: 1s..3s
    states:
      bag: {weight: 20, path: bag}
      hero: {weight: 20, path: hero}
      favour: {weight: 15, path: favour}
      keepsake: {weight: 15, path: keepsake}
      building: {weight: 15, path: building}
      science: {weight: 15, path: science}
      reset: {weight: 0.5, path: reset}
      rejoin: {weight: 0, path: rejoin}
  duelist:
    weight: 16
    login: login
    logout: logout
    interval: $vars.pause
    session: 20s..60s
    offline: 1s..3s
    states:
      pve: {weight: 2, path: pve, next: {hero: 1, idle: 1}}
      pvp: {weight: 1, path: pvp}
      hero: {weight: 0, path: hero}
      rejoin: {weight: 0, path: rejoin}
  commander:
    weight: 4
    login: login
    logout: logout
    interval: $vars.pause
    session: 20s..60s
    offline: 1s..3s
    states:
      lane: {weight: 3, path: lane}
      practice: {weight: 1, path: practice}
      dungeon: {weight: 1, path: dungeon}
      rejoin: {weight: 0, path: rejoin}

load: {users: 50, spawn_rate: 25, duration: 5m}

soak:
  require: [memory_leak, descriptor_leak, session_leak]

thresholds:
  "*": [error_rate < 1%, p95 < 250ms]
