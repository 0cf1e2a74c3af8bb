"""The turn-based battle, in which a gauge decides who acts next."""

from server_stub.atb.battle import start_battle
from server_stub.atb.content import default_content, load_content
from server_stub.atb.setup import check_setup

__all__ = ["check_setup", "default_content", "load_content", "start_battle"]
