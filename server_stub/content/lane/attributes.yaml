# The engine brings speed, reach, sight and interval. A side's multiplier scales max_hp and attack.
armour: {}
damage_taken: {derive: 100 / (100 + armour)}
# Critical hits also blur the steps in hits-to-kill, so that win rates follow a multiplier smoothly.
crit_chance: {default: 20%, most: 1}
