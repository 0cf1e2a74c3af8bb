"""Behaviour trees, action-condition-trigger rules and navigation meshes for any game.

See docs/guides/ai.md.
"""

from typing import TYPE_CHECKING

from robots.ai.agent import Agent, Rulebook
from robots.ai.context import FAILURE, RUNNING, SUCCESS, Status
from robots.ai.leaves import Leaves
from robots.ai.loading import build_rules, build_tree, build_trees, load_rules, load_trees
from robots.ai.navigation.points import NoRoute
from robots.ai.navigation.route import Route
from robots.ai.nodes import LeafUse
from robots.ai.tree import Mind, Trace, Tree
from robots.system.exports import lazy_exports

if TYPE_CHECKING:
    from robots.ai.navigation.mesh import NavMesh

__all__ = [
    "FAILURE",
    "RUNNING",
    "SUCCESS",
    "Agent",
    "LeafUse",
    "Leaves",
    "Mind",
    "NavMesh",
    "NoRoute",
    "Route",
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

# Imported on first use, since it needs numpy and shapely.
__getattr__ = lazy_exports(__name__, ["NavMesh"], "navigation.mesh")
