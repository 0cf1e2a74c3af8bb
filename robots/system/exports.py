"""A package's public names, each imported on first use."""

from collections.abc import Callable, Collection
from importlib import import_module
from typing import Any


def lazy_exports(package: str, names: Collection[str], *modules: str) -> Callable[[str], Any]:
    """A `__getattr__` that imports `modules` in order until one has the name. List the lightest first."""

    def find(name: str) -> Any:
        if name in names:
            for module in modules:
                members = vars(import_module(f"{package}.{module}"))
                if name in members:
                    return members[name]
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
