footmen: {attack: 5, defence: 7}
archers: {attack: 4, defence: 6, role: back}
wolves: {attack: 3, defence: 5}
giant: {attack: 10, defence: 0}
pikeman: {attack: 5, defence: 7.5}
bomber: {attack: 5, defence: 5, role: splash}
assassin: {attack: 6, defence: 6}
priest: {attack: 5, defence: 2, role: back}
necromancer: {attack: 7, defence: 5, role: back}
vampire: {attack: 7, defence: 7}
bannerman: {attack: 5, defence: 3}
twins: {attack: 6, defence: 8}
ballista: {attack: 0, defence: 9, role: back}
paladin: {attack: 9, defence: 7}
storm_mage: {attack: 7, defence: 6, role: splash}
beastmaster: {attack: 8, defence: 6}
enchantress: {attack: 6, defence: 6, role: back}
fireball: {role: harm, radius: 2.2}
miasma: {role: harm, radius: 3}
rolling_log: {role: harm, radius: 1.6}
blizzard: {role: harm, radius: 3}
blessing: {role: help, radius: 3}
