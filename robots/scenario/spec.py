"""The keys of a scenario file. Their docstrings become the JSON Schema's descriptions."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from robots.behaviour import END_ID
from robots.behaviour.definitions import DEFAULT_MAX_STEPS
from robots.files import Span, Spec
from robots.files.specs import Period, Shorthand, one_or_many
from robots.files.text import checked_encoding
from robots.scenario.answer_spec import Answer
from robots.scenario.arrivals_spec import MAX_USERS
from robots.scenario.gate_spec import Gates
from robots.scenario.load_spec import LaunchSpec, LoadSpec, MetricsSpec
from robots.scenario.names import Name, Names, RowId
from robots.scenario.realtime_spec import PushSpec, StreamSpec
from robots.scenario.walking_spec import WalkingSpec
from robots.verdict.soak_spec import SoakSpec
from robots.wire import ProtocolSpec, TlsSpec, WebSocketSpec
from robots.wire.enet_spec import EnetSpec
from robots.wire.kcp_spec import KcpSpec
from robots.wire.socketio import SocketIoSpec

FORMAT = 1


def _some_weight(weights: dict[str, float]) -> dict[str, float]:
    if weights and not any(weights.values()):
        raise ValueError("all weights are 0, so nothing can be chosen")
    return weights


# The bound keeps the sum of many weights finite.
Weight = Annotated[float, Field(ge=0, le=1e15, allow_inf_nan=False)]
EncodingName = Annotated[str, AfterValidator(checked_encoding)]


class HeartbeatSpec(Spec):
    send: Name | None = None
    """The message to send on a timer."""
    body: Any = None
    """Its body, which may hold `$values`."""
    every: Period = 10.0
    """The time between two of them."""
    reply: Name | None = None
    """The name of its answer. With it, a heartbeat that gets no answer is a `timeout`."""
    answer: dict[Name, Answer] = Field(default_factory=dict)
    """The server's own heartbeats, each with the message that answers it."""
    silence: Period | None = None
    """The longest time that the server may send nothing."""
    bare: bool = False
    """These messages are bare text, such as `ping`, outside the protocol's format."""

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not self.send and (needless := sorted(self.model_fields_set & {"body", "every", "reply"})):
            raise ValueError(f'"{needless[0]}" needs "send", the message to send')
        if self.bare and self.body is not None:
            raise ValueError('a bare text has no "body"')
        return self


class ReconnectSpec(Spec):
    limit: Annotated[int, Field(ge=0)] | None = None
    """How often one robot may connect again after a fault. No limit by default."""
    backoff: Span = (0.25, 10.0)
    """The first pause, which doubles after each failed try, and the longest."""
    on_timeout: bool | None = None
    """Reconnect after a timeout. By default only where replies match by name."""


def _reconnect_limit(value: int) -> dict[str, int]:
    return {} if value is True else {"limit": int(value)}


class ConnectionSpec(Spec):
    url: str
    """tcp://, tls://, ws://, wss://, udp://, kcp:// or enet://. May hold `$port` and other `$values`."""
    timeout: Period = 5.0
    """The longest wait for a connection, a reply or a push, unless a row sets its own."""
    protocol: ProtocolSpec = ProtocolSpec.model_validate({})
    """How messages become bytes."""
    transport: Name | None = None
    """A `@transport` plug-in: the game's own layer between frames and the datagrams of udp://."""
    kcp: KcpSpec = KcpSpec()
    """The conversation id, windows and timers for kcp://."""
    enet: EnetSpec = EnetSpec()
    """Channels, and how each message is delivered, for enet://."""
    tls: TlsSpec = TlsSpec()
    """Certificates for tls://, wss:// and the `http` op."""
    websocket: WebSocketSpec = WebSocketSpec()
    """Headers, subprotocols and frame type for ws:// and wss://."""
    socketio: Annotated[SocketIoSpec | None, Shorthand((bool,), lambda is_on: {} if is_on else None)] = None
    """`true` for a Socket.IO server, or its namespaces, auth and other settings."""
    locate: RowId | None = None
    """A path or op to run before each connect, such as an HTTP login."""
    handshake: RowId | None = None
    """A path or op to run after each connect, before `login`."""
    heartbeat: HeartbeatSpec | None = None
    """What keeps the connection alive."""
    reconnect: Annotated[ReconnectSpec, Shorthand((int, bool), _reconnect_limit)] = ReconnectSpec()
    """What follows a dropped connection. A number is the limit, and false is 0."""
    server_closes: bool = False
    """It is not an error if the server closes this connection, as a login server may after login."""


