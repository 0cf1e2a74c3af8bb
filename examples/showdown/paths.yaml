- {id: greeting, op: expect, param: {name: challstr, since: login}, next: 0}
- {id: login, op: call, param: {name: trn, body: {text: "robot${robot.index},0,"}}, next: 0}

- {id: search, op: send, param: {name: search, body: {text: gen9randombattle}}, next: matched}
- {id: matched, op: expect, param: {name: init, save: battle, waiting: true, timeout: 120s}, next: clock}
- {id: clock, op: timer_start, param: [battle], next: asked}

# The next request comes when both players have chosen, so this wait is not the server's latency.
- id: asked
  op: expect
  param:
    name: {request: answer, win: over, tie: over, error: refused}
    where: {room: $battle.room}
    save: prompt
    waiting: true
    timeout: 120s
- {id: answer, op: choose, param: [$prompt], next: asked}
- {id: refused, op: assert, param: {when: empty, args: [$prompt.text], name: legal_choice}, next: 0}

- {id: over, op: timer_stop, param: [battle], next: finished}
- {id: finished, op: count, param: [battles_finished], next: profile}
- {id: profile, op: call, param: {name: cmd, body: {text: "userdetails robot${robot.index}"}}, next: leave}
- {id: leave, op: call, param: {name: leave, body: {room: $battle.room}}, next: 0}
