"""Loads the scenario of an earlier run, to play one of its robots again.

A run folder may come from anyone. So nothing that only the folder names may run code, start a program or
choose an address: the user must type those parts of the command.
"""

import re
from collections.abc import Sequence
from typing import Any

from robots.files import Problems, load_yaml
from robots.files.specs import known_keys
from robots.metrics.plan import Invocation
from robots.scenario.finding import find_scenario
from robots.scenario.loading import Scenario, load_scenario
from robots.scenario.spec import ScenarioSpec
from robots.system.secrets import MASK

# These decide how robots play, and name no file, program or address.
_HARMLESS_SECTIONS = ("load", "name", "pushes", "robots", "secrets", "soak", "thresholds")
_HARMLESS_OF_TARGET = ("heartbeat", "reconnect", "timeout")
_REPLACED_BY_HOST = ("gates", "launch", "url")
_TIME = r"\d+(?:\.\d+)?[a-z]*"
# A word, a number, a time or a span of times.
_PLAIN_VALUE = re.compile(rf"\w[\w-]*|{_TIME}(?:\.\.{_TIME})?|")
_STARTER = re.compile(r"starter(?::[\w-]+)?")


class MustBeTyped(Exception):
    """The text says what the user has to put on the command line."""


def load_as_in_run(stored: Invocation, named: str | None, host: str | None, given: Sequence[str]) -> Scenario:
    """Raises MustBeTyped or InputError. `given` settings take the place of the run's of the same key."""
    masked = ["--host"] if MASK in (host or "") else []
    if masked := masked + [f"--set {each.partition('=')[0]}" for each in given if MASK in each]:
        raise MustBeTyped(f"put the real value in place of {MASK} in {', '.join(masked)}.")
    path = find_scenario(stored.scenario if named is None else named)
    if named is None and not path.is_file():
        raise MustBeTyped(f"the run's scenario is not at {stored.scenario}. Name it.")
    is_trusted = named is not None or bool(_STARTER.fullmatch(stored.scenario) and not _is_local(stored))
    written = load_yaml(path, Problems()).data
    written = written if isinstance(written, dict) else {}
    if not is_trusted and written.get("plugins"):
        raise MustBeTyped("the run's scenario has plug-ins, which run only if you name the scenario.")
    kept = _not_given_again(stored.settings, given, host)
    _refuse([each for each in kept if MASK in each], "the run folder masks secrets, so give these again")
    _refuse_steering([each for each in kept if not _is_harmless(each, _steering_text(written, host))])
    scenario = load_scenario(path, host=host, settings=[*kept, *given])
    urls = [url for row in scenario.playbook.rows.values() for url in row.facts.urls]
    if not is_trusted and (urls or len(scenario.playbook.endpoints) > 1):
        raise MustBeTyped("the run's scenario has addresses of its own, which are used only if you name it.")
    _refuse_steering([each for each in kept if _is_read_in(each, " ".join(urls))])
    return scenario


def with_given(stored: Sequence[str], given: Sequence[str]) -> list[str]:
    return [*_not_given_again(stored, given, None), *given]


def _is_local(stored: Invocation) -> bool:
    """A file or folder called `starter` takes the place of ours."""
    return find_scenario(stored.scenario).parent != find_scenario(None).parent


def _steps(setting: str) -> list[str]:
    steps = setting.partition("=")[0].strip().split(".")
    return steps if steps[0] in known_keys(ScenarioSpec) else ["vars", *steps]


def _not_given_again(stored: Sequence[str], given: Sequence[str], host: str | None) -> list[str]:
    replaced = [*map(_steps, given), *(["target", key] for key in _REPLACED_BY_HOST if host)]
    return [each for each in stored if not any(_steps(each)[: len(key)] == key for key in replaced)]


def _steering_text(written: dict[Any, Any], host: str | None) -> str:
    """The parts of the scenario's file in which a var could name a file, a program or an address."""
    parts = {key: value for key, value in written.items() if key not in _HARMLESS_SECTIONS}
    if isinstance(target := parts.get("target"), dict):
        harmless = (*_HARMLESS_OF_TARGET, *(_REPLACED_BY_HOST if host else ()))
        parts["target"] = {key: value for key, value in target.items() if key not in harmless}
    return repr(parts)


def _is_harmless(setting: str, steering_text: str) -> bool:
    (section, *keys), value = _steps(setting), setting.partition("=")[2]
    if section == "vars":
        return bool(keys and _PLAIN_VALUE.fullmatch(value)) and not _is_read_in(setting, steering_text)
    # A `$value` could send any variable of the environment, and YAML can spell `$` with a backslash.
    if "$" in value or "\\" in value:
        return False
    return section in _HARMLESS_SECTIONS or (
        section == "target" and bool(keys) and keys[0] in _HARMLESS_OF_TARGET
    )


def _is_read_in(setting: str, text: str) -> bool:
    section, *keys = _steps(setting)
    return section == "vars" and bool(re.search(rf"vars\.{re.escape(keys[0])}(?![\w-])", text))


def _refuse_steering(settings: list[str]) -> None:
    _refuse(
        settings,
        "these settings of the run could name a file, a program or an address, so give them yourself",
    )


def _refuse(settings: list[str], reason: str) -> None:
    if settings:
        raise MustBeTyped(f"{reason}: {', '.join(each.partition('=')[0] for each in settings)}.")
