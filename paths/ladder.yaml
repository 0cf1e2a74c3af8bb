# Weak, middle and strong players climb the ladder. Each type should win 65%, and at levels of its own.
name: starter-ladder
vars: {time_scale: 25, workers: 0, placement_games: 15, games: 55}

target:
  url: tcp://127.0.0.1:$port
  launch: [$python, -m, server_stub, serve, --port, $port, --data, $scratch, --time-scale, $vars.time_scale,
           --workers, $vars.workers]
  protocol:
    header:
      - {field: length, type: u32be, counts: body}
    body: json
    fields: {name: op, seq: seq, error: err}
  heartbeat: {send: ping, every: 10s}

plugins: [battle_ops.py]
tables: [tables/session.yaml, tables/ladder.yaml]

robots:
  weak: &climber
    login: login
    logout: logout
    interval: 0
    rounds: $vars.games
    states:
      ladder: {path: ladder}
      rejoin: {weight: 0, path: rejoin}
  middle: *climber
  strong: *climber

load: {users: 15, spawn_rate: 5}

# 200 games a type are scored, which gives a standard error of about 3 points.
thresholds:
  # Slower than this, robots fall behind the sped-up battle and play badly. Lower `time_scale`.
  "*": [error_rate < 1%, p95 < 10ms]
  rate:weak.wins: [rate > 55%, rate < 75%]
  rate:middle.wins: [rate > 55%, rate < 75%]
  rate:strong.wins: [rate > 55%, rate < 75%]
  rate:weak.upper_half: [rate < 30%]
  rate:strong.upper_half: [rate > 70%]
