"""How sure a measured share is."""

import math

Z95 = 1.96


def rate_interval(hits: float, tries: float, z: float = Z95) -> tuple[float, float]:
    """Wilson's interval, which stays sound near 0 and 1."""
    centre = (hits + z**2 / 2) / (tries + z**2)
    half = z * math.sqrt(hits * (tries - hits) / (tries or 1) + z**2 / 4) / (tries + z**2)
    return max(centre - half, 0.0), min(centre + half, 1.0)
