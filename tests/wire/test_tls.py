"""TLS against OpenSSL's own server side, over memory buffers."""

import ssl
from contextlib import suppress

import pytest
import trustme

from robots.wire import Closed, Message, TlsSpec, WireError
from tests.wire.helpers import FIELDS, LENGTH, feed, feed_in_pieces, framed, protocol


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def connect(authority, tmp_path):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("robot").private_key_and_cert_chain_pem.write_to_path(tmp_path / "robot.pem")

    def connect(host="game.test", wants_certificate=False, **tls):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("game.test").configure_cert(context)
        if wants_certificate:
            authority.configure_trust(context)
            context.verify_mode = ssl.CERT_REQUIRED
        declared = protocol({"tls": TlsSpec(**tls), "folder": tmp_path}, header=[LENGTH], fields=FIELDS)
        wire, inbound, outbound = declared.open(f"tls://{host}:1"), ssl.MemoryBIO(), ssl.MemoryBIO()
        server = context.wrap_bio(inbound, outbound, server_side=True)
        while wire.outgoing:
            inbound.write(wire.take_outgoing())
            with suppress(ssl.SSLError):
                server.do_handshake()
            feed(wire, outbound.read())
        return wire, server, inbound, outbound

    return connect


@pytest.mark.parametrize(
    "settings",
    [
        {"ca": "ca.pem"},
        {"verify": False, "host": "other.test"},
        {"ca": "ca.pem", "host": "127.0.0.1", "server_name": "game.test"},
        {"ca": "ca.pem", "cert": "robot.pem", "wants_certificate": True},
    ],
)
def test_messages_cross_in_both_directions(connect, settings):
    wire, server, inbound, outbound = connect(**settings)
    assert wire.ready
    inbound.write(wire.encode("a", None, 1))
    assert server.read() == framed(b'{"op":"a","seq":1}')
    server.write(framed(b'{"op":"big","pad":"' + b"x" * 50_000 + b'"}') + framed(b'{"op":"b"}'))
    assert [m.name for m in feed_in_pieces(wire, outbound.read(), [1, 7, 40_000])] == ["big", "b"]


@pytest.mark.parametrize("settings", [{}, {"ca": "ca.pem", "host": "other.test"}])
def test_certificates_are_verified_by_default(connect, settings):
    with pytest.raises(WireError, match="certificate is not trusted"):
        connect(**settings)


def test_a_server_that_wants_a_client_certificate_is_reported(connect):
    with pytest.raises(WireError, match="CERTIFICATE_REQUIRED"):
        connect(ca="ca.pem", wants_certificate=True)


def test_a_message_before_the_goodbye_is_kept(connect):
    wire, server, _, outbound = connect(ca="ca.pem")
    server.write(framed(b'{"op":"bye"}'))
    with suppress(ssl.SSLWantReadError):
        server.unwrap()
    with pytest.raises(Closed) as caught:
        feed(wire, outbound.read())
    assert caught.value.messages == [Message("bye", {})]


def test_a_server_that_does_not_speak_tls_is_named():
    wire = protocol({"tls": TlsSpec(verify=False)}, header=[LENGTH]).open("tls://game.test:1")
    with pytest.raises(WireError, match=r"TLS failed.*HTTP/1\.1"):
        feed(wire, b"HTTP/1.1 400 Bad Request\r\n\r\n")
