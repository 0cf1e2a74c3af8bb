footmen: {cost: 3, unit: footman, count: 2}
archers: {cost: 3, unit: archer, count: 2}
wolves: {cost: 2, unit: wolf, count: 2}
giant: {cost: 5, unit: giant}
pikeman: {cost: 3, unit: pikeman}
bomber: {cost: 3, unit: bomber}
assassin: {cost: 4, unit: assassin}
priest: {cost: 3, unit: priest}
necromancer: {cost: 5, unit: necromancer}
vampire: {cost: 4, unit: vampire}
bannerman: {cost: 3, unit: bannerman}
twins: {cost: 4, unit: twin, count: 2}
ballista: {cost: 4, unit: ballista}

paladin: {cost: 5, unit: paladin}
storm_mage: {cost: 5, unit: storm_mage}
beastmaster: {cost: 5, unit: beastmaster}
enchantress: {cost: 5, unit: enchantress}

fireball: {cost: 4, spell: fireball}
miasma: {cost: 3, spell: miasma}
rolling_log: {cost: 2, spell: rolling_log}
blizzard: {cost: 3, spell: blizzard}
blessing: {cost: 2, spell: blessing}
