# When each hero's manual skill is worth casting.
trees:
  challenge:
    selector:
      - enemies_near: {within: 4, at_least: 2}
      - hurt: 0.6
  vortex:
    selector:
      - enemies_near: {within: 6, at_least: 2}
      - [{hurt: 0.5}, {enemies_near: 5}]
  snare:
    enemies_near: 4.5
  charm:
    enemies_near: {within: 5.5, with_hp: 400}