class TargetSpec(ConnectionSpec):
    url: str = ""
    """tcp://, tls://, ws://, wss://, udp://, kcp:// or enet://. May hold `$port` and other `$values`."""
    gates: Gates | None = None
    """In place of `url`: several addresses of the server, by name and weight or as a list."""
    source_addresses: Annotated[tuple[str, ...], one_or_many()] = ()
    """The addresses, ranges or CIDR blocks that robots connect from. Each machine uses those that it has."""
    launch: Annotated[LaunchSpec, Shorthand((list,), lambda command: {"command": command})] | None = None
    """The command that starts the server for the run. Left out under --host."""
    metrics: MetricsSpec | None = None
    """A Prometheus endpoint to sample."""


class StateSpec(Spec):
    weight: Weight = 1.0
    """The share of idle robots that pick this state. With 0 it is reached only by name."""
    path: Annotated[tuple[RowId, ...], one_or_many()] = ()
    """The first row of its path, or a list from which one is picked at random."""
    handler: Name | None = None
    """A `@state` function to run instead. By default the one with the state's name."""
    next: Annotated[
        dict[Name, Weight], AfterValidator(_some_weight), Shorthand((str, int), lambda name: {name: 1})
    ] = Field(default_factory=dict)
    """The state that follows, or weights by state. `idle` chooses by weight again."""
    when: Any = None
    """A condition. The state is eligible only while it holds."""
    max_steps: Annotated[int, Field(ge=1)] = DEFAULT_MAX_STEPS
    """The most rows that one run of its path may take."""
    streams: tuple[StreamSpec, ...] = ()
    """Messages to send on a fixed beat while its path runs."""

    @model_validator(mode="after")
    def _runs_one_thing(self) -> Self:
        if self.path and self.handler:
            raise ValueError("give a path or a handler, not both")
        return self


class PartySpec(Spec):
    size: Annotated[int, Field(ge=2, le=MAX_USERS)]
    """Robots in each party."""
    timeout: Period = 30.0
    """How long members wait for each other before they continue without the missing ones."""


class RobotSpec(Spec):
    states: Annotated[
        dict[Name, Annotated[StateSpec, Shorthand((type(None),), lambda _: {})]], Field(min_length=1)
    ]
    """What the robot can do, by name."""
    weight: Weight = 1.0
    """This type's share of all robots."""
    login: RowId | None = None
    """A path or op to run on every connect."""
    logout: RowId | None = None
    """A path or op to run before leaving."""
    interval: Span = (1.0, 1.0)
    """The pause between states; 0 means none."""
    cadence: Period | None = None
    """Start states on a fixed schedule, in place of `interval`. Latency counts from the scheduled time."""
    start: Name | None = None
    """The first state after a fresh login."""
    home: Name | None = None
    """The state to return to, in place of a choice by weight."""
    rounds: Annotated[int, Field(ge=1)] | None = None
    """Log out for good after this many states."""
    session: Span | None = None
    """Log out after this long, and log in afresh."""
    offline: Span = (0.0, 0.0)
    """The time away between two sessions."""
    party: PartySpec | None = None
    """Play in lasting groups that follow their leader's choice of state."""
    streams: tuple[StreamSpec, ...] = ()
    """Messages to send on a fixed beat for the whole session."""

    @model_validator(mode="after")
    def _has_one_pace(self) -> Self:
        if self.cadence is not None and "interval" in self.model_fields_set:
            raise ValueError("give an interval or a cadence, not both")
        return self


