"""Reaching a metrics endpoint: credentials, TLS, redirects and pages that are cut short."""

import socketserver
import ssl
import threading
from base64 import b64encode
from contextlib import suppress
from http.client import parse_headers

import pytest
import trustme

from robots.files import InputError
from robots.scenario import load_scenario
from robots.system import secrets
from robots.target.server import Server
from tests.behaviour.rig import write_scenario

PAGE = b"process_open_fds 42\n"
OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n14\r\n" + PAGE + b"\r\n"
OPENMETRICS = OK + b"Content-Type: application/openmetrics-text; version=1.0.0\r\n\r\n" + PAGE


@pytest.fixture
def serve():
    """A server that gives these answers in turn. Returns its host and port, and the headers that it heard."""
    servers = []

    def serve(*answers, context=None):
        heard, answers = [], list(answers)

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                with suppress(ssl.SSLError):
                    link = context.wrap_socket(self.request, server_side=True) if context else self.request
                    with link, link.makefile("rb") as reader:
                        reader.readline()
                        heard.append(parse_headers(reader))
                        link.sendall(answers.pop(0))

        servers.append(server := socketserver.TCPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        return f"127.0.0.1:{server.server_address[1]}", heard

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def read(tmp_path, monkeypatch):
    """The descriptors that a scenario with these `metrics` reads, and the problem."""
    monkeypatch.setenv("METRICS_WORD", "p@ss/w%41rd#")

    def read(**metrics):
        path = write_scenario(tmp_path, 1, "- {id: 1, op: next}", target={"metrics": metrics})
        reading, problem = Server(load_scenario(path), tmp_path).read(())
        return reading.descriptors, problem

    return read


@pytest.mark.parametrize(
    ("answer", "is_whole"),
    [
        (OK + b"Content-Length: 20\r\n\r\n" + PAGE, True),
        (OK + b"Content-Length: 40\r\n\r\n" + PAGE, False),
        (CHUNKED + b"0\r\n\r\n", True),
        (CHUNKED, False),
        (CHUNKED + b"14\r\nprocess_threads 1\n", False),
        (OK + b"\r\n" + PAGE, True),
        (OK + b"\r\n" + PAGE[:-2], False),
        (OK + b"Content-Length: 18\r\n\r\n" + PAGE[:-2], False),
        (OPENMETRICS + b'process_cpu_seconds_total 3 # {trace_id="a"} 1 1767225600.5\n# EOF\n', True),
        (OPENMETRICS + b"process_threads 3 1767225600.5\n# EOF", True),
        (OPENMETRICS, False),
    ],
    ids=range(11),
)
def test_only_a_whole_page_is_a_sample(serve, read, answer, is_whole):
    descriptors, problem = read(url=f"http://{serve(answer)[0]}/metrics")
    assert (
        (descriptors, problem) == (42, None) if is_whole else descriptors is None and "cut short" in problem
    )


def test_a_login_page_in_place_of_the_metrics_is_pointed_out(serve, read):
    page = OK + b"Content-Type: text/html\r\n\r\n"
    place, _ = serve(page + b"<html>Log in</html>\n", page + PAGE)
    assert "it is a web page" in read(url=f"http://{place}/")[1]
    assert read(url=f"http://{place}/") == (42, None)


def basic(text):
    return "Basic " + b64encode(text.encode()).decode()


@pytest.mark.parametrize(
    ("in_url", "keys", "header", "value"),
    [
        ("ann:${env.METRICS_WORD}@", {}, "Authorization", basic("ann:p@ss/w%41rd#")),
        ("ann:w%24port%40rd@", {}, "Authorization", basic("ann:w$port@rd")),
        (
            "",
            {"username": "ann", "password": "$env.METRICS_WORD"},
            "Authorization",
            basic("ann:p@ss/w%41rd#"),
        ),
        ("", {"token": "written-token"}, "Authorization", "Bearer written-token"),
        ("", {"headers": {"X-Api-Key": "written-key"}}, "X-Api-Key", "written-key"),
    ],
)
def test_credentials_reach_only_the_endpoint_and_no_message(serve, read, in_url, keys, header, value):
    other, overheard = serve(b"HTTP/1.1 401 No\r\n\r\n")
    moves = (
        b"HTTP/1.1 307 Moved\r\nLocation: %s\r\n\r\n" % to.encode() for to in ("/m/", f"http://{other}/")
    )
    place, heard = serve(*moves)
    _, problem = read(url=f"http://{in_url}{place}/m", **keys)
    assert [headers[header] for headers in heard + overheard] == [value, value, None]
    assert problem.startswith(f"http://{place}/m could not be read: HTTP 401. Check `username`")
    assert secrets.redact(value).endswith("***")


def test_a_private_authority_and_a_client_certificate(serve, read, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("metrics.test").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("robot").private_key_and_cert_chain_pem.write_to_path(tmp_path / "own.pem")
    place, _ = serve(*[OK + b"\r\n" + PAGE] * 2, context=context)
    url = f"https://{place}/"
    assert "under `metrics.tls`" in read(url=url, tls={"ca": "ca.pem", "cert": "own.pem"})[1]
    assert "not trusted" in read(url=url, tls={"server_name": "metrics.test", "cert": "own.pem"})[1]
    assert read(url=url, tls={"ca": "ca.pem", "cert": "own.pem", "server_name": "metrics.test"}) == (42, None)
    assert read(url=url, tls={"verify": False, "cert": "own.pem"}) == (42, None)


@pytest.mark.parametrize(
    ("metrics", "words"),
    [
        ({"url": "http://ann:hush@127.0.0.1:1/", "token": "hush"}, "each give credentials"),
        ({"url": "http://ann:hush/hush@127.0.0.1:1/"}, 'Use "username" and "password"'),
        ({"password": "hush"}, '"password" needs "username"'),
        ({"token": "hush\n"}, "one line"),
        ({"token": "$env.NO_SUCH_VARIABLE"}, "NO_SUCH_VARIABLE is not set"),
        ({"headers": {"Key: hush": "1"}}, "one word"),
        ({"url": "http://127.0.0.1:1/", "tls": {"verify": False}}, "begins with https://"),
        ({"tls": {"ca": "gone.pem"}}, 'there is no file "gone.pem"'),
        ({"tls": {"ca": "rows.yaml"}}, "must be PEM files"),
    ],
)
def test_a_mistake_is_found_at_load_and_shows_no_secret(read, metrics, words):
    with pytest.raises(InputError, match=rf"scenario.yaml:\d+.*{words}") as raised:
        read(**{"url": "https://127.0.0.1:1/", **metrics})
    assert "hush" not in str(raised.value)
