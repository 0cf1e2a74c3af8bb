# yaml-language-server: $schema=table.schema.json
# Each row runs its op and goes on to `next`; 0 ends the path.
- {id: login, op: call, param: {name: login, body: {account: $account.name}}, next: 0}

# Look in the bag. 70 times in 100 that is all; otherwise linger.
- {id: browse, op: call, param: [bag.list], next: maybe_leave}
- {id: maybe_leave, op: check, param: [0, think_byval, [70]], next: linger}
- {id: linger, op: think, param: [100ms..500ms], next: 0}

# `save` holds a reply until the path ends, and `$list.heroes` reads from it.
- {id: train, op: call, param: {name: hero.list, save: list}, next: upgrade}
- {id: upgrade, op: upgrade_a_hero, param: [$list.heroes], next: 0}
