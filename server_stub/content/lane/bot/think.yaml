# Run once a second. The first branch that plays a card ends the think.
trees:
  think:
    selector:
      - [slips, play_anything]
      - cast_spell: {at_least: 3}
      - defend: {within: 12, margin: 1}
      - subtree: attack
      # Energy that would overflow is better spent on a poor spell.
      - [{energy_reaches: 9}, {cast_spell: {at_least: 1}}]
      - [{energy_reaches: 10}, play_anything]

  attack:
    selector:
      - [{energy_reaches: 5}, {escort_hero: {beyond: 2}}]
      - [{energy_reaches: 6}, {join_group: {beyond: 2}}]
      - [{energy_reaches: 9}, {open_attack: {depth: 4}}]
