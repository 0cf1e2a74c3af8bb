"""The `$names` of a launch command and of the URLs that point at what it starts."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from robots.behaviour.values import as_text, dig
from robots.system.ports import free_ports

_BLANK = re.compile(r"\$\$|\$\{\s*([\w.-]+)\s*\}|\$((?:vars|env)(?:\.[\w-]+)+|\w+)")
_PORT_NAME = re.compile(r"(\w+_)?port")


def choose_ports(texts: Iterable[str]) -> dict[str, int]:
    """A free port for `$port` and for each `$NAME_port` in `texts`."""
    used = [found[1] or found[2] or "" for text in texts for found in _BLANK.finditer(text)]
    names = list(dict.fromkeys(filter(_PORT_NAME.fullmatch, used)))
    return dict(zip(names, free_ports(len(names)), strict=True))


def fill_ports(url: str, ports: Mapping[str, int]) -> str:
    """Fill in ports alone. Each robot fills in the rest when it connects."""
    return _BLANK.sub(lambda found: str(ports.get(found[1] or found[2], found[0])), url)


def fill(text: str, values: Mapping[str, Any]) -> str:
    """Fill in `values` and `$env.X`. Any other name is left for the program, which may be a shell."""
    known = {**values, "env": os.environ}

    def replace(found: re.Match[str]) -> str:
        if found[0] == "$$":
            return "$"
        value = dig(known, (found[1] or found[2]).split("."), default=found[0])
        return "" if value is None else as_text(value)

    return _BLANK.sub(replace, text)
