# Action-condition-trigger rules, by unit.
ghoul:
  - name: avenge
    trigger: {event: ally_died}
    cooldown: 8s
    action: {gain: frenzy}

warden:
  - name: fall back
    trigger: {event: damaged}
    condition: {hp_below: 40%}
    times: 1
    action: [{gain: bone_armour}, {timeout: {time: 4s, do: run_home}}]

lich:
  - name: send ghouls
    phase: brooding
    trigger: [start, {every: 15s}]
    action: {cast: call_ghouls}
  - name: wake
    phase: brooding
    trigger: {event: damaged}
    condition: {hp_below: 70%}
    action: [{say: You disturb my rest.}, {gain: bone_armour}]
    next_phase: wrathful
  - name: blow cold
    phase: [wrathful, desperate]
    trigger: {every: 2s}
    condition: [{ready: grave_wind}, {enemies_near: 6}]
    action: {cast: grave_wind}
  - name: despair
    phase: wrathful
    trigger: {becomes: {hp_below: 30%}}
    action: {say: "Rise, all of you!"}
    next_phase: desperate
  - name: last stand
    phase: desperate
    trigger: {enter: desperate}
    action: [{gain: frenzy}, {cast: call_ghouls}]
  - name: clear the floor
    phase: desperate
    trigger: {every: 1s}
    condition: [{ready: nova}, {enemies_near: {within: 3.5, at_least: 2}}]
    action: {cast: nova}
