"""Calibrates a ladder's levels on a game, and audits a live ladder. See docs/guides/tuning.md.

Names load on first use, so that a worker that only plays battles does not import NumPy and SciPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from robots.tuning.calibrate.calibration import tune
    from robots.tuning.calibrate.games import GameFailure
    from robots.tuning.calibrate.tuned import Tuned
    from robots.tuning.plan import Plan

__all__ = ["GameFailure", "Plan", "Tuned", "tune"]

_HOMES = {
    "GameFailure": "calibrate.games",
    "Plan": "plan",
    "Tuned": "calibrate.tuned",
    "tune": "calibrate.calibration",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
