# How a unit plays when no player does. Where its tactic chooses nothing, it uses its last usable skill.
trees:
  healer:
    selector:
      - use: resurrect
      - [{there_are: {units: {side: ally, hp_below: 75%}, at_least: 2}}, {use: daybreak}]
      - [{select: {units: {side: ally, hp_below: 70%, pick: lowest_hp}}}, {use: mend}]
      - use: bolt
  guardian:
    selector:
      - use: chain_lightning
      - [{there_are: {units: {side: ally, hp_below: 80%}}}, {there_are: {units: {side: ally}, at_least: 3}}, {use: bind_spirits}]
      - use: bolt
  opportunist:
    selector:
      - use: beguile
      - random: [{weight: 2, do: {use: mirror_image}}, {weight: 1, do: {use: pilfer}}]
      - use: slash
