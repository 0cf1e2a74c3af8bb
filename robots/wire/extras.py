"""The schemes that need a library of their own. The scheme, its module and its extra have one name."""

import subprocess
import sys
from functools import cache
from importlib.util import find_spec

EXTRA_SCHEMES = ("kcp", "enet")


def why_not_installed(scheme: str) -> str | None:
    if scheme in EXTRA_SCHEMES and (find_spec(scheme) is None or not _can_import(scheme)):
        return f'{scheme}:// needs an extra: pip install "sparring[{scheme}]".'
    return None


@cache
def _can_import(module: str) -> bool:
    """Tried in another process, since `kcp` must not be imported before Locust."""
    command = [sys.executable, "-P", "-c", f"import {module}"]
    return module in sys.modules or subprocess.run(command, capture_output=True, check=False).returncode == 0
