"""How much load a scenario asks for, and how its server is started and watched."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from robots.files import Duration, Spec, quote
from robots.files.specs import Period, Shorthand
from robots.scenario.arrivals_spec import MAX_USERS, ArrivalsSpec, TimedStage
from robots.wire import TlsSpec

URL_CREDENTIALS = re.compile(r"(?P<scheme>https?://)(?P<name>[^:/?#]*)(?::(?P<password>[^/?#]*))?@")
# What is left of credentials that hold a `/`, `?` or `#`: a port that is no number.
_BAD_PORT = re.compile(r"https?://[^:/?#\[]*:(?!\d*(?:[/?#]|$)|\$).*@")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def _percentage(value: Any) -> Any:
    if isinstance(value, str) and value.strip().endswith("%"):
        try:
            return float(value.strip().removesuffix("%")) / 100
        except ValueError:
            raise ValueError(f"{quote(value)} is not a share. Write it like 50% or 0.5.") from None
    return value


_Share = Annotated[float, BeforeValidator(_percentage), Field(gt=0, le=1)]
_Users = Annotated[int, Field(ge=1, le=MAX_USERS)]
# YAML reads `--port, 7000` as a number, but a program's arguments are text.
_Word = Annotated[str, Field(coerce_numbers_to_str=True)]


class Stage(TimedStage):
    """Move evenly to `users` over `ramp`, then stay there for `hold`. With no ramp it is a spike."""

    users: Annotated[int, Field(ge=0, le=MAX_USERS)]


class Storm(Spec):
    """Cut a share of the connections at once, and time how long the robots take to get back in."""

    at: Period
    """The time from the start of the run."""
    share: _Share = 1.0
    """The share of connected robots to cut, such as 50%."""
    recover_within: Period | None = None
    """The run fails if the last robot takes longer than this to log in again."""


class CapacitySpec(Spec):
    """The search made by `sparring capacity`, which starts from `load.users`."""

    max_users: _Users = 100_000
    """The search goes no higher."""
    ramp: Duration = 3.0
    """The time in which each step brings its robots in."""
    hold: Period = 12.0
    """How long each step plays at its full number."""
    precision: _Share = 0.1
    """The search ends when the most that passed is within this share of the fewest that did not."""


class LoadSpec(Spec):
    """The scenario's `load` key."""

    users: _Users = 10
    """How many robots play."""
    spawn_rate: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """Robots started each second. By default all start within 5 s, or a fifth of a shorter run."""
    duration: Period | None = None
    """The whole run, ramp included. By default 60 s, or until every robot has done its rounds."""
    stages: tuple[Stage, ...] = ()
    """Load that changes over time, in place of users, spawn_rate and duration."""
    arrivals: Annotated[ArrivalsSpec, Shorthand((str, int, float), lambda rate: {"rate": rate})] | None = None
    """New players at a rate, in place of users, spawn_rate and stages."""
    warmup: Duration = 0.0
    """The first part of the run, which is charted but left out of thresholds."""
    abort_after: Period | None = None
    """End the run early once a threshold has been missed for this long."""
    storms: tuple[Storm, ...] = ()
    """Scheduled reconnect storms."""
    grace: Duration = 2.0
    """How long log-outs get at the end. A request in flight gets its timeout, up to 30 s or the grace."""
    give_up_after: Period = 10.0
    """The run ends early when nobody is online and robots are turned away for this long."""
    restarts: Annotated[int, Field(ge=0)] = 0
    """How often the server may restart on purpose. The time that players lose is still judged."""
    capacity: CapacitySpec = CapacitySpec()

    @property
    def length_s(self) -> float | None:
        stages = self.arrivals.stages if self.arrivals else self.stages
        return sum(stage.ramp + stage.hold for stage in stages) or self.duration

    @model_validator(mode="before")
    @classmethod
    def _arrivals_keys_in_place(cls, value: Any) -> Any:
        keys = value if isinstance(value, dict) else {}
        if misplaced := sorted(keys.keys() & {"rate", "max_users"}):
            raise ValueError(
                f'"{misplaced[0]}" goes under "arrivals", as in arrivals: {{rate: 20/s, max_users: 500}}'
            )
        stages = keys["stages"] if isinstance(keys.get("stages"), list) else ()
        if any(isinstance(stage, dict) and "rate" in stage for stage in stages):
            raise ValueError('stages with a "rate" go under "arrivals"')
        return value

    @model_validator(mode="after")
    def _stages_stand_alone(self) -> Self:
        clashing = sorted(self.model_fields_set & {"users", "spawn_rate", "duration"})
        if self.stages and clashing:
            raise ValueError(f"stages set the users and the time; remove {' and '.join(clashing)}")
        if self.stages and not any(stage.users for stage in self.stages):
            raise ValueError("no stage has any users")
        return self

    @model_validator(mode="after")
    def _arrivals_stand_alone(self) -> Self:
        if self.arrivals is None:
            return self
        if clashing := sorted(self.model_fields_set & {"users", "spawn_rate", "stages"}):
            raise ValueError(f"arrivals decide how many play; remove {' and '.join(clashing)}")
        if self.arrivals.stages and self.duration:
            raise ValueError("the stages of arrivals set the time; remove duration")
        return self


