"""What a robot does: its state machine, its paths and their ops. Sockets and clocks come from a Host."""

from robots.behaviour.compile.rows import bind_condition, bind_row
from robots.behaviour.flow import END_ID, row_id
from robots.behaviour.plugins import Plugins
from robots.behaviour.values import RESERVED_ROOTS, references

__all__ = ["END_ID", "RESERVED_ROOTS", "Plugins", "bind_condition", "bind_row", "references", "row_id"]
