name: protobuf
target:
  url: tcp://127.0.0.1:7000
  timeout: 30s
  protocol:
    header:
      - {field: length, type: u32be, counts: body}
      - {field: id, type: u16be}
      - {field: seq, type: u16be}
    body: protobuf
    proto: [game.proto]
    fields: {error: err}
    messages: {shop.a: 1, shop.b: 2, shop.c: 3, shop.d: 4, shop.e: 5, bag.a: 6, bag.b: 7, bag.c: 8, bag.d: 9, bag.e: 10}
    types: {"*": Request}
tables: [rows.yaml]
robots:
  player:
    interval: 0
    states:
      shop: {path: 1}
      bag: {path: 11}
