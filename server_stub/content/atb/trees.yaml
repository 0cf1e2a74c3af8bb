# Target trees. Each ends with the units that its last successful `select` found.
trees:
  most_frozen:
    selector:
      - select: {units: {side: enemy, with_buff: frost_mark, pick: lowest_hp}}
      - subtree: weakest_enemy
  easiest_kill:
    selector:
      - select: {units: {side: enemy, kind: hero, hp_below: 50%, pick: lowest_hp}}
      - subtree: weakest_enemy
  most_blessed:
    selector:
      - select: {units: {side: enemy, with_buff: rally, pick: strongest}}
      - select: {units: {side: enemy, with_buff: ward, pick: lowest_hp}}
      - subtree: weakest_enemy
  weakest_enemy:
    select: {units: {side: enemy, pick: lowest_hp}}
