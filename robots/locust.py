"""Robots in a locustfile: `from robots.locust import RobotUser`.

Importing this adds --scenario, --seed, --set, --out, --prometheus-port and --prometheus-host to the `locust`
command, and gives each of its tests a run folder, a verdict and Sparring's exit code.
"""

from robots.locust_adapter.command import install  # isort: skip (Locust must patch the process first.)

from robots.locust_adapter.user import RobotUser
from robots.runs.hosted import HostedRuns, hosted_worker

__all__ = ["RobotUser"]

install(HostedRuns, hosted_worker)
