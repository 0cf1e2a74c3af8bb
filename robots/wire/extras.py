"""The schemes that need a library of their own. The scheme, its module and its extra have one name."""

from importlib.util import find_spec

EXTRA_SCHEMES = ("kcp", "enet")


def why_not_installed(scheme: str) -> str | None:
    """It imports nothing, since `kcp` must not be imported before Locust."""
    if scheme in EXTRA_SCHEMES and find_spec(scheme) is None:
        return f'{scheme}:// needs an extra: pip install "sparring[{scheme}]".'
    return None
