# Times are the holder's own turns.

frost_mark:
  type: property
  modify: [{attribute: frost, flat: 1}, {attribute: speed, percent: -5%}]
  tags: [frost]
  max_stacks: 3
  harmful: true
  follow_ups: [{when: stacks, stacks: 3, buff: frost_burst}]
  show: {icon: ❄}
frost_burst:
  type: attack
  amount: caster.attack * 130%
  element: frost
  tags: [frost]
  priority: 1   # Above the marks, which it therefore clears.
  harmful: true
  follow_ups: [{when: effect, buff: stun, chance: 35%}]
  show: {icon: ✸, text: Burst, effect: ice_shards, duration_s: 0.5}

stun:
  type: ability
  disable: [act]
  lasts: 1
  tags: [control]
  harmful: true
  show: {icon: ✦, text: Stunned, effect: stars, duration_s: 0.6}
hush: {type: ability, disable: [skill], lasts: 2, tags: [control], harmful: true, show: {icon: ∅, text: Silenced}}
snare: {type: fixed, lasts: 1, tags: [control], harmful: true, show: {icon: ⚓, text: Snared}}
charm: {type: subdue, lasts: 1, tags: [control], harmful: true, show: {icon: ♥, text: Charmed}}
poison:
  type: attack
  amount: caster.attack * 22%
  element: poison
  effect_on: before_first_count
  lasts: 3
  max_stacks: 3
  harmful: true
  show: {icon: ☣}
doom: {type: dead, lasts: 4, refresh: false, tags: [control], harmful: true, show: {icon: ☠, text: Doomed}}
exposed: {type: power_scale, of: taken, scale: 125%, lasts: 2, harmful: true, show: {icon: ▼, text: Exposed}}

bulwark:
  type: protect
  amount: caster.max_hp * 20%
  lasts: 2
  tags: [blessing]
  follow_ups: [{when: add, buff: steadfast, with_leader: true}]
  show: {icon: ▣, text: Shield}
ward: {type: protect, amount: caster.attack, lasts: 2, tags: [blessing], show: {icon: ◈, text: Ward}}
steadfast: {type: immune, to_tags: [control], show: {icon: ♜}}
sanctuary: {type: immune, damage: true, times: 1, lasts: 2, tags: [blessing], show: {icon: ✚, text: Sanctuary}}
renewal: {type: heal, amount: caster.attack * 35%, every: 1, lasts: 2, tags: [blessing], show: {icon: ❀}}
kinship: {type: soul_link, share: 40%, lasts: 3, tags: [blessing], show: {icon: ∞, text: Linked}}
rally:
  type: property
  modify: [{attribute: attack, percent: 25%}, {attribute: speed, percent: 10%}]
  lasts: 2
  tags: [blessing]
  show: {icon: ▲, text: Rally}
thorns:
  type: attack
  amount: amount * 20%
  effect_on: hurt
  target: {among: other}
  show: {icon: ✳}
riposte: {type: trigger, skill: counter, effect_on: hurt, chance: 35%, target: {among: other}, show: {icon: ⚔}}
bloodthirst: {type: suck, share: 30%, show: {icon: ☾}}
momentum: {type: accum_power_scale, step: 6%, most: 48%, show: {icon: ↗}}
undying:
  type: dying
  times: 1
  follow_ups: [{when: effect, buff: last_stand}]
  show: {icon: ♦}
last_stand:
  type: immune
  damage: true
  lasts: 1
  follow_ups: [{when: remove, buff: exposed}]
  show: {icon: ‼, text: Last stand}
soul_harvest:
  type: property
  modify: [{attribute: attack, flat: 12}]
  keep_effect: true
  lasts: 1
  show: {icon: ☥, text: Harvest}
reaper: {type: trigger, skill: harvest, effect_on: enemy_death, show: {icon: ⚰}}
shadow: {type: stealth, lasts: 2, remove_on: hurt, tags: [stance], show: {icon: ◐, text: Hidden}}
periscope_depth:
  type: property
  modify: [{attribute: depth, flat: 1}, {attribute: defence, flat: 60}]
  lasts: 2
  tags: [stance]
  show: {icon: ≈, text: Dive}
deep_dive:
  type: property
  modify: [{attribute: depth, flat: 2}]
  lasts: 1
  tags: [stance]
  priority: 1
  follow_ups: [{when: add, buff: out_of_reach, with_leader: true}]
  show: {icon: ≋, text: Deep dive}
out_of_reach: {type: disappear, show: {icon: ○}}
loaded_tubes:
  type: property
  modify: [{attribute: attack, percent: 30%, part: tube}]
  lasts: 3
  tags: [blessing]
  show: {icon: ⇉}
short_lived: {type: dead, lasts: 3, show: {icon: ◔}}
volatile: {type: trigger, skill: explode, effect_on: death, show: {icon: ✹}}
enraged: {type: power_scale, scale: 140%, show: {icon: ♨, text: Enraged}}
sudden_death:
  type: property
  modify: [{attribute: attack, percent: 50%}]
  max_stacks: 10
  show: {icon: ⚡, text: Attack up}
