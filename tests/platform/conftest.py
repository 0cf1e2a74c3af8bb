"""What differs between systems and event loops. `make test-libuv` and `make test-wine` run these too."""

from tests.runs.conftest import game, out, start

__all__ = ["game", "out", "start"]
