- {id: ping, op: call, param: {name: ping, body: {from: $robot.index}, save: pong}, next: ping.check}
- {id: ping.check, op: assert, param: [equals, [$pong.from, $robot.index]], next: 0}

# 3,600 bytes, which take three datagrams each way.
- {id: upload, op: set, param: [a, $random.uuid], next: upload.more}
- {id: upload.more, op: set, param: [b, "${a}${a}${a}${a}${a}${a}${a}${a}${a}${a}"], next: upload.all}
- {id: upload.all, op: set, param: [text, "${b}${b}${b}${b}${b}${b}${b}${b}${b}${b}"], next: upload.send}
- {id: upload.send, op: call, param: {name: upload, body: {text: $text}, save: copy}, next: upload.check}
- {id: upload.check, op: assert, param: [equals, [$copy.text, $text]], next: 0}
