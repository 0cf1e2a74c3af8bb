name: protobuf-pushes
target:
  url: ws://127.0.0.1:7000
  timeout: 30s
  protocol:
    header:
      - {field: length, type: u32be, counts: body}
      - {field: id, type: u16be}
      - {field: seq, type: u16be}
    body: protobuf
    proto: [game.proto]
    messages: {Request: 1, Snapshot: 2}
tables: [snapshot_rows.yaml]
pushes:
  Snapshot: {keep: world}
robots:
  player:
    login: 1
    interval: 1s..3s
    states:
      look: {path: 2}
