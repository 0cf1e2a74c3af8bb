# The bag: open a crate while there is one, and now and then sell something.
- {id: bag, op: call, param: [bag.list], next: bag.has_crate}
- {id: bag.has_crate, op: check, param: [bag.open, can_afford, [{supply_crate: 1}]], next: bag.restock}
- {id: bag.restock, op: gm_add_item, param: {item_list: [[supply_crate, 5], [gold, 2000]]}, next: bag.open}
- {id: bag.open, op: call, param: {name: bag.use, body: {item: supply_crate}}, next: bag.keep_it}
- {id: bag.keep_it, op: check, param: [0, think_byval, [70]], next: bag.sell}
- {id: bag.sell, op: call, param: {name: bag.sell, body: {item: wood, count: 5}}, next: 0}

# Heroes: level one up, or recruit another.
- {id: hero, op: call, param: {name: hero.list, save: list}, next: hero.which}
- {id: hero.which, op: branch, param: {hero.pick: 4, hero.pick_recruit: 1}}
- {id: hero.pick, op: pick, param: {from: $list.heroes, save: hero, where: {can_rise: true}, if_empty: 0}, next: hero.afford}
- {id: hero.afford, op: check, param: [hero.upgrade, can_afford, [$hero.cost]], next: 0}
- {id: hero.upgrade, op: call, param: {name: hero.upgrade, body: {hero: $hero.id}}, next: 0}
- {id: hero.pick_recruit, op: pick, param: {from: $list.recruits, save: recruit, if_empty: 0}, next: hero.recruit}
- {id: hero.recruit, op: call, param: {name: hero.recruit, body: {hero: $recruit}, allow: [not_enough_items]}, next: 0}

# Favour: a gift for a hero.
- {id: favour, op: call, param: {name: hero.list, save: list}, next: favour.pick_hero}
- {id: favour.pick_hero, op: pick, param: {from: $list.heroes, save: hero}, next: favour.pick_gift}
- {id: favour.pick_gift, op: pick, param: {from: [flower, flower, music_box], save: gift}, next: favour.give}
- id: favour.give
  op: call
  param: {name: favour.gift, body: {hero: $hero.id, item: $gift}, allow: [not_enough_items, max_level]}
  next: 0

# Keepsakes: forge or improve one, and put it on a hero.
- {id: keepsake, op: call, param: {name: keepsake.list, save: list}, next: keepsake.pick}
- id: keepsake.pick
  op: pick
  param: {from: $list.keepsakes, save: keepsake, where: {can_rise: true}, if_empty: 0}
  next: keepsake.afford
- {id: keepsake.afford, op: check, param: [keepsake.upgrade, can_afford, [$keepsake.cost]], next: 0}
- {id: keepsake.upgrade, op: call, param: {name: keepsake.upgrade, body: {keepsake: $keepsake.id}}, next: keepsake.heroes}
- {id: keepsake.heroes, op: call, param: {name: hero.list, save: list}, next: keepsake.wearer}
- {id: keepsake.wearer, op: pick, param: {from: $list.heroes, save: hero}, next: keepsake.equip}
- {id: keepsake.equip, op: call, param: {name: keepsake.equip, body: {keepsake: $keepsake.id, hero: $hero.id}}, next: 0}

# Buildings: collect from one, and upgrade it if the rules allow.
- {id: building, op: call, param: {name: building.list, save: list}, next: building.pick}
- {id: building.pick, op: pick, param: {from: $list.buildings, save: building}, next: building.collect}
- {id: building.collect, op: call, param: {name: building.collect, body: {building: $building.id}}, next: building.ready}
- {id: building.ready, op: check, param: [building.afford, is_true, [$building.can_rise]], next: 0}
- {id: building.afford, op: check, param: [building.upgrade, can_afford, [$building.cost]], next: 0}
- {id: building.upgrade, op: call, param: {name: building.upgrade, body: {building: $building.id}}, next: 0}

# Start again, so that a long run keeps upgrading.
- {id: reset, op: gm, param: [reset], next: 0}
