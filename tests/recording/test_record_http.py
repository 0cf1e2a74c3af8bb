"""What the proxy changes in HTTP, however the bytes are cut."""

import pytest

from robots.recording.capture.http_rewriting import HttpRewriter
from robots.recording.capture.server import Server

POST = (
    b"POST /a HTTP/1.1\r\nHost: %s\r\nReferer: %s/page\r\nContent-Length: 30\r\n\r\n"
    b"GET / HTTP/1.1\r\nHost: body\r\n\r\n"
)
UPGRADE = b"GET /ws HTTP/1.1\r\nhost: %s\r\nOrigin: %s\r\nUpgrade: websocket\r\n\r\n\x81\x80mask"
ANSWERS = (
    b"HTTP/1.1 100 Continue\r\n\r\n"
    b"HTTP/1.1 302 Found\r\nLocation: %s/next\r\nAccess-Control-Allow-Origin: %s\r\nContent-Length: 0\r\n\r\n"
    b"HTTP/1.1 101 Go\r\nLocation: https://game.example.org/\r\nUpgrade: websocket\r\n\r\n\x81\x00"
)


def in_pieces(direction, data, size):
    return b"".join(direction.rewrite(data[at : at + size]) for at in range(0, len(data), size))


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_each_end_sees_its_own_address_and_bodies_are_untouched(size):
    rewriter = HttpRewriter(Server("wss", "game.example", 443))
    proxy, real = b"http://localhost:5", b"https://game.example"
    sent = in_pieces(rewriter.requests, (POST + UPGRADE) % ((b"localhost:5", proxy) * 2), size)
    assert sent == (POST + UPGRADE) % ((b"game.example", real) * 2)
    assert in_pieces(rewriter.responses, ANSWERS % (real, real), size) == ANSWERS % (proxy, proxy)


@pytest.mark.parametrize("opening", [b"G", b"GET inventory", b"LOGIN ann\n", b"\x00\x05hello"])
def test_a_games_own_protocol_is_never_held(opening):
    rewriter = HttpRewriter(Server("tcp", "game.example", 9000))
    assert (rewriter.requests.rewrite(opening), rewriter.responses.rewrite(b"HT")) == (opening, b"HT")


def test_the_server_is_not_offered_an_encoding_that_cannot_be_read():
    request = b"GET / HTTP/1.0\r\nAccept-Encoding: gzip, br%s\r\n\r\n"
    assert HttpRewriter(Server("http", "a", 80)).requests.rewrite(request % b", zstd") == request % b""
