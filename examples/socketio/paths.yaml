- {id: welcome, op: expect, param: {name: welcome, since: login, keep: me}, next: 0}

# A call waits for the acknowledgement. `args` gives an event several arguments.
- {id: buy, op: call, param: {name: buy, body: {args: [potion, 2]}, save: bill}, next: cost}
- {id: cost, op: assert, param: [equals, [$bill.cost, 20]], next: greedy}
- {id: greedy, op: call, param: {name: buy, body: {args: [potion, 99]}, allow: [too_many]}, next: 0}

# Another namespace, timed until the broadcast comes back.
- {id: say, op: send, param: {name: "/chat:say", body: hello}, next: said}
- {id: said, op: expect, param: {name: "/chat:said", where: {args.0: $me.name}, measure: chat}, next: 0}

# Bytes travel as binary attachments.
- {id: avatar, op: call, param: {name: avatar, save: avatar}, next: upload}
- {id: upload, op: call, param: {name: upload, body: $avatar.png, save: stored}, next: size}
- {id: size, op: assert, param: [equals, [$stored.size, 4]], next: 0}

# The server asks twice. `acks` answers "ready", and these rows answer "choose".
- {id: duel, op: call, param: {name: duel, reply: choose, save: offer}, next: pick}
- {id: pick, op: pick, param: {from: $offer.cards, save: card}, next: answer}
- {id: answer, op: send, param: {name: "ack:choose", body: $card}, next: played}
- id: played
  op: expect
  param: {name: played, where: {name: $me.name, round: 1, card: $card}, measure: play}
  next: 0
