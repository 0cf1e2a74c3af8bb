# Main attacks.
slash: &melee
  target: &weakest {side: enemy, pick: lowest_hp}
  aimed: true
  moves: true
  effects: [{do: attack, power: 100%}]
  show:
    duration_s: 0.8
    cues: [{at_s: 0.2, play: run_to_target}, {at_s: 0.4, play: swing}]
bolt: &ranged
  target: *weakest
  aimed: true
  effects: [{do: attack, power: 100%, element: magic}]
  show: &spell
    duration_s: 0.7
    cues: [{at_s: 0.1, play: raise_hand}, {at_s: 0.4, play: impact}]
ice_lance:
  <<: *ranged
  target: {tree: most_frozen}
  effects: [{do: attack, power: 90%, element: frost}, {do: buff, buff: frost_mark}]
arrow:
  <<: *ranged
  effects: [{do: attack, power: 100%}]
  counted: {every: 3, skill: piercing_arrow}
piercing_arrow: {effects: [{do: attack, power: 160%, pierce: true}], show: *spell}
venom_dart:
  <<: *ranged
  effects: [{do: attack, power: 70%}, {do: buff, buff: poison}]
torpedoes:
  <<: *ranged
  effects: [{do: attack, power: 100%, amount: caster.attack * 25%, part: tube}]

# Skills with a cooldown.
challenge:
  target: {side: enemy, pick: strongest, count: 2}
  cooldown: 3
  before: [{do: buff, buff: bulwark, target: &self {among: self}}]
  effects: [{do: attack, power: 50%}, {do: taunt, lasts: 1}]
  show: *spell
ice_shards:
  target: *weakest
  aimed: true
  cooldown: 3
  hits: [{times: 2, effects: [{do: attack, power: 65%, element: frost}, {do: buff, buff: frost_mark}]}]
  show: *spell
mend:
  target: {side: ally, pick: lowest_hp}
  aimed: true
  cooldown: 2
  effects: [{do: purge}, {do: heal, power: 170%}, {do: buff, buff: renewal}]
  show: *spell
resurrect:
  target: {side: ally, dead: true, pick: strongest}
  aimed: true
  cooldown: 6
  effects: [{do: evocate, hp: 30%}, {do: buff, buff: sanctuary}]
  show: *spell
backstab:
  <<: *melee
  target: {tree: easiest_kill}
  cooldown: 3
  effects: [{do: attack, power: 130%, amount: (target.max_hp - target.hp) * 15%}]
  after: [{do: buff, buff: shadow, target: *self}]
cleave:
  <<: *melee
  cooldown: 2
  effects: [{do: attack, power: 110%}]
  hits:
    - target: {side: enemy, exclude: chosen, pick: random}
      effects: [{do: attack, power: 55%}]
net_shot:
  <<: *ranged
  cooldown: 3
  effects: [{do: attack, power: 110%}, {do: buff, buff: snare}]
raise_skeleton: {cooldown: 3, effects: [{do: create, unit: skeleton, most: 2}], show: *spell}
mirror_image:
  cooldown: 4
  effects: [{do: create, unit: image, most: 1, inherit: {attack: 70%, max_hp: 25%}}]
  show: *spell
pilfer:
  <<: *ranged
  target: {tree: most_blessed}
  cooldown: 2
  before: [{do: dispel, tag: blessing, count: 2, steal: true}]
  effects: [{do: attack, power: 120%}, {do: energy, amount: -20}]
bind_spirits:
  target: {side: ally}
  cooldown: 4
  effects: [{do: buff, buff: kinship}, {do: buff, buff: renewal}]
  show: *spell
war_song:
  target: {side: ally, exclude: self}
  cooldown: 3
  effects: [{do: buff, buff: rally}, {do: energy, amount: 15}]
  show: *spell
dive:
  cooldown: 3
  effects: [{do: buff, buff: periscope_depth}, {do: buff, buff: loaded_tubes}]
  sub_skills: [torpedoes]
  show: *spell
hex:
  <<: *ranged
  target: {side: enemy, pick: strongest}
  cooldown: 3
  before: [{do: dispel, buff: rally}]
  effects: [{do: attack, power: 80%, element: magic}, {do: buff, buff: hush}, {do: buff, buff: exposed}]

# Ultimates.
shield_crash:
  <<: &single {cost: 100, timeline: strike, aimed: true, target: *weakest}
  name: Shield Crash
  effects: [{do: attack, power: 150%, amount: caster.defence}, {do: buff, buff: stun}]
  after: [{do: buff, buff: ward, target: {side: ally}}]
blizzard:
  <<: &area {cost: 100, timeline: storm, target: {side: enemy}}
  name: Blizzard
  hits: [{times: 2, effects: [{do: attack, power: 35%, element: frost}, {do: buff, buff: frost_mark, chance: 60%}]}]
daybreak:
  <<: &aid {cost: 100, timeline: blessing, target: {side: ally}}
  name: Daybreak
  effects: [{do: purge}, {do: heal, power: 130%}]
thousand_cuts:
  <<: *single
  name: Thousand Cuts
  effects: [{do: attack, power: 100%}]
  hits: [{times: 2, target: {tree: easiest_kill}, effects: [{do: attack, power: 80%}]}]
rampage:
  <<: *area
  name: Rampage
  hits: [{times: 4, target: {side: enemy, pick: random}, effects: [{do: attack, power: 70%}]}]
arrow_rain: {<<: *area, name: Arrow Rain, hits: [{times: 2, effects: [{do: attack, power: 40%}]}]}
death_sentence:
  <<: *single
  name: Death Sentence
  target: {side: enemy, pick: highest_hp}
  effects: [{do: attack, power: 120%, element: magic}, {do: buff, buff: doom}]
beguile:
  <<: *single
  name: Beguile
  target: {side: enemy, pick: strongest}
  effects: [{do: attack, power: 140%, element: magic}, {do: buff, buff: charm}]
chain_lightning:
  <<: *single
  name: Chain Lightning
  effects: [{do: attack, power: 170%, element: magic}]
  hits:
    - target: {side: enemy, exclude: chosen, pick: random, count: 2}
      effects: [{do: attack, power: 80%, element: magic}]
finale:
  <<: *aid
  name: Finale
  effects: [{do: buff, buff: ward}]
  sub_skills: [discord]
discord: {target: {side: enemy}, effects: [{do: attack, power: 60%, element: magic}]}
full_salvo:
  <<: *area
  name: Full Salvo
  effects: [{do: attack, power: 45%, amount: caster.attack * 10%, part: all}]
  after: [{do: buff, buff: deep_dive, target: *self}]
plague: {<<: *area, name: Plague, effects: [{do: attack, power: 25%}, {do: buff, buff: poison}]}
dragon_breath: {<<: *area, name: Dragon Breath, hits: [{times: 3, effects: [{do: attack, power: 30%, element: fire}]}]}

# Passive and triggered skills.
counter: {effects: [{do: attack, power: 60%}]}
harvest: {effects: [{do: buff, buff: soul_harvest}]}
explode: {target: {side: enemy, pick: random, count: 2}, effects: [{do: attack, power: 80%, element: fire}]}
guard_ally: {cooldown: 2, effects: [{do: buff, buff: ward}]}
vanish: {effects: [{do: buff, buff: shadow}]}
second_wind: {effects: [{do: heal, amount: caster.max_hp * 20%}]}
enrage: {effects: [{do: buff, buff: enraged}]}
call_whelps: {effects: [{do: create, unit: whelp, count: 2}]}
quicken_the_fight: {target: {side: any}, effects: [{do: buff, buff: sudden_death}]}
