# yaml-language-server: $schema=table.schema.json
# Each row runs its op and goes on to `next`; 0 ends the path.
# `keep` holds a reply for the robot's life, and `$me.token` reads from it.
- {id: login, op: call, param: {name: LoginReq, body: {account: $account.name}, keep: me}, next: 0}

- {id: buy, op: pick, param: {from: [1, 2, 3], save: item}, next: pay}
- {id: pay, op: call, param: {name: BuyReq, body: {token: $me.token, item: $item}}, next: paid}
- {id: paid, op: expect, param: {name: GoldChanged, timeout: 2s}, next: 0}

- {id: rest, op: think, param: [100ms..500ms], next: 0}
