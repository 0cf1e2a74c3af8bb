# Main attacks. One with no `target` strikes the unit's current target.
strike:
  effects: [{do: attack, power: 100%}]
arrow:
  projectile_speed: 12
  effects: [{do: attack, power: 100%}]
archer_arrow:
  projectile_speed: 12
  effects: [{do: attack, power: 100%}]
  counted: {every: 4, skill: frost_arrow}
frost_arrow:
  projectile_speed: 12
  effects: [{do: attack, power: 100%}, {do: buff, buff: chilled}]
thrust:
  target: {range: rect, length: 3, width: 0.8}
  effects: [{do: attack, power: 100%}]
cleave:
  target: {range: sector, radius: 1.6, angle: 120}
  effects: [{do: attack, power: 100%}]
bomb:
  projectile_speed: 8
  effects:
    - {do: attack, power: 100%, target: {range: circle, centre: aim, radius: 1.2}}
lightning:
  target: {range: focus}
  effects: [{do: attack, power: 100%}]
  sub_skills: [arc]
arc:
  target: {range: single, radius: 6, exclude_target: true}
  effects: [{do: attack, power: 50%}]

# On arrival.
raise_banner:
  effects:
    - do: field_aura
      lasts: 180
      every: 2
      covers: {range: circle, radius: 3, side: ally, except_kinds: [tower]}
      effects: [{do: buff, buff: inspired}]
call_hawk:
  effects: [{do: create, unit: hawk}]
shadow_step:
  windup: 0.3
  effects: [{do: move, distance: 3}]
landing:
  windup: 0.3
  target: {range: circle, radius: 2.5, except_kinds: [tower]}
  effects: [{do: attack, power: 60%}, {do: buff, buff: dazed}]

# Automatic.
mend:
  cooldown: 3
  windup: 0.3
  target: {range: single, radius: 5, side: ally, hp_below: 80%, pick: lowest_hp, except_kinds: [tower, building]}
  effects: [{do: heal, power: 260%}, {do: purge}]
raise_skeleton:
  cooldown: 7
  windup: 0.4
  effects: [{do: create, unit: skeleton, count: 2, most: 2}]
raise_fallen:
  cooldown: 25
  windup: 0.8
  target: {range: single, radius: 4, side: ally, dead: true, kind: troop, pick: random}
  effects: [{do: evocate, hp: 40%}]
shatter:
  cooldown: 5
  windup: 0.2
  target: {range: single, radius: 6, with_buff: chilled, pick: random}
  effects: [{do: attack, power: 120%}]
blink:
  cooldown: 12
  target: {range: self}
  effects: [{do: transfer, ahead: -2.5}]
  after: [{do: buff, buff: vanished}]

# Heroes' manual skills.
challenge:
  cooldown: 14
  windup: 0.3
  target: {range: circle, radius: 4.5}
  effects: [{do: taunt, lasts: 4}]
  after: [{do: buff, buff: shielded, target: {range: self}}]
vortex:
  cooldown: 14
  windup: 0.5
  target: {range: circle, centre: aim, radius: 3}
  effects: [{do: gather, distance: 2}, {do: attack, power: 110%}]
snare:
  cooldown: 14
  windup: 0.3
  target: {range: circle, radius: 5, pick: closest, count: 2, except_kinds: [tower, building]}
  effects: [{do: buff, buff: snared}]
charm:
  cooldown: 16
  windup: 0.5
  target: {range: single, radius: 6, kind: troop, pick: highest_hp}
  effects: [{do: buff, buff: charmed}]

# On death.
collapse:
  target: {range: circle, radius: 2}
  effects: [{do: attack, power: 80%}, {do: push, distance: 1.5}]
refund:
  effects: [{do: energy, amount: 1, target: {side: ally, pick: first}}]

# Spells. The side's keep casts them, so their power is a share of its attack.
fireball:
  target: {range: circle, radius: 2.2}
  effects: [{do: attack, power: 490%, element: fire}, {do: push, distance: 1}]
miasma:
  effects:
    - do: field
      lasts: 6
      every: 2
      covers: {range: circle, radius: 3}
      effects: [{do: buff, buff: poisoned}]
rolling_log:
  effects:
    - do: field_arrow
      lasts: 1.2
      speed: 4
      covers: {range: circle, radius: 1.6}
      effects: [{do: dispel, tag: boon}, {do: attack, power: 270%}, {do: buff, buff: rooted}]
blizzard:
  target: {range: circle, radius: 3}
  effects: [{do: attack, power: 220%, element: ice}, {do: buff, buff: frozen}]
blessing:
  target: {range: circle, radius: 3, side: ally, except_kinds: [tower]}
  effects: [{do: purge}, {do: buff, buff: mending}, {do: buff, buff: inspired}]

# The dungeon's.
call_ghouls:
  windup: 1
  effects: [{do: create, unit: ghoul, count: 2, most: 4}]
grave_wind:
  windup: 0.8
  cooldown: 6
  effects:
    - do: field_arrow
      lasts: 1.5
      speed: 5
      covers: {range: circle, radius: 1.3}
      effects: [{do: attack, power: 70%}, {do: buff, buff: chilled}]
      target: {range: focus}
nova:
  windup: 1.2
  cooldown: 8
  target: {range: circle, radius: 3.5}
  effects: [{do: attack, power: 90%}, {do: push, distance: 2.5}]
