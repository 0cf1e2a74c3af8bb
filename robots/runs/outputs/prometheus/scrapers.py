"""Who scrapes the endpoint and how often, and so how long the last figures are worth keeping up."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

# A little over Prometheus's default interval.
MAX_WAIT_S = 65.0
MAX_SCRAPERS = 32
# A scrape may come late by this share of its interval, and by this much more.
_LATE_SHARE, _LATE_S = 0.25, 1.0
_TIMES_KEPT = 4

_Peer = tuple[str, int]


@dataclass(eq=False)
class _Scraper:
    agent: str
    peer: _Peer
    is_prometheus: bool
    times_s: deque[float] = field(default_factory=lambda: deque(maxlen=_TIMES_KEPT))
    version: int = 0


class Scrapers:
    """A scraper is known by its address and user agent. Two that share those differ by their connections."""

    def __init__(self, is_connected: Callable[[_Peer], bool]) -> None:
        self._is_connected = is_connected
        # The one that has been away longest is first.
        self._known: deque[_Scraper] = deque(maxlen=MAX_SCRAPERS)

    def served(self, peer: _Peer, agent: str, is_prometheus: bool, now_s: float, version: int) -> None:
        """That version of the page has been sent."""
        alike = [each for each in self._known if (each.peer[0], each.agent) == (peer[0], agent)]
        same = [each for each in alike if each.peer == peer]
        if same := same or [each for each in alike if not self._is_connected(each.peer)]:
            self._known.remove(scraper := same[-1])
        else:
            scraper = _Scraper(agent, peer, is_prometheus)
        scraper.peer, scraper.version = peer, version
        scraper.times_s.append(now_s)
        self._known.append(scraper)

    def wait_s(self, now_s: float, version: int) -> float:
        """How much longer somebody who lacks that version may still come."""
        due_s = [self._due_s(each) for each in self._known if each.version != version]
        return max([now_s, *due_s]) - now_s

    def _due_s(self, scraper: _Scraper) -> float:
        times_s = list(scraper.times_s)
        if len(times_s) == 1:
            # No interval is known yet. Prometheus will be back; a person with curl or a browser may not.
            return times_s[0] + MAX_WAIT_S * (scraper.is_prometheus and self._is_connected(scraper.peer))
        interval_s = max(later - earlier for earlier, later in pairwise(times_s))
        return times_s[-1] + min(interval_s * (1 + _LATE_SHARE) + _LATE_S, MAX_WAIT_S)
