"""Imports Locust, which patches the process for gevent, and must do so before anything imports `ssl`."""

import warnings

__all__ = ["locust"]

# Locust forces its deprecation warnings on as it loads, and nobody who runs Sparring can act on them.
with warnings.catch_warnings(record=True) as _raised:
    import locust

for _warning in _raised:
    if not issubclass(_warning.category, DeprecationWarning):
        warnings.showwarning(_warning.message, _warning.category, _warning.filename, _warning.lineno)
