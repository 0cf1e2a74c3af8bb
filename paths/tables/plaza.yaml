- {id: enter, op: call, param: {name: login, body: {account: "walker-${robot.index}"}}, next: enter.plaza}
- {id: enter.plaza, op: call, param: [plaza.enter], next: stroll}

- {id: stroll, op: set, param: {keep: {spot: {x: $random.int(0..100), y: $random.int(0..100)}}}, next: 0}

# The robot keeps walking while it waits for this reply.
- {id: browse, op: call, param: [bag.list], next: 0}

- {id: leave, op: call, param: [plaza.leave], next: leave.game}
- {id: leave.game, op: call, param: [logout], next: 0}
