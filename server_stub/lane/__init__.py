"""The real-time card battle: a fixed-tick engine that takes commands and returns pushes.

See docs/game/lane.md.
"""

from server_stub.lane.content import default_content
from server_stub.lane.setup import check_setup, start_battle, weakens_bot

__all__ = ["check_setup", "default_content", "start_battle", "weakens_bot"]
