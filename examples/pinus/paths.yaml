- {id: hello, op: send, param: {name: handshake, body: {sys: {type: sparring, version: 1.0.0}}}, next: welcome}
- {id: welcome, op: expect, param: {name: handshake, measure: welcome}, next: 0}
- {id: login, op: call, param: {name: connector.chat.login, body: {uid: "robot${robot.index}"}}, next: 0}

- {id: say, op: call, param: {name: connector.chat.say, body: {text: hello}}, next: heard}
- {id: heard, op: expect, param: {name: onChat, where: {from: "robot${robot.index}"}}, next: 0}

# Two requests in flight, whose replies come in reverse order.
- {id: slow_search, op: call, param: {name: connector.chat.search, body: {ms: 50}, wait: false}, next: quick_search}
- {id: quick_search, op: call, param: {name: connector.chat.search, body: {ms: 0}, save: found}, next: own_reply}
- {id: own_reply, op: assert, param: [equals, [$found.ms, 0]], next: both}
- {id: both, op: await_replies, next: 0}

- {id: ban, op: call, param: {name: connector.chat.ban, allow: [403]}, next: 0}

- {id: quit, op: send, param: [connector.chat.quit], next: kicked}
- {id: kicked, op: expect_close, next: count_kick}
- {id: count_kick, op: count, param: [kicks], next: return}
- {id: return, op: connect, next: 0}
