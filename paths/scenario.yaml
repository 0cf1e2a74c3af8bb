# The default scenario: players of the embedded game in the lobby, in turn-based duels and in card battles.
# Battles run fast so that a short run sees whole ones. For a human pace: --set time_scale=1 --set pause=3s..10s
name: starter
vars: {time_scale: 15, pause: 0.5s..2s, workers: 0}

target:
  url: tcp://127.0.0.1:$port
  launch: [$python, -m, server_stub, serve, --port, $port, --data, $scratch, --time-scale, $vars.time_scale,
           --gm, --match-wait, 1s, --workers, $vars.workers]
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
    states:
      lane: {weight: 3, path: lane}
      practice: {weight: 1, path: practice}
      dungeon: {weight: 1, path: dungeon}
      rejoin: {weight: 0, path: rejoin}

load: {users: 50, spawn_rate: 25, duration: 20s}

thresholds:
  "*": [error_rate < 1%, p95 < 250ms]