class AccountsSpec(Spec):
    file: str | None = None
    """A .csv, .xlsx or .yaml table with an account on each row."""
    encoding: EncodingName | None = None
    """The encoding of a CSV file that is not UTF-8, such as gbk."""
    numbers: Names = ()
    """The file's columns that are whole numbers. Other cells of a sheet are text."""
    pattern: Annotated[dict[str, Any], Shorthand((str,), lambda name: {"name": name})] | None = None
    """Columns made from `${robot.index}`. Text alone is the column `name`."""
    count: Annotated[int, Field(ge=1, le=MAX_USERS)] = MAX_USERS
    """How many accounts the pattern stands for. By default as many as needed."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.file is None) == (self.pattern is None):
            raise ValueError('give either "file" or "pattern"')
        if self.file and "count" in self.model_fields_set:
            raise ValueError('"count" goes with "pattern"')
        if self.pattern and self.encoding:
            raise ValueError('"encoding" goes with "file"')
        if self.pattern and self.numbers:
            raise ValueError('"numbers" goes with "file"')
        return self


class ScenarioSpec(Spec):
    """A Sparring scenario."""

    format: Literal[1] = 1
    """The version of this file's format."""
    name: Name | None = None
    """The name in reports and run folders. By default the file's, or for scenario.yaml its folder's."""
    vars: dict[str, Any] = Field(default_factory=dict)
    """Values for `$vars.NAME`, which --set NAME=VALUE changes."""
    target: TargetSpec
    """The server and how to talk to it."""
    connections: dict[Name, ConnectionSpec] = Field(default_factory=dict)
    """More connections, by name. Their timeout and wire settings default to the target's."""
    plugins: Names = ()
    """Python files beside the scenario, or names of installed modules."""
    tables: Names = ()
    """Path tables: .yaml, .csv or .xlsx."""
    accounts: Annotated[AccountsSpec, Shorthand((str,), lambda file: {"file": file})] | None = None
    """An account for each robot, as `$account.COLUMN`. Text alone is the file."""
    secrets: Names = ()
    """More names of columns, fields, headers and query keys whose values are masked."""
    encoding: EncodingName | dict[Name, EncodingName] | None = None
    """For CSV files that are not UTF-8: one encoding for all, such as gbk, or a mapping by file."""
    pushes: dict[Name, PushSpec] = Field(default_factory=dict)
    """What robots remember and measure of each push, by its name."""
    walking: WalkingSpec | None = None
    """The ground that robots walk on, where they start and how fast they go."""
    robots: Annotated[dict[Name, RobotSpec], Field(min_length=1)]
    """The robot types, by name."""
    load: LoadSpec = LoadSpec()
    """How many robots, how fast and for how long."""
    thresholds: dict[Name, Annotated[tuple[str, ...], one_or_many()]] = Field(default_factory=dict)
    """What must hold, by "*", each, a request, or timer:, counter:, rate:, push: or traffic:NAME."""
    soak: SoakSpec = SoakSpec()
    """The limits of `sparring soak`."""


class RowSpec(Spec):
    """A row of a path table."""

    id: RowId
    """A number or a name, unique across all tables. Not 0."""
    op: Name
    """A built-in op, or one of your own."""
    param: Any = None
    """The op's parameters: a list by position, or a mapping by name."""
    next: Annotated[RowId, Shorthand((type(None),), lambda _: END_ID)] = END_ID
    """The row that follows. 0 or nothing ends the path."""
    on_error: RowId | None = None
    """The row to go to if this one fails. By default the path ends."""
    options: Any = None
    """Reserved, and not read."""
    note: Any = None
    """For people, and not read."""
