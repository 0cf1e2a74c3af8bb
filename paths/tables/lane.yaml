# A card battle against another player, or a bot if none comes.
- {id: lane, op: draft, next: lane.join}
- {id: lane.join, op: call, param: {name: match.join, body: {mode: lane, deck: $deck}}, next: lane.begin, on_error: rejoin}
- {id: lane.begin, op: await_battle, param: {queued: true}, next: lane.play}
- {id: lane.play, op: play_battle, next: lane.enough}
- {id: lane.enough, op: check, param: [0, think_byval, [75]], next: lane.replay}
- {id: lane.replay, op: download_replay, next: 0}

# Practice against the server's bot, with its attributes scaled.
- {id: practice, op: pick, param: {from: [0.9, 1.0, 1.1], save: multiplier}, next: practice.start}
- id: practice.start
  op: call
  param: {name: battle.start, body: {mode: lane, stage: river, multiplier: $multiplier}}
  next: practice.begin
  on_error: rejoin
- {id: practice.begin, op: await_battle, next: lane.play}

- {id: dungeon, op: draft, next: dungeon.start}
- id: dungeon.start
  op: call
  param: {name: battle.start, body: {mode: lane, stage: crypt, deck: $deck}}
  next: dungeon.begin
  on_error: rejoin
- {id: dungeon.begin, op: await_battle, param: [strong], next: dungeon.play}
- {id: dungeon.play, op: play_battle, next: 0}
