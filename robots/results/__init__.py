"""From measurements to a verdict and its reports. Charts and scipy load only when a run ends."""

from robots.results.coverage import outline_graph
from robots.results.folder import claim_folder, load_run
from robots.results.histogram import Histogram
from robots.results.journal import Journal
from robots.results.outline import Outline, RobotOutline, RowOutline, StateOutline
from robots.results.plan import RunPlan, SoakLimits
from robots.results.recorder import Recorder
from robots.results.run import Result, Run, Stuck
from robots.results.slice import Slice
from robots.results.soak_spec import SoakSpec
from robots.results.terminal import print_summary
from robots.results.thresholds import Threshold, parse_threshold

__all__ = [
    "Histogram",
    "Journal",
    "Outline",
    "Recorder",
    "Result",
    "RobotOutline",
    "RowOutline",
    "Run",
    "RunPlan",
    "Slice",
    "SoakLimits",
    "SoakSpec",
    "StateOutline",
    "Stuck",
    "Threshold",
    "claim_folder",
    "load_run",
    "outline_graph",
    "parse_threshold",
    "print_summary",
]
