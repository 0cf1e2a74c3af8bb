# Each unit runs its passive tree at the phase it names, in every round. Times are rounds.
trees:
  ambush: {cast: vanish}
  guard_the_weak:
    - my_turn
    - select: {units: {side: ally, exclude: self, hp_below: 50%, pick: lowest_hp}}
    - cast: guard_ally
  second_wind:
    - my_turn
    - not: {reaches: {value: caster.hp / caster.max_hp, at_least: 40%}}
    - once: {cast: second_wind}
  wounded_dragon:
    - there_are: {units: {among: self, hp_below: 50%}}
    - once: [{cast: enrage}, {cast: call_whelps}]
  sudden_death:
    - from_round: 40
    - cooldown: {time: 20, do: {cast: quicken_the_fight}}
