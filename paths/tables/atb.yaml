# A start is refused if an error left the robot in its last battle, so it goes back to that one.

# A stage against monsters. One time in four the robot downloads the replay afterwards.
- {id: pve, op: pick, param: {from: [goblin_road, goblin_road, goblin_road, crypt, dragon_lair], save: stage}, next: pve.start}
- {id: pve.start, op: call, param: {name: battle.start, body: {mode: atb, stage: $stage}}, next: pve.begin, on_error: rejoin}
- {id: pve.begin, op: await_battle, next: pve.play}
- {id: pve.play, op: play_battle, next: pve.enough}
- {id: pve.enough, op: check, param: [0, think_byval, [75]], next: pve.replay}
- {id: pve.replay, op: download_replay, next: 0}

# A match against another player, or a bot if none comes.
- {id: pvp, op: call, param: {name: match.join, body: {mode: atb}}, next: pvp.begin, on_error: rejoin}
- {id: pvp.begin, op: await_battle, param: {queued: true}, next: pvp.play}
- {id: pvp.play, op: play_battle, next: 0}
