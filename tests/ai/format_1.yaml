# As the first release wrote trees, before `params`. Do not edit.
format: 1
trees:
  main:
    - wait: 1s
    - random:
        - {weight: 3, do: {say: $params.word}}
        - {do: {cooldown: {time: 5s, do: {say: $$5}}}}
    - optional: {chance: {p: 50%, do: {walk: gate}}}
rules:
  - {name: mutter, trigger: {every: 2s}, chance: 0.5, action: {say: "${params.word}"}}
