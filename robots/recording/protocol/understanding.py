"""Choose the game's server in recorded traffic, find its protocol, and give its connections as messages."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from robots.files import InputError, Location
from robots.recording.dialogue import Dialogue, Understood
from robots.recording.protocol.engineio import join_sessions
from robots.recording.protocol.finding import find_protocol
from robots.recording.protocol.named_scenario import NamedScenario, load_named_scenario
from robots.recording.protocol.reading import Reader
from robots.recording.protocol.refusals import NO_REFUSAL
from robots.recording.protocol.samples import MOST_CONVERSATIONS, spread, take_sample
from robots.recording.protocol.scenario_reading import reader_for, uses_kcp
from robots.recording.protocol.servers import Server, address_of, servers_in, without_second_legs
from robots.recording.protocol.socketio_finding import Sessions, sent_events
from robots.recording.protocol.websocket_settings import frame_settings, opening_settings
from robots.recording.protocol.wording import NAME_A_SCENARIO, CannotTell, LeftOut, Notes, counted, refusal
from robots.recording.traffic import Conversation, Traffic
from robots.scenario.spec import TargetSpec

# A capture of a whole machine may have hundreds.
_MOST_SERVERS_TRIED = 4
_MOST_SERVERS_JOINED = 64
_MOST_SERVERS_LISTED = 5


@dataclass
class _Game:
    servers: list[Server]
    settings: dict[str, Any]
    notes: Notes
    # None for Socket.IO.
    reader: Reader | None = None
    is_kcp: bool = False


def understand(traffic: Traffic, server: str | None = None, scenario: Path | None = None) -> Understood:
    """`server` is HOST:PORT, and `scenario` has the protocol. Else they are found. Raises InputError."""
    named = load_named_scenario(scenario) if scenario else None
    conversations, http = join_sessions(traffic)
    servers = servers_in(each for each in conversations if each.chunks.size)
    if not servers:
        raise _nothing_to_read(len(http))
    game = _choose(_asked_for(server, servers) if server else servers, named)
    if not server:
        _join_others(game, servers)
    every = [each for joined in game.servers for each in joined.conversations]
    kept = sorted(without_second_legs(every), key=lambda each: each.opened)
    # Only what this step left out: `traffic.left_out` is the reader's to tell.
    left_out = LeftOut(_others(servers, game, len(every) - len(kept)))
    game.notes.found("url", f"The game's server is taken to be {' and '.join(map(str, game.servers))}.")
    dialogues = _dialogues(game, kept, named, left_out)
    if game.servers[0].carrier in ("ws", "socketio") and not named:
        websocket = game.settings.pop("websocket", {}) | opening_settings(kept, game.notes)
        game.settings |= {"websocket": websocket} if websocket else {}
    if late := sum(not each.has_start for each in kept):
        left_out.sentences.append(f"The recording lacks the start of {counted(late, 'connection')}.")
    return Understood(
        game.settings,
        dialogues,
        http,
        game.notes.evidence,
        game.notes.doubts,
        left_out.sentences,
        named.top_level if named else {},
        named.files if named else {},
        guesses_error=any(each.startswith(NO_REFUSAL) for each in game.notes.doubts),
    )


def _nothing_to_read(requests: int) -> InputError:
    if not requests:
        return refusal("no connection carried any data. Check that the client played while it was recorded.")
    return refusal(
        f"it has {counted(requests, 'HTTP request')} and no TCP, WebSocket or UDP traffic of a game.",
        "Check that the game's own connection was recorded too.",
    )


def _listed(servers: list[Server]) -> str:
    more = len(servers) - _MOST_SERVERS_LISTED
    return ", ".join(map(str, servers[:_MOST_SERVERS_LISTED])) + (f" and {more:,} more" if more > 0 else "")


def _asked_for(address: str, servers: list[Server]) -> list[Server]:
    if chosen := [each for each in servers if each.address == address_of(address)]:
        return chosen
    raise InputError.at(
        Location("--server"), f"nothing was recorded of {address}. There is {_listed(servers)}."
    )


def _choose(servers: list[Server], named: NamedScenario | None) -> _Game:
    """The busiest that can be read."""
    tried = [each for each in servers[:_MOST_SERVERS_TRIED] if not each.is_other_service] or servers[:1]
    faults: list[CannotTell] = []
    for server in tried:
        try:
            game = _read(server, named)
        except CannotTell as fault:
            faults.append(fault)
            continue
        if faults and not named:
            game.notes.doubt(
                f"{tried[0]} is busier than the server that was chosen, but its protocol could not be told. "
                f"If that is the game, give `--server {tried[0].address}`."
            )
        return game
    others = f"For another server, give `--server`: {_listed(servers[1:])}." if servers[1:] else ""
    if named:
        sentences = (f"its protocol does not fit the traffic of {tried[0]}.", *faults[0].args, others)
        raise InputError.at(Location(named.path), " ".join(sentences).strip())
    sentences = (f"the protocol of {tried[0]} cannot be told.", *faults[0].args, NAME_A_SCENARIO, others)
    raise refusal(*filter(None, sentences))


def _read(server: Server, named: NamedScenario | None) -> _Game:
    """Raises CannotTell."""
    game = _Game([server], dict(named.settings) if named else {}, Notes())
    if named and named.target.socketio and server.carrier != "socketio":
        raise CannotTell("The scenario has `socketio`, and the traffic is not Socket.IO.")
    if server.carrier == "socketio":
        if named and not named.target.socketio:
            raise CannotTell("The traffic is Socket.IO, which needs no `--protocol`.")
        return game
    sample = take_sample(server.conversations)
    if named:
        return replace(game, reader=reader_for(named, sample, game.notes), is_kcp=uses_kcp(named, sample))
    game.settings["protocol"], game.reader = find_protocol(sample, game.notes)
    if server.carrier == "ws":
        game.settings["websocket"] = frame_settings(sample, game.reader.protocol, game.notes)
    return game


def _join_others(game: _Game, servers: list[Server]) -> None:
    """The same game at another address has the same protocol, and mostly the same messages."""
    first = game.servers[0]
    others = [each for each in servers if each is not first and each.carrier == first.carrier]
    names = _sent_names(game, first) if others else set()
    for server in others[:_MOST_SERVERS_JOINED]:
        own = _sent_names(game, server)
        if own and len(own & names) * 2 >= min(len(own), len(names)) > 0:
            game.servers.append(server)


def _sent_names(game: _Game, server: Server) -> set[str]:
    """Empty if the game's protocol does not fit."""
    sample = spread(server.conversations, MOST_CONVERSATIONS)
    if game.reader is None:
        return sent_events(sample)
    trial = game.reader.trial(sample)
    return trial.sent_names if trial.fits else set()


def _others(servers: list[Server], game: _Game, doubles: int) -> list[str]:
    sentences = []
    if others := [each for each in servers if each not in game.servers]:
        sentences.append(
            f"Left out the traffic of {_listed(others)}. To use another server, give `--server HOST:PORT`."
        )
    if doubles:
        sentences.append(f"Left out {counted(doubles, 'connection')} recorded twice, as around a proxy.")
    return sentences


def _dialogues(
    game: _Game, conversations: list[Conversation], named: NamedScenario | None, left_out: LeftOut
) -> list[Dialogue]:
    if game.reader is None:
        sessions = Sessions(conversations)
        if not named:
            game.settings |= sessions.find_settings(game.notes)
        target = named.target if named else TargetSpec.model_validate({"url": "", **game.settings})
        assert target.socketio is not None
        return sessions.dialogues(target.socketio, target.protocol, left_out)
    if game.is_kcp:
        conversations = [replace(each, url=f"kcp://{address_of(each.url)}") for each in conversations]
    return [Dialogue(each, partial(game.reader.read, each, left_out)) for each in conversations]
