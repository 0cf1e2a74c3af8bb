- id: matchmake
  op: http
  param: {method: POST, url: /matchmake/joinOrCreate/table, json: {}, name: matchmake, keep: seat}
  next: 0
- {id: joined, op: expect, param: {name: hello, since: login, keep: me}, next: 0}

# A one-way message, timed until the room's broadcast of it comes back.
- {id: add, op: send, param: {name: add, body: {by: 1}}, next: added}
- {id: added, op: expect, param: {name: added, where: {player: $me.player}, measure: added}, next: 0}

- {id: total, op: call, param: {name: total, save: score}, next: sane}
- {id: sane, op: assert, param: [at_least, [$score.total, 0]], next: 0}
