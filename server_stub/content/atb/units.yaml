knight:
  name: Knight
  kind: hero
  attributes: {max_hp: 820, natural_strength: 44, defence: 50, surface_speed: 92}
  per_level: &growth {max_hp: 40, natural_strength: 3}
  buffs: [thorns]
  skills: [slash, challenge, shield_crash]
  passives: {after_second_count: guard_the_weak}
frost_mage:
  name: Frost Mage
  kind: hero
  attributes: {max_hp: 620, natural_strength: 64, defence: 15, surface_speed: 102}
  per_level: *growth
  skills: [ice_lance, ice_shards, blizzard]
cleric:
  name: Cleric
  kind: hero
  attributes: {max_hp: 660, natural_strength: 50, defence: 25, surface_speed: 98}
  per_level: *growth
  skills: [bolt, mend, resurrect, daybreak]
  tactic: healer
assassin:
  name: Assassin
  kind: hero
  attributes: {max_hp: 520, natural_strength: 60, defence: 10, surface_speed: 120, crit_chance: 25%}
  per_level: *growth
  skills: [slash, backstab, thousand_cuts]
  passives: {battle_begin: ambush}
berserker:
  name: Berserker
  kind: hero
  attributes: {max_hp: 660, natural_strength: 60, defence: 15, surface_speed: 96, crit_chance: 10%}
  per_level: *growth
  buffs: [bloodthirst, undying]
  skills: [slash, cleave, rampage]
ranger:
  name: Ranger
  kind: hero
  attributes: {max_hp: 600, natural_strength: 60, defence: 15, surface_speed: 110, crit_chance: 15%}
  per_level: *growth
  buffs: [momentum]
  skills: [arrow, net_shot, arrow_rain]
necromancer:
  name: Necromancer
  kind: hero
  attributes: {max_hp: 700, natural_strength: 62, defence: 15, surface_speed: 95}
  per_level: *growth
  buffs: [reaper]
  skills: [bolt, raise_skeleton, death_sentence]
trickster:
  name: Trickster
  kind: hero
  attributes: {max_hp: 560, natural_strength: 54, defence: 15, surface_speed: 112}
  per_level: *growth
  buffs: [riposte]
  skills: [slash, pilfer, mirror_image, beguile]
  tactic: opportunist
shaman:
  name: Shaman
  kind: hero
  attributes: {max_hp: 720, natural_strength: 60, defence: 25, surface_speed: 100}
  per_level: *growth
  skills: [bolt, bind_spirits, chain_lightning]
  tactic: guardian
  passives: {before_first_count: second_wind}
bard:
  name: Bard
  kind: hero
  attributes: {max_hp: 660, natural_strength: 54, defence: 20, surface_speed: 114}
  per_level: *growth
  skills: [bolt, war_song, finale]
submarine:
  name: Submarine
  kind: hero
  attributes: {max_hp: 640, natural_strength: 30, defence: 30, surface_speed: 104}
  per_level: *growth
  parts:
    bow_tube: {kind: tube, attributes: {attack: 60}}
    stern_tube: {kind: tube, attributes: {attack: 50}}
    deck_gun: {kind: gun, attributes: {attack: 55, crit_chance: 20%}}
  skills: [torpedoes, dive, full_salvo]
witch:
  name: Witch
  kind: hero
  attributes: {max_hp: 640, natural_strength: 66, defence: 15, surface_speed: 104}
  per_level: *growth
  skills: [venom_dart, hex, plague]

skeleton:
  name: Skeleton
  kind: summon
  attributes: {max_hp: 150, natural_strength: 32}
  per_level: {max_hp: 10, natural_strength: 2}
  buffs: [volatile]
  skills: [slash]
image: {name: Mirror Image, kind: summon, attributes: {surface_speed: 112}, buffs: [short_lived], skills: [slash]}
whelp: {name: Whelp, kind: summon, attributes: {max_hp: 200, natural_strength: 30}, skills: [bolt]}

goblin:
  name: Goblin
  kind: monster
  attributes: {max_hp: 260, natural_strength: 28, surface_speed: 90}
  per_level: *growth
  skills: [slash]
ghoul:
  name: Ghoul
  kind: monster
  attributes: {max_hp: 380, natural_strength: 36, defence: 10}
  per_level: *growth
  skills: [venom_dart]
lich:
  name: Lich
  kind: boss
  attributes: {max_hp: 1300, natural_strength: 60, defence: 20}
  per_level: *growth
  skills: [ice_lance, raise_skeleton, blizzard]
dragon:
  name: Dragon
  kind: boss
  attributes: {max_hp: 2600, natural_strength: 80, defence: 30, surface_speed: 130}
  per_level: *growth
  buffs: [steadfast]
  skills: [slash, cleave, dragon_breath]
  passives: {after_skill: wounded_dragon}

arena_judge:
  kind: referee
  passives: {before_first_count: sudden_death}
