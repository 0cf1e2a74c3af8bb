"""The cookie jar against the rules of RFC 6265."""

import pytest

from robots.client.cookies import MAX_COOKIES, CookieJar

# 2026-01-01 00:00:00 UTC.
NOW = 1_767_225_600


def jar_of(url, *lines):
    jar = CookieJar()
    jar.store(url, {}, lines, NOW)
    return jar


def sent(jar, url, later_s=0, **headers):
    return jar.add_to(url, headers, NOW + later_s).get("Cookie")


@pytest.mark.parametrize(
    ("set_by", "attributes", "goes_to", "stays_from"),
    [
        ("http://game.test:80/", "", "ws://GAME.test:7000", "ws://gate.game.test"),
        ("http://a.game.test/", "Domain=.Game.test", "ws://b.c.game.test", "ws://mygame.test"),
        ("http://game.test/", "domain=game.test", "ws://game.test", "ws://game.test.other"),
        ("http://localhost/", "Domain=localhost", "ws://localhost", "ws://127.0.0.1"),
        ("http://game/", "", "ws://game", "ws://game.local"),
        ("http://10.0.0.1/", "Domain=10.0.0.1", "ws://10.0.0.1", "ws://110.0.0.1"),
        ("http://[::1]:80/", "", "ws://[::1]:81", "ws://[::2]"),
        ("http://xn--bcher-kva.test/", "", "ws://bücher.test", "ws://bucher.test"),
        ("http://game.test/", "Path=/play", "ws://game.test/play/1?a=b", "ws://game.test/player"),
        ("http://game.test/", "Path=/play/", "ws://game.test/play/", "ws://game.test/play"),
        ("http://game.test/api/login", "", "ws://game.test/api", "ws://game.test/"),
        ("http://game.test/api/login", "Path=odd", "ws://game.test/api/ws", "ws://game.test/odd"),
        ("https://game.test/", "Secure", "wss://game.test", "ws://game.test"),
        ("http://localhost/", "SECURE", "ws://localhost", "wss://game.test"),
    ],
)
def test_a_cookie_goes_only_where_it_belongs(set_by, attributes, goes_to, stays_from):
    jar = jar_of(set_by, f'id="a=b c"; {attributes}')
    assert (sent(jar, goes_to), sent(jar, stays_from)) == ('id="a=b c"', None)


@pytest.mark.parametrize(
    ("set_by", "line", "url"),
    [
        ("http://game.test", "a=1; Domain=other.test", "ws://other.test"),
        ("http://game.test", "a=1; Domain=test", "ws://game.test"),
        ("http://10.0.0.1", "a=1; Domain=0.0.1", "ws://10.0.0.1"),
        ("http://game.test", "a=1; Secure", "wss://game.test"),
        ("http://game.test", "a=1\r\n X-Other: 2", "ws://game.test"),
        ("http://game.test", "a=" + "x" * 4096, "ws://game.test"),
    ],
    ids=range(6),
)
def test_a_cookie_that_a_browser_refuses_is_not_stored(set_by, line, url):
    assert sent(jar_of(set_by, line), url) is None


@pytest.mark.parametrize(
    "attributes",
    [
        "Max-Age=60",
        "Expires=Thu, 01 Jan 2026 00:01:00 GMT",
        "expires=Thu, 01-Jan-26 00:01:00 GMT; Max-Age=soon",
        "Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
    ],
)
def test_a_cookie_expires(attributes):
    jar = jar_of("http://game.test", f"a=1; {attributes}", "b=2; Expires=never")
    assert [sent(jar, "ws://game.test", later_s) for later_s in (59, 60)] == ["a=1; b=2", "b=2"]


def test_only_its_own_host_replaces_or_deletes_a_cookie():
    jar = jar_of("http://game.test", "a=1; Domain=game.test", "b=1", "c=1", "d=1; Path=/play")
    jar.store("http://other.test", {}, ["a=; Domain=game.test; Max-Age=0"], NOW)
    jar.store("http://game.test", {}, ["b=2", "c=; Max-Age=0"], NOW)
    assert sent(jar, "ws://game.test/play") == "d=1; a=1; b=2"


def test_a_declared_host_names_the_site():
    jar = CookieJar()
    jar.store("http://10.0.0.1", {"host": "login.game.test:80"}, ["a=1; Domain=game.test"], NOW)
    assert (sent(jar, "ws://10.0.0.2", Host="gate.game.test"), sent(jar, "ws://10.0.0.1")) == ("a=1", None)


def test_a_server_that_sets_ever_new_cookies_fills_no_memory():
    jar = jar_of("http://game.test", *(f"c{n}=1" for n in range(MAX_COOKIES + 20)))
    assert sent(jar, "ws://game.test") == "; ".join(f"c{n}=1" for n in range(20, MAX_COOKIES + 20))
