# Players walk in the embedded game's plaza: 20 inputs up and 20 snapshots down each second.
# Over KCP, with the `kcp` extra: --set transport=kcp. To see it fail: --set fault=latency_drift=3000
name: starter-realtime
vars: {transport: tcp, fault: none}

target:
  url: ${vars.transport}://127.0.0.1:$port
  launch: [$python, -m, server_stub, serve, --port, $port, --data, $scratch, --fault, $vars.fault]
  protocol:
    header:
      - {field: length, type: u32be, counts: body}
    body: json
    fields: {name: op, seq: seq, error: err}
  heartbeat: {send: ping, every: 10s}

tables: [tables/plaza.yaml]

pushes:
  # A snapshot carries back the stamp of the player's newest input, so its delay is from input to effect.
  # That includes the wait for the server's next tick, which is up to 50 ms.
  plaza.snapshot: {every: 50ms, sequence: tick, delay: stamp, until: plaza.leave}

robots:
  walker:
    login: enter
    logout: leave
    interval: 0.5s..2s
    # It goes on beside every path, and reads `$spot` anew for each send.
    streams:
      - {send: plaza.move, every: 50ms, body: {x: $spot.x, y: $spot.y, stamp: $run.stamp}}
    states:
      stroll: {weight: 3, path: stroll}
      browse: {weight: 1, path: browse}

load: {users: 40, spawn_rate: 20, duration: 15s}

thresholds:
  "*": [error_rate < 1%, p95 < 250ms]
  push:plaza.snapshot: [loss < 1%, gap.p99 < 150ms, delay.p95 < 150ms]