class LaunchSpec(Spec):
    """The scenario's `target.launch` key: a command as a list, or a mapping that holds one."""

    command: Annotated[tuple[_Word, ...], Field(min_length=1)]
    """The program and its arguments, run in the scenario's folder with no shell."""
    env: dict[str, _Word] = Field(default_factory=dict)
    """Added to the environment."""
    ready_log: _Word | None = None
    """Text that the server prints once it is ready. Without it, the port of `url` must open."""
    ready_timeout: Period = 30.0
    """How long the server may take to become ready."""
    stop_timeout: Duration = 10.0
    """How long it may take to stop before it is killed."""

    @model_validator(mode="before")
    @classmethod
    def _not_a_shell_line(cls, value: Any) -> Any:
        if isinstance(value, str):
            raise ValueError("write the command as a list, such as [$python, server.py, --port, $port]")
        return value


class MetricsSpec(Spec):
    """The scenario's `target.metrics` key: a Prometheus endpoint, and the series to read from it."""

    url: Annotated[str, Field(pattern=r"^https?://")]
    username: _Word | None = None
    """For basic authentication. The URL may hold both instead, as in https://NAME:PASSWORD@host/metrics."""
    password: _Word | None = None
    """Its password."""
    token: _Word | None = None
    """A bearer token."""
    headers: dict[str, _Word] = Field(default_factory=dict)
    """More HTTP headers, such as an API key."""
    tls: TlsSpec = TlsSpec()
    """Certificates for an https:// endpoint. The target's own do not apply."""
    gauges: tuple[str, ...] = ()
    """Series that should not keep growing. Each is summed over its labels."""
    sessions: str | None = None
    """The gauge that counts sessions. After a soak it must fall back to where it began."""
    sessions_wait: Duration = 20.0
    """How long a soak waits for the server's sessions to go after everyone has logged out."""

    @model_validator(mode="after")
    def _can_be_sent(self) -> Self:
        """No message repeats a value, since any may be a secret."""
        ways = {
            "the URL": URL_CREDENTIALS.match(self.url),
            '"username"': self.username is not None,
            '"token"': self.token is not None,
            '"headers"': "authorization" in map(str.lower, self.headers),
        }
        if len(given := [way for way, is_given in ways.items() if is_given]) > 1:
            raise ValueError(f"{' and '.join(given)} each give credentials; keep one")
        if not ways["the URL"] and _BAD_PORT.match(self.url):
            raise ValueError('a password in the URL cannot hold / ? or #. Use "username" and "password"')
        if self.password is not None and self.username is None:
            raise ValueError('"password" needs "username"')
        if self.token == "":
            raise ValueError('"token" is empty')
        for name, value in {**self.headers, "token": self.token or ""}.items():
            if not _HEADER_NAME.fullmatch(name):
                raise ValueError('the name of a header is one word, as in {X-Api-Key: "${env.KEY}"}')
            if not (value.isascii() and value.isprintable()):
                raise ValueError(f"{quote(name)} must be one line of ASCII text, with no line end")
        if self.tls.model_fields_set and not self.url.startswith("https"):
            raise ValueError('"tls" needs a URL that begins with https://')
        if self.tls.key and not self.tls.cert:
            raise ValueError('under "tls", a "key" needs its "cert"')
        return self
