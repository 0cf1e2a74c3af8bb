# Start a battle of either kind, and play a little of it. The path ends here if the battle does.
- {id: opening, op: branch, param: {opening.atb: 9, opening.lane: 1}}
- id: opening.atb
  op: call
  param: {name: battle.start, body: {mode: atb, stage: crypt, choice_timeout_s: 600}}
  next: opening.begin
- {id: opening.lane, op: call, param: {name: battle.start, body: {mode: lane}}, next: opening.begin}
- {id: opening.begin, op: await_battle, next: opening.play}
- {id: opening.play, op: play_battle, param: {pushes: 10}, next: opening.cut}
- {id: opening.cut, op: disconnect, param: {abrupt: true}, next: 0}

# A lost signal: the same client comes back, and the server resends what it missed.
- {id: lost_signal, op: path, param: [opening], next: lost_signal.away}
- {id: lost_signal.away, op: think, param: [100ms..500ms], next: lost_signal.connect}
- {id: lost_signal.connect, op: connect, param: {login: false}, next: lost_signal.resume}
- {id: lost_signal.resume, op: log_in, param: {resume: true}, next: lost_signal.play}
- {id: lost_signal.play, op: play_battle, next: lost_signal.count}
- {id: lost_signal.count, op: count, param: [battle.resumed], next: lost_signal.replay}
- {id: lost_signal.replay, op: download_replay, next: 0}

# A killed client: it logs in knowing nothing, and the login path sends it back to its battle.
- {id: killed, op: path, param: [opening], next: killed.away}
- {id: killed.away, op: think, param: [100ms..500ms], next: killed.connect}
- {id: killed.connect, op: connect, next: 0}

# Away for longer than the reconnect grace: the battle is over, and forfeit unless it ended by itself.
- {id: gone, op: path, param: [opening], next: gone.away}
- {id: gone.away, op: think, param: [$vars.too_long], next: gone.connect}
- {id: gone.connect, op: connect, next: gone.history}
- {id: gone.history, op: call, param: {name: replay.list, save: history}, next: gone.count}
- {id: gone.count, op: rate, param: [battle.forfeit_when_gone, equals, [$history.battles.0.reason, timeout]], next: 0}

# A player who never chooses: each choice times out, and a tree plays it.
- id: asleep
  op: call
  param: {name: battle.start, body: {mode: atb, stage: goblin_road, choice_timeout_s: 2}}
  next: asleep.begin
- {id: asleep.begin, op: await_battle, next: asleep.play}
- {id: asleep.play, op: play_battle, param: {idle: true}, next: 0}
