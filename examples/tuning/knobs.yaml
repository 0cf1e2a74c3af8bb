# What makes the duel's bot harder. All of these move together, from level 1 to the top.
knobs:
  strength: 0.8..1.25
  aim: 0.55..0.8
  potions: {easiest: 0, hardest: 2, integer: true}
