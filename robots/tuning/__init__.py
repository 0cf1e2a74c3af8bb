"""Calibrates a ladder's levels on a game, and audits a live ladder. See docs/guides/tuning.md.

Names load on first use, so that a worker that only plays battles does not import NumPy and SciPy.
"""

from typing import TYPE_CHECKING

from robots.system.exports import lazy_exports

if TYPE_CHECKING:
    from robots.tuning.calibrate.calibration import refit, tune
    from robots.tuning.calibrate.games import GameFailure
    from robots.tuning.calibrate.tuned import Tuned
    from robots.tuning.knobfile import load_knobs
    from robots.tuning.plan import Plan

__all__ = ["GameFailure", "Plan", "Tuned", "load_knobs", "refit", "tune"]

__getattr__ = lazy_exports(
    __name__, __all__, "plan", "calibrate.games", "calibrate.tuned", "calibrate.calibration", "knobfile"
)
