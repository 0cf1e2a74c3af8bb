# yaml-language-server: $schema=table.schema.json
# Each row runs its op and goes on to `next`; 0 ends the path.
- {id: login, op: call, param: {name: login, body: {account: $account.name}}, next: 0}

- {id: bag, op: call, param: [bag.list], next: 0}

# `save` holds a reply until the path ends, and `$list.heroes` reads from it.
- {id: heroes, op: call, param: {name: hero.list, save: list}, next: has_heroes}
- {id: has_heroes, op: assert, param: [not_empty, [$list.heroes]], next: 0}
