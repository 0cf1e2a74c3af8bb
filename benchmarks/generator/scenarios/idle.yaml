name: idle
target:
  url: ws://127.0.0.1:7000
  timeout: 30s
  protocol:
    body: json
    fields: {name: op, seq: seq, error: err}
tables: [session_rows.yaml]
robots:
  player:
    login: 1
    interval: 1h
    states:
      rest: {path: 2}
