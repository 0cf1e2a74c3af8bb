"""The token by which a master and its workers know each other."""

import os
import secrets
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from robots.system.peers import is_loopback

TOKEN_VARIABLE = "SPARRING_TOKEN"
HOW_TO_SET = (
    f"Set {TOKEN_VARIABLE} to the same secret on the master and on every worker. To make one: "
    'python -c "import secrets; print(secrets.token_hex())"'
)
_FILE = Path(".sparring", "token")
_READS, _POLL_S = 100, 0.02


class TokenError(Exception):
    """There is no token to use. The message says what to do."""


def new_token() -> str:
    return secrets.token_hex()


def find_token(host: str, *, fallback: str | None = None) -> str:
    """The token for a master at `host`: the variable's, or on loopback the one in this user's file.

    `fallback` stands in for a file that cannot be used.
    """
    # A token read from a file or a CI secret often ends in a newline on one side only.
    if token := os.environ.get(TOKEN_VARIABLE, "").strip():
        return token
    if not is_loopback(host):
        raise TokenError(f"{host} is not a loopback address, so a token is needed. {HOW_TO_SET}")
    try:
        return _users_token(Path.home() / _FILE)
    except (OSError, RuntimeError, ValueError) as error:  # RuntimeError: the user has no home.
        if fallback:
            return fallback
        raise TokenError(f"~/{_FILE.as_posix()} cannot hold a token ({error}). {HOW_TO_SET}") from None


def _users_token(file: Path) -> str:
    file.parent.mkdir(mode=0o700, exist_ok=True)
    _check_private(file.parent, file.parent.stat(), forbidden=0o022)
    # Of processes that start together, one makes the file, and the others wait for its single write.
    with suppress(FileExistsError), open(file, "x", opener=partial(os.open, mode=0o600)) as made:
        made.write(new_token())
    for _ in range(_READS):
        with file.open(encoding="ascii") as opened:
            _check_private(file, os.fstat(opened.fileno()), forbidden=0o077)
            if token := opened.read().strip():
                return token
        time.sleep(_POLL_S)
    raise ValueError(f"{file} is empty; delete it")


def _check_private(path: Path, status: os.stat_result, forbidden: int) -> None:
    """Windows has no such bits. There, the user's folder is private, and what is made in it inherits that."""
    if sys.platform != "win32" and (status.st_uid != os.geteuid() or status.st_mode & forbidden):
        raise PermissionError(f"other users have access to {path}; delete it")
