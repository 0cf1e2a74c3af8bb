# The robot's type is the name of its skill profile.
- {id: ladder, op: call, param: [ladder.start], next: ladder.begin, on_error: rejoin}
- {id: ladder.begin, op: await_battle, param: [$robot.type], next: ladder.play}
- {id: ladder.play, op: play_battle, next: ladder.placed}

# A match is scored once the ladder has had some games to place the player. Draws are left out.
- {id: ladder.placed, op: check, param: [0, at_most, [$outcome.ladder.games, $vars.placement_games]], next: ladder.decided}
- {id: ladder.decided, op: check, param: [ladder.level, one_of, [$outcome.ladder.counted, [win, loss]]], next: 0}
- {id: ladder.level, op: count, param: ["${robot.type}.level_${outcome.ladder.level}"], next: ladder.if_weak}
- {id: ladder.if_weak, op: check, param: [weak.wins, equals, [$robot.type, weak]], next: ladder.if_strong}
- {id: ladder.if_strong, op: check, param: [strong.wins, equals, [$robot.type, strong]], next: middle.wins}

- {id: weak.wins, op: rate, param: [weak.wins, equals, [$outcome.result, win]], next: weak.half}
- {id: weak.half, op: rate, param: [weak.upper_half, above, [$outcome.ladder.level, 10]], next: 0}
- {id: middle.wins, op: rate, param: [middle.wins, equals, [$outcome.result, win]], next: middle.half}
- {id: middle.half, op: rate, param: [middle.upper_half, above, [$outcome.ladder.level, 10]], next: 0}
- {id: strong.wins, op: rate, param: [strong.wins, equals, [$outcome.result, win]], next: strong.half}
- {id: strong.half, op: rate, param: [strong.upper_half, above, [$outcome.ladder.level, 10]], next: 0}
