name: echo
target:
  url: tcp://127.0.0.1:7000
  timeout: 30s
  protocol:
    header: [{field: length, type: u32be, counts: body}]
    body: json
    fields: {name: op, seq: seq, error: err}
tables: [rows.yaml]
robots:
  player:
    interval: 0
    states:
      shop: {path: 1}
      bag: {path: 11}
