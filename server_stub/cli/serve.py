"""`sparring-server serve`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from robots.files import InputError, Location
from robots.files.durations import flag_duration

# A lane tick is then a fifth of a millisecond, which no loop keeps up with anyway.
MAX_TIME_SCALE = 500
MAX_WORKERS = 64


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 7000,
    host: Annotated[
        str, typer.Option(help="The address to listen on. There are no passwords.")
    ] = "127.0.0.1",
    data: Annotated[
        Path | None, typer.Option(help="The database's folder. Without it, all is forgotten at exit.")
    ] = None,
    gm: Annotated[bool, typer.Option("--gm", help="Let any player use GM commands.")] = False,
    seed: Annotated[int | None, typer.Option(help="Seeds battles and faults. Random by default.")] = None,
    workers: Annotated[
        int,
        typer.Option(min=0, max=MAX_WORKERS, help="Battle worker processes. With 0, battles run in-process."),
    ] = 0,
    time_scale: Annotated[float, typer.Option(help="Battle seconds for each real second.")] = 1.0,
    reconnect_grace: Annotated[
        str, typer.Option(help="How long a battle waits for a dropped player.")
    ] = "15s",
    idle_timeout: Annotated[
        str, typer.Option(help="Drop a connection silent this long; 0 never does.")
    ] = "5m",
    match_wait: Annotated[str, typer.Option(help="How long a player queues before getting a bot.")] = "5s",
    bot_multiplier: Annotated[float, typer.Option(help="Scales the attributes of that bot.")] = 1.0,
    replays: Annotated[
        str | None, typer.Option(metavar="URL", help="Keep replays in MongoDB instead of SQLite.")
    ] = None,
    replay_ttl: Annotated[str, typer.Option(help="How long a replay is kept.")] = "24h",
    levels: Annotated[Path | None, typer.Option(help="A ladder table made by `sparring tune`.")] = None,
    fault: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[=RATE]", envvar="SPARRING_FAULTS", help="Misbehave on purpose. Repeatable."
        ),
    ] = None,
) -> None:
    """Run the game server: TCP, WebSocket and GET /metrics on one port, and KCP with the `kcp` extra."""
    import asyncio

    from robots.system.chance import choose_seed
    from server_stub.net.server import Settings, serve
    from server_stub.service.faults import parse_faults

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    settings = Settings(
        host=host,
        port=port,
        data=data,
        gm=gm,
        seed=choose_seed(seed),
        workers=workers,
        time_scale=_within("--time-scale", time_scale, 0.01, MAX_TIME_SCALE),
        reconnect_grace_s=flag_duration("--reconnect-grace", reconnect_grace),
        idle_timeout_s=flag_duration("--idle-timeout", idle_timeout),
        match_wait_s=flag_duration("--match-wait", match_wait),
        bot_multiplier=_within("--bot-multiplier", bot_multiplier, 0.05, 20),
        replays_url=replays,
        replay_ttl_s=flag_duration("--replay-ttl", replay_ttl),
        levels=levels,
        faults=parse_faults(fault or ()),
    )
    asyncio.run(serve(settings))


def _within(flag: str, value: float, least: float, most: float) -> float:
    # Typer's own range lets NaN through.
    if not least <= value <= most:
        raise InputError.at(Location(flag), f"must be from {least:g} to {most:g}, not {value:g}.")
    return value
