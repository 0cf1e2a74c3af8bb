"""`sparring record`."""

import shlex
import subprocess
import sys
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from robots.files.problems import InputError, Location
from robots.system.ports import LOOPBACK


def command(
    url: Annotated[
        str,
        typer.Argument(metavar="URL", help="The server: tcp, tls, ws, wss, http, https, udp, kcp or enet."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The capture to write. It must not exist.")],
    port: Annotated[
        int,
        typer.Option(min=0, max=65535, metavar="N", help="Where the client connects. 0 picks a free port."),
    ] = 0,
    ca: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A PEM file of authorities to trust instead of the system's."),
    ] = None,
    server_name: Annotated[
        str | None, typer.Option(metavar="NAME", help="The name to ask for and verify, if not the URL's.")
    ] = None,
    verify: Annotated[bool, typer.Option(help="Check the server's certificate and name.")] = True,
    cert: Annotated[str | None, typer.Option(metavar="FILE", help="A PEM client certificate.")] = None,
    key: Annotated[
        str | None, typer.Option(metavar="FILE", help="Its private key, if in a file of its own.")
    ] = None,
) -> None:
    """Record real clients through a proxy on 127.0.0.1, for `sparring init --from`.

    Point the client at the address that is printed, with TLS off, and play. Ctrl-C ends the recording.
    The capture holds passwords and tokens, so only you can read it.
    """
    from robots.recording.capture.proxy import record
    from robots.recording.capture.server import CLIENT_SCHEMES, parse_server
    from robots.wire.spec import TlsSpec

    server = parse_server(url, Location("URL"))
    tls = TlsSpec(verify=verify, ca=ca, cert=cert, key=key, server_name=server_name)
    if tls != TlsSpec() and not server.is_tls:
        message = f"{server.scheme}:// has no TLS, so the TLS options have no effect. Use tls, wss or https."
        raise InputError.at(Location("URL"), message)
    if key and not cert:
        raise InputError.at(Location("--key"), "give its certificate too, with --cert.")

    def announce(chosen_port: int) -> None:
        address = urlsplit(url)._replace(
            scheme=CLIENT_SCHEMES[server.scheme], netloc=f"{LOOPBACK}:{chosen_port}"
        )
        typer.echo(f"listening on {address.geturl()}")
        typer.echo(f"Connect your client there to play on {server.url}. Press Ctrl-C when you are done.")

    recorder = record(server, tls, port, out, announce)
    if not recorder.connections:
        typer.echo("No client connected, so no capture was kept.")
        return
    typer.echo(f"Wrote {out}: {recorder.totals()}.")
    if not recorder.received_bytes:
        typer.echo("The server sent nothing. Check its URL, and record again.")
        return
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    typer.echo("It holds what the clients sent, passwords too. Keep it out of version control.")
    typer.echo(f"\nNext:\n  {join(['sparring', 'init', 'my-game', '--from', str(out)])}")
