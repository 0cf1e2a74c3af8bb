meadow:
  width: 12
  length: 24
  deploy_depth: 10
  sides: &three_towers
    - - {unit: keep, at: [6, 2], vital: true}
      - {unit: turret, at: [2.5, 5]}
      - {unit: turret, at: [9.5, 5]}
    - - {unit: keep, at: [6, 22], vital: true}
      - {unit: turret, at: [2.5, 19]}
      - {unit: turret, at: [9.5, 19]}

# A river with a bridge at each bank and a ford in the middle.
river:
  width: 12
  length: 24
  deploy_depth: 10
  obstacles: [[2, 11, 3, 2], [7, 11, 3, 2]]
  sides: *three_towers

crypt:
  width: 12
  length: 24
  deploy_depth: 10
  dungeon: true
  obstacles: [[0, 12, 4, 1], [8, 12, 4, 1], [5, 16, 2, 2]]
  sides:
    - - {unit: keep, at: [6, 2], vital: true}
    - - {unit: lich, at: [6, 22], vital: true}
      - {unit: warden, at: [3.5, 15.5]}
      - {unit: warden, at: [8.5, 15.5]}
