"""Robots in a locustfile: `from robots.locust import RobotUser`.

Importing this adds --scenario, --seed, --set and --out to the `locust` command, and gives each of its
tests a run folder, a verdict and Sparring's exit code.
"""

from robots.locust_adapter.command import install  # isort: skip (Locust must patch the process first.)

from robots.cluster.worker import Worker
from robots.locust_adapter.user import RobotUser
from robots.runs.hosted import HostedRuns

__all__ = ["RobotUser"]

install(HostedRuns, Worker)
