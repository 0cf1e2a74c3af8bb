strike:
  duration_s: 2
  tracks:
    - type: animation_value
      name: hero
      bind: caster
      clips: [{start_s: 0, duration_s: 1.8, begin: {ultimate: true}, end: {ultimate: false}}]
    - type: animation_value
      name: camera
      bind: camera
      clips: [{start_s: 0.2, duration_s: 1.4, begin: {zoom: 1.6}, end: {zoom: 1}}]
    - {type: transform, name: aim, bind: targets, clips: [{start_s: 0.4, duration_s: 1.4}]}
    - type: effect
      name: effects
      clips:
        - {start_s: 0.1, duration_s: 0.6, effect: charge, placement: child, reference: hero, socket: hand}
        - {start_s: 0.7, duration_s: 1, effect: impact, placement: local_offset, reference: aim, vector: [0, 0, 0.5]}
    - type: ui
      name: numbers
      clips:
        - {type: banner, start_s: 0, duration_s: 0.7}
        - {type: damage, start_s: 0.8, duration_s: 0.3}
        - {type: damage, start_s: 1.15, duration_s: 0.3}
        - {type: damage, start_s: 1.5, duration_s: 0.3}

storm:
  duration_s: 2.4
  tracks:
    - type: animation_value
      name: hero
      bind: caster
      clips: [{start_s: 0, duration_s: 2.2, begin: {ultimate: true}, end: {ultimate: false}}]
    - type: animation_value
      name: victims
      bind: targets
      clips: [{start_s: 0.9, duration_s: 1.3, begin: {staggered: true}, end: {staggered: false}}]
    - {type: transform, name: sky, bind: targets, clips: [{start_s: 0.5, duration_s: 1.7, offset: [0, 1, 0]}]}
    - type: effect
      name: effects
      clips:
        - {start_s: 0, duration_s: 0.8, effect: dark_sky, placement: position, vector: [0, 6, 0], pooled: false}
        - {start_s: 0.8, duration_s: 1.4, effect: downpour, placement: offset, reference: sky, vector: [0, 0.5, 0]}
    - type: ui
      name: numbers
      clips:
        - {type: banner, start_s: 0, duration_s: 0.8}
        - {type: damage, start_s: 1, duration_s: 0.5}
        - {type: damage, start_s: 1.6, duration_s: 0.5}

blessing:
  duration_s: 1.6
  tracks:
    - type: animation_value
      name: hero
      bind: caster
      clips: [{start_s: 0, duration_s: 1.4, begin: {ultimate: true}, end: {ultimate: false}}]
    - {type: transform, name: allies, bind: targets, clips: [{start_s: 0.3, duration_s: 1.2}]}
    - type: effect
      name: effects
      clips: [{start_s: 0.4, duration_s: 1.1, effect: halo, placement: child, reference: allies, socket: head}]
    - type: ui
      name: numbers
      clips: [{type: banner, start_s: 0, duration_s: 0.8}, {type: damage, start_s: 1, duration_s: 0.4}]
