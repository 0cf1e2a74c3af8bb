"""Locust's HTTP client, which loads the system's certificates once and not for every connection."""

from locust.clients import HttpSession
from locust.event import EventHook


def new_session() -> HttpSession:
    # An event of its own, since the recorder is what reports to Locust.
    return HttpSession("", EventHook(), None)  # type: ignore[no-untyped-call]
