keep:
  name: Keep
  kind: tower
  radius: 0.5
  attributes: {max_hp: 2300, attack: 83, interval: 1.4, reach: 5.2, sight: 6.5}
  skills: {main: arrow}
turret:
  name: Turret
  kind: tower
  radius: 0.5
  attributes: {max_hp: 1550, attack: 107, interval: 1.4, reach: 5.7, sight: 7}
  skills: {main: arrow}

footman:
  name: Footman
  attributes: {max_hp: 530, attack: 91, speed: 1.2, interval: 1.4, armour: 10}
  skills: {main: strike}
archer:
  name: Archer
  radius: 0.3
  attributes: {max_hp: 250, attack: 73, speed: 1.2, interval: 1.5, reach: 4.2}
  skills: {main: archer_arrow}
wolf:
  name: Wolf
  radius: 0.3
  mass: 0.7
  attributes: {max_hp: 290, attack: 77, speed: 1.9, interval: 1.2}
  skills: {main: strike}
giant:
  name: Giant
  radius: 0.5
  mass: 5
  siege: true
  attributes: {max_hp: 2450, attack: 211, speed: 0.9, interval: 1.8}
  skills: {main: strike, dead: collapse}
pikeman:
  name: Pikeman
  attributes: {max_hp: 810, attack: 157, speed: 1.2, interval: 1.5, reach: 1.4}
  skills: {main: thrust}
bomber:
  name: Bomber
  radius: 0.3
  attributes: {max_hp: 410, attack: 157, speed: 1.2, interval: 1.9, reach: 3.8}
  skills: {main: bomb}
assassin:
  name: Assassin
  attributes: {max_hp: 690, attack: 247, speed: 1.7, interval: 1.4, crit_chance: 35%}
  skills: {main: strike, birth: shadow_step}
  buffs: [unseen]
priest:
  name: Priest
  attributes: {max_hp: 520, attack: 81, speed: 1.1, interval: 1.6, reach: 4}
  skills: {main: arrow, auto: [mend]}
necromancer:
  name: Necromancer
  attributes: {max_hp: 690, attack: 127, speed: 1.1, interval: 1.7, reach: 4}
  skills: {main: arrow, auto: [raise_fallen, raise_skeleton]}
skeleton:
  name: Skeleton
  radius: 0.25
  mass: 0.5
  attributes: {max_hp: 95, attack: 59, speed: 1.5, interval: 1.4}
  skills: {main: strike}
  buffs: [short_lived]
vampire:
  name: Vampire
  attributes: {max_hp: 930, attack: 187, speed: 1.4, interval: 1.4}
  skills: {main: strike}
  buffs: [bloodthirst, last_gasp]
bannerman:
  name: Bannerman
  attributes: {max_hp: 760, attack: 89, speed: 1.1, interval: 1.5}
  skills: {main: strike, init: raise_banner, dead: refund}
twin:
  name: Twin
  attributes: {max_hp: 660, attack: 123, speed: 1.2, interval: 1.5}
  skills: {main: strike}
  buffs: [twin_bond]
ballista:
  name: Ballista
  kind: building
  radius: 0.5
  attributes: {max_hp: 1060, attack: 193, interval: 1.5, reach: 5.2, sight: 6.5}
  skills: {main: arrow}
  buffs: [crumbling, ranging_in]

paladin:
  name: Paladin
  kind: hero
  radius: 0.45
  mass: 3
  attributes: {max_hp: 1390, attack: 167, speed: 1.1, interval: 1.6, armour: 20}
  skills: {main: cleave, birth: landing, manual: challenge}
  buffs: [steadfast]
storm_mage:
  name: Storm mage
  kind: hero
  attributes: {max_hp: 640, attack: 151, speed: 1.1, interval: 1.7, reach: 4.2}
  skills: {main: lightning, auto: [shatter], manual: vortex}
beastmaster:
  name: Beastmaster
  kind: hero
  radius: 0.45
  mass: 2
  attributes: {max_hp: 1130, attack: 163, speed: 1.3, interval: 1.5}
  skills: {main: strike, init: call_hawk, manual: snare}
hawk:
  name: Hawk
  radius: 0.25
  mass: 0.5
  attributes: {max_hp: 230, attack: 61, speed: 1.5, interval: 1.4, reach: 1.5}
  skills: {main: strike}
  buffs: [at_heel]
enchantress:
  name: Enchantress
  kind: hero
  attributes: {max_hp: 590, attack: 131, speed: 1.1, interval: 1.6, reach: 4.2}
  skills: {main: arrow, manual: charm}
  buffs: [elusive]

ghoul:
  name: Ghoul
  kind: monster
  attributes: {max_hp: 420, attack: 73, speed: 1.2, interval: 1.4}
  skills: {main: strike}
warden:
  name: Warden
  kind: monster
  guards: true
  radius: 0.45
  mass: 3
  attributes: {max_hp: 1250, attack: 131, speed: 1.1, interval: 1.6, sight: 4}
  skills: {main: cleave}
lich:
  name: Lich
  kind: boss
  guards: true
  radius: 0.5
  mass: 10
  attributes: {max_hp: 7500, attack: 233, speed: 0.8, interval: 1.6, reach: 4, sight: 6}
  skills: {main: bomb}
  buffs: [steadfast]
