"""Who is who in a run: robot indexes (and with them accounts) and parties. No I/O and no clock."""

from robots.crowd.casting import Casting, Role, Seat
from robots.crowd.desk import Desk
from robots.crowd.words import Outcome, Verb

__all__ = ["Casting", "Desk", "Outcome", "Role", "Seat", "Verb"]
