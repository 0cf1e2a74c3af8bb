name: transform
target:
  url: tcp://127.0.0.1:7000
  timeout: 30s
  protocol:
    header: [{field: length, type: u32be, counts: body}, {field: crc, type: u32be}]
    body: json
    fields: {name: op, seq: seq, error: err}
    transforms: [checksum]
plugins: [wire_plugins.py]
tables: [rows.yaml]
robots:
  player:
    interval: 0
    states:
      shop: {path: 1}
      bag: {path: 11}
