arena: {referee: arena_judge}
goblin_road:
  waves: [[goblin, goblin, goblin]]
crypt:
  level: 2
  waves: [[ghoul, ghoul, goblin, goblin], [lich, ghoul, ghoul]]
dragon_lair:
  level: 2
  waves: [[goblin, goblin, goblin, goblin], [ghoul, ghoul, ghoul], [dragon]]
