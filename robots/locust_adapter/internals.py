"""Imports Locust, which patches the process for gevent, and must do so before anything imports `ssl`.

It also makes the two changes to Locust's runners that every process of a run needs.
"""

import time
import warnings
from types import SimpleNamespace

__all__ = ["locust"]

# Locust forces its deprecation warnings on as it loads, and nobody who runs Sparring can act on them.
with warnings.catch_warnings(record=True) as _raised:
    import locust
    import locust.runners

for _warning in _raised:
    if not issubclass(_warning.category, DeprecationWarning):
        warnings.showwarning(_warning.message, _warning.category, _warning.filename, _warning.lineno)

# Locust times its heartbeats and orders its spawn messages by the wall clock, whose steps stop workers.
_WALL_AHEAD_S = time.time() - time.monotonic()
vars(locust.runners)["time"] = SimpleNamespace(time=lambda: time.monotonic() + _WALL_AHEAD_S)
# In seconds. A worker that a plug-in holds needs the time to stop it and say so, before it counts as lost.
locust.runners.HEARTBEAT_LIVENESS = max(locust.runners.HEARTBEAT_LIVENESS, 7)
