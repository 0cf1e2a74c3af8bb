- {id: info, op: call, param: {name: info, body: [0.7 802f1be60a05665f, "", 1797], reply: map_change}, next: ready}
- {id: ready, op: call, param: {name: ready, reply: con_ready}, next: start_info}
- id: start_info
  op: call
  param:
    name: start_info
    # Name, clan and country; then the six parts of a skin, whether each has its own colour, and those colours.
    body: ["robot${robot.index}", "", -1, standard, "", "", standard, standard, standard, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
    reply: ready_to_enter
  next: enter
- {id: enter, op: call, param: {name: enter_game, reply: snapshot, keep: world}, next: 0}

# The full rate of snapshots begins once the server has an acknowledgement.
- {id: stand, op: set, param: {keep: {direction: 0}}, next: steady}
- {id: steady, op: think, param: [500ms], next: 0}

- {id: turn, op: set, param: {keep: {direction: $random.choice(-1|1)}}, next: hold}
- {id: hold, op: think, param: [500ms..2s], next: 0}

- {id: say, op: set, param: [line, "robot ${robot.index}, round ${robot.round}"], next: speak}
- {id: speak, op: send, param: {name: say, body: {mode: 1, to: -1, text: $line}}, next: heard}
- {id: heard, op: expect, param: {name: chat, where: {text: $line}, measure: chat}, next: hold}
