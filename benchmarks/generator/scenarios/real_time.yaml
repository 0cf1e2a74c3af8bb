name: real-time
target:
  url: udp://127.0.0.1:7000
  protocol:
    header: [{field: id, type: u8}, {field: seq, type: u16le}]
    body: struct
    messages: {join: 1, input: 2, snapshot: 3}
    layouts:
      join: []
      input: [{field: x, type: f32le}, {field: stamp, type: u64le}]
      snapshot:
        - {field: tick, type: u32le}
        - {field: stamp, type: u64le}
        - {field: units, count: u8, of: [{field: id, type: u16le}, {field: x, type: f32le}]}
tables: [real_time_rows.yaml]
pushes:
  snapshot: {every: 50ms, sequence: tick, delay: stamp, keep: world}
robots:
  runner:
    login: 1
    states:
      play:
        path: 2
        streams: [{send: input, every: 50ms, body: {x: 1.5, stamp: $run.stamp}}]
