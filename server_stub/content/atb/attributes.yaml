# Static: from content alone, and never sent to clients.
natural_strength: {kind: static}

# Growth: what a player can add points to. The points are all that a database keeps.
strength: {kind: growth, derive: natural_strength}
defence: {kind: growth}
surface_speed: {kind: growth, default: 100}

# Derived.
attack: {kind: growth, derive: strength * 2, scaled: true, visible: true}
damage_taken: {derive: 100 / (100 + defence)}
speed:
  by_state: {of: depth, use: [surface_speed, shallow_speed, deep_speed]}
  visible: true

# Battle only.
energy: {most: 100, visible: true}
energy_per_turn: {default: 25}
depth: {most: 2, visible: true}
shallow_speed: {derive: surface_speed * 85%}
deep_speed: {derive: surface_speed * 70%}
frost: {visible: true}
