import os
import stat
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from robots.system.cluster_token import TokenError, find_token
from tests.cluster.support import home

__all__ = ["home"]

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")


@pytest.mark.parametrize("written", ["abc", "abc\n", "abc\r\n", " abc "])
def test_the_variable_is_the_token_anywhere(monkeypatch, home, written):
    monkeypatch.setenv("SPARRING_TOKEN", written)
    assert find_token("10.0.0.1") == find_token("127.0.0.1") == "abc"
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("written", [None, "", " \n"])
@pytest.mark.parametrize(
    "host", ["*", "", "0.0.0.0", "::", "[::]", "10.0.0.1", "eth0", "127.0.0.1.example", "localhost.example"]
)
def test_beyond_loopback_the_variable_is_needed(monkeypatch, written, host):
    find_token("127.0.0.1")
    if written is not None:
        monkeypatch.setenv("SPARRING_TOKEN", written)
    with pytest.raises(TokenError, match=r"Set SPARRING_TOKEN .* python -c"):
        find_token(host, fallback="no")


def test_a_user_has_one_token_for_all_of_loopback_and_another_user_has_another(home):
    (token,) = {find_token(host) for host in ("127.0.0.1", "127.0.0.2", "localhost", "::1", "[::1]")}
    assert len(bytes.fromhex(token)) == 32
    (home / ".sparring/token").unlink()
    assert find_token("127.0.0.1") != token


def test_processes_that_start_together_agree(home):
    together = threading.Barrier(8)

    def find(_):
        together.wait()
        return find_token("127.0.0.1")

    with ThreadPoolExecutor(8) as pool:
        for _ in range(20):
            assert len(set(pool.map(find, range(8)))) == 1
            (only,) = (home / ".sparring").iterdir()
            only.unlink()


@posix_only
def test_the_file_is_private_whatever_the_umask(home):
    before = os.umask(0)
    try:
        find_token("127.0.0.1")
    finally:
        os.umask(before)
    assert [stat.S_IMODE(path.stat().st_mode) for path in sorted(home.rglob("*"))] == [0o700, 0o600]


@posix_only
@pytest.mark.parametrize(("path", "mode"), [("token", 0o640), ("token", 0o602), ("", 0o770), ("", 0o1777)])
def test_a_file_that_others_can_read_or_replace_is_not_used(home, path, mode):
    find_token("127.0.0.1")
    (home / ".sparring" / path).chmod(mode)
    with pytest.raises(TokenError, match=r"other users have access.*SPARRING_TOKEN"):
        find_token("127.0.0.1")
    assert find_token("127.0.0.1", fallback="ours") == "ours"


@posix_only
def test_another_users_file_is_not_used(monkeypatch):
    find_token("127.0.0.1")
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(TokenError, match="other users have access"):
        find_token("127.0.0.1")


def test_an_empty_file_is_no_token(home, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    find_token("127.0.0.1")
    (home / ".sparring/token").write_text("\n")
    with pytest.raises(TokenError, match="is empty"):
        find_token("127.0.0.1")
