from tests.runs.conftest import game, out, start

__all__ = ["game", "out", "start"]
