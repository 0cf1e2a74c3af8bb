# Battles and all that interrupts them: time-outs, the three kinds of reconnect, and replay downloads.
name: starter-battles
# `too_long` must be longer than `grace`.
vars: {time_scale: 15, pause: 0.2s..1s, workers: 0, grace: 4s, too_long: 6s}

target:
  url: tcp://127.0.0.1:$port
  launch: [$python, -m, server_stub, serve, --port, $port, --data, $scratch, --time-scale, $vars.time_scale,
           --match-wait, 1s, --workers, $vars.workers, --reconnect-grace, $vars.grace]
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

plugins: [battle_ops.py]
tables: [tables/session.yaml, tables/atb.yaml, tables/lane.yaml, tables/mishaps.yaml]

robots:
  fighter:
    login: login
    logout: logout
    interval: $vars.pause
    states:
      pve: {weight: 20, path: pve}
      pvp: {weight: 15, path: pvp}
      lane: {weight: 4, path: lane}
      practice: {weight: 1, path: practice}
      dungeon: {weight: 1, path: dungeon}
      asleep: {weight: 10, path: asleep}
      lost_signal: {weight: 20, path: lost_signal}
      killed: {weight: 20, path: killed}
      gone: {weight: 10, path: gone}
      rejoin: {weight: 0, path: rejoin}

load: {users: 50, spawn_rate: 25, duration: 30s}

thresholds:
  "*": [error_rate < 0.1%]
  rate:battle.void: [rate < 0.1%]
  rate:battle.forfeit_when_gone: [rate > 50%]
  counter:battle.resumed: [count > 0]
  counter:battle.rejoined: [count > 0]
  counter:atb.timeouts: [count > 0]
  counter:replays: [count > 0]
