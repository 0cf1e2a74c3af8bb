# The lobby's rules. A cost is for level 1; reaching level N costs N times as much.
# A bonus is in growth points for each level, which heroes take into ATB battles.
format: 1

items:
  gold: {}
  wood: {sells_for: 2}
  ore: {sells_for: 3}
  crystal: {sells_for: 20}
  circuit: {sells_for: 30}
  tome: {sells_for: 10}
  summon_scroll: {sells_for: 100}
  flower: {sells_for: 5, favour: 10}
  music_box: {sells_for: 25, favour: 60}
  supply_crate: {sells_for: 40, opens_to: {wood: 20, ore: 10, tome: 3, flower: 3, crystal: 1}}

starting_bag:
  {gold: 5000, wood: 200, ore: 120, crystal: 10, tome: 30, summon_scroll: 2, flower: 20, music_box: 2, supply_crate: 10}

heroes:
  starting: 5                       # the first heroes of the ATB roster; the others are recruited
  recruit_cost: {summon_scroll: 1}
  level: {max_level: 30, cost: {gold: 50, tome: 1}}

favour:
  points: [30, 90, 180, 300, 500]   # the total that each favour level needs
  bonus: {defence: 1}

keepsakes:
  old_compass: {max_level: 10, cost: {gold: 80, crystal: 1}, bonus: {surface_speed: 0.5}}
  wolf_fang: {max_level: 10, cost: {gold: 80, ore: 5}, bonus: {strength: 1}}
  oak_amulet: {max_level: 10, cost: {gold: 80, wood: 8}, bonus: {defence: 1}}

buildings:
  town_hall: {max_level: 10, cost: {gold: 200, wood: 20, ore: 10}, yields_per_minute: {gold: 120}}
  sawmill: {max_level: 10, cost: {gold: 100, ore: 5}, capped_by: town_hall, yields_per_minute: {wood: 30}}
  mine: {max_level: 10, cost: {gold: 100, wood: 10}, capped_by: town_hall, yields_per_minute: {ore: 20}}
  laboratory: {max_level: 10, cost: {gold: 150, wood: 10, ore: 10}, capped_by: town_hall}

# Nobody starts with a circuit, so a robot's first research always finds an item missing.
sciences:
  alloys: {max_level: 10, cost: {gold: 60, circuit: 1}, bonus: {strength: 0.5}}
  medicine: {max_level: 10, cost: {gold: 60, circuit: 1, flower: 1}, bonus: {defence: 0.5}}
  engines: {max_level: 10, cost: {circuit: 2, ore: 4}, capped_by: alloys, bonus: {surface_speed: 0.5}}
  optics: {max_level: 10, cost: {circuit: 2, crystal: 1}, capped_by: laboratory, bonus: {strength: 0.5}}

victory_reward: {gold: 300, tome: 2, supply_crate: 1}
