"""A human-like player of the lane game. It knows only the pushes it hears, and nothing of the engine."""

from server_stub.bot.brain import RACE_CODES, Brain
from server_stub.bot.playbook import default_playbook, draft_deck

__all__ = ["RACE_CODES", "Brain", "default_playbook", "draft_deck"]
