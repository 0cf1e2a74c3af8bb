weak: {reaction: 3s, mistakes: 0.2, noise: 2}
middle: {reaction: 1.6s, mistakes: 0.1, noise: 1.2}
strong: {reaction: 0.4s, mistakes: 0.025, noise: 0.4}
# The yardstick that even the weak player must beat.
random: {mistakes: 1}
