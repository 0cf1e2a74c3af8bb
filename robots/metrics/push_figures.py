"""The figures that are worked out from what was measured of a push."""

from robots.metrics.feel import Feel


def loss(feel: Feel) -> float | None:
    """The share of the numbered pushes that never came."""
    lost = max(feel.lost, 0)
    return lost / (feel.numbered + lost) if feel.numbered else None


def timed_share(feel: Feel) -> float:
    """Of the pushes that should have a delay."""
    return feel.delay.count / (feel.delay.count + feel.untimed) if feel.untimed else 1.0


def is_mostly_untimed(feel: Feel) -> bool:
    """Then the delays that are known cannot stand for the others."""
    return feel.untimed > feel.delay.count
