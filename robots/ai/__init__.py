"""Behaviour trees and action-condition-trigger rules for any game. See docs/guides/ai.md."""

from robots.ai.agent import Agent, Rulebook
from robots.ai.context import FAILURE, RUNNING, SUCCESS, Status
from robots.ai.leaves import Leaves
from robots.ai.loading import build_rules, build_tree, build_trees, load_rules, load_trees
from robots.ai.nodes import LeafUse
from robots.ai.tree import Mind, Trace, Tree

__all__ = [
    "FAILURE",
    "RUNNING",
    "SUCCESS",
    "Agent",
    "LeafUse",
    "Leaves",
    "Mind",
    "Rulebook",
    "Status",
    "Trace",
    "Tree",
    "build_rules",
    "build_tree",
    "build_trees",
    "load_rules",
    "load_trees",
]
