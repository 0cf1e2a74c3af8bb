# Harmful.
chilled:
  type: property
  lasts: 3
  harmful: true
  tags: [slow]
  modify: [{attribute: speed, percent: -40%}, {attribute: interval, percent: 30%}]
  show: {icon: "❄"}
frozen: {type: ability, disable: [act], lasts: 4, harmful: true, tags: [control], show: {icon: "◆"}}
dazed: {type: ability, disable: [act], lasts: 1, harmful: true, tags: [control], show: {icon: "✶"}}
rooted: {type: fixed, lasts: 1.5, harmful: true, tags: [control], show: {icon: "⚓"}}
poisoned: {type: attack, amount: caster.attack * 75%, every: 1, lasts: 2, harmful: true, show: {icon: "☠"}}
snared: {type: absorb, pull: 0.9, lasts: 2.5, harmful: true, tags: [control], show: {icon: "#"}}
charmed: {type: subdue, lasts: 5, harmful: true, tags: [control], show: {icon: "♥"}}

# Helpful.
shielded: {type: protect, amount: caster.max_hp * 25%, lasts: 5, tags: [boon], show: {icon: "◈"}}
mending: {type: heal, amount: caster.attack * 110%, every: 1, lasts: 5, tags: [boon], show: {icon: "✚"}}
inspired: {type: power_scale, scale: 125%, lasts: 2.5, tags: [boon], show: {icon: "⚑"}}
vanished: {type: disappear, lasts: 1}

# Inborn.
unseen: {type: stealth, lasts: 8, remove_on: hit, tags: [boon], show: {icon: "◌"}}
steadfast: {type: immune, to_tags: [control]}
bloodthirst: {type: suck, share: 40%}
last_gasp: {type: dying, times: 1}
ranging_in: {type: accum_power_scale, step: 8%, most: 60%}
twin_bond: {type: soul_link, share: 50%}
elusive: {type: trigger, skill: blink, effect_on: hurt}
at_heel: {type: follow, distance: 5}
crumbling: {type: dead, lasts: 25}
short_lived: {type: dead, lasts: 10}

# The dungeon's.
frenzy:
  type: property
  lasts: 6
  modify: [{attribute: attack, percent: 40%}, {attribute: speed, percent: 30%}]
  show: {icon: "▲"}
bone_armour: {type: protect, amount: caster.max_hp * 10%, show: {icon: "◈"}}
