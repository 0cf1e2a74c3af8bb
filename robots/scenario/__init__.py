"""YAML and tables in; checked, frozen definitions out."""

from robots.scenario.loading import Scenario, load_scenario

__all__ = ["Scenario", "load_scenario"]
