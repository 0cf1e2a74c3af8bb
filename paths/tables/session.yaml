# A robot whose connection was cut in a battle goes back to it first.
- {id: login, op: log_in, next: login.in_battle}
- {id: login.in_battle, op: check, param: [login.rejoin, is_true, [$in_battle]], next: 0}
- {id: login.rejoin, op: state, param: [rejoin]}

- {id: rejoin, op: rejoin_battle, next: rejoin.play}
- {id: rejoin.play, op: play_battle, next: 0}

- {id: logout, op: call, param: {name: logout, allow: [not_logged_in]}, next: 0}
