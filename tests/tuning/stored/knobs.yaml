format: 1
knobs:
  attack: 0.5..2
  depth: {easiest: 1, hardest: 3, integer: true}
  book: [none, full]
