# yaml-language-server: $schema=scenario.schema.json
# Protobuf over TCP. Put in your own address, header, .proto files and ids, then try one robot with
# `sparring trace scenario.yaml`.
# name: shop-rush                  # in reports; by default the name of this folder

target:
  url: tcp://127.0.0.1:7000        # or tls://; --host URL overrides it
  timeout: 5s
  protocol:
    header:                        # the integers before each body, in wire order
      - {field: length, type: u32be, counts: body}    # or counts: rest (all after this field), or all
      - {field: id, type: u16be}
      - {field: seq, type: u16be}  # without a seq, replies match by name
    body: protobuf
    proto: [game.proto]            # rows are checked against these types
    messages: {PingReq: 1, PingRsp: 2, LoginReq: 3, LoginRsp: 4, BuyReq: 5, BuyRsp: 6, GoldChanged: 7}
    replies: {"*Req": "*Rsp"}
    fields: {error: code}          # a reply whose `code` is not 0 is a failure
  heartbeat: {send: PingReq, every: 10s}

tables: [paths.yaml]               # .csv and .xlsx work too

accounts:                          # or a table: `accounts: accounts.csv`
  pattern: {name: "bot-${robot.index}"}

pushes:
  GoldChanged: {keep: wallet}      # rows can read the latest as $wallet.gold

robots:
  shopper:
    login: login                   # this path runs on every connect
    interval: 0.5s..2s             # the pause between two states
    states:                        # an idle robot picks one by weight
      buy: {weight: 1, path: buy}
      rest: {weight: 2, path: rest}

load: {users: 10, spawn_rate: 10, duration: 10s}

thresholds:
  "*": [error_rate < 1%]           # all requests together
  BuyReq: [p95 < 250ms]
