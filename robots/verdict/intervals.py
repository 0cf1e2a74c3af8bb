"""How sure a measured share is."""

import math

Z95 = 1.96
# A run has hundreds of messages, each of which may look bad by chance; and one or two hits prove little.
CLEAR_CHANCE, LEAST_HITS = 0.001, 3


def rate_interval(hits: float, tries: float, z: float = Z95) -> tuple[float, float]:
    """Wilson's interval, which stays sound near 0 and 1."""
    centre = (hits + z**2 / 2) / (tries + z**2)
    half = z * math.sqrt(hits * (tries - hits) / (tries or 1) + z**2 / 4) / (tries + z**2)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def is_clearly_above(hits: float, tries: float, share: float) -> bool:
    """Whether chance would hardly give so many hits at this true share, by Chernoff's bound."""
    seen = hits / tries if tries else 0.0
    if hits < LEAST_HITS or seen <= share:
        return False
    surprise = hits * math.log(seen / share)
    if seen < 1:
        surprise += (tries - hits) * math.log((1 - seen) / (1 - share))
    return surprise >= -math.log(CLEAR_CHANCE)
