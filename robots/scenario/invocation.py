"""How a scenario was named and changed on the command line, as a run folder keeps it."""

import os
from contextlib import suppress
from importlib import resources
from pathlib import Path

from robots.files import InputError, Location, parse_yaml
from robots.files.disk import text_digest
from robots.metrics.plan import Invocation
from robots.scenario.finding import DEFAULT_FILE, STARTER_PACKAGE
from robots.scenario.loading import Scenario
from robots.system.secrets import MASK, is_secret_name, learn_from, redact

# Enough to notice a change, and too few to confirm a guess at a password in the file.
_DIGEST_DIGITS = 4


def invocation_of(scenario: Scenario) -> Invocation:
    host = scenario.host and redact(scenario.host)
    return Invocation(
        _as_typed(scenario.path), host, tuple(map(masked_setting, scenario.settings)), digests(scenario)
    )


def digests(scenario: Scenario) -> dict[str, str]:
    trees = [scenario.folder / name for row in scenario.playbook.rows.values() for name in row.facts.files]
    found = {}
    for file in (*scenario.files, *trees):
        with suppress(OSError, ValueError):
            name = Path(os.path.relpath(file, scenario.folder)).as_posix()
            found[name] = text_digest(file)[:_DIGEST_DIGITS]
    return found


def _as_typed(path: Path) -> str:
    if path.parent.resolve() == Path(str(resources.files(STARTER_PACKAGE))).resolve():
        return "starter" if path.name == DEFAULT_FILE else f"starter:{path.stem}"
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def masked_setting(setting: str) -> str:
    key, _, text = setting.partition("=")
    steps = key.strip().split(".")
    # A robot type's `session` is a time, and a state or a message may have any name.
    names = steps[3:] if steps[0] == "robots" else () if steps[0] == "thresholds" else steps
    if any(map(is_secret_name, names)):
        return f"{key}={MASK}"
    with suppress(InputError):
        value = parse_yaml(text, Location("--set"))
        # YAML needs no quotes, and without them a short secret is not found under its name.
        if isinstance(value, dict | list) and learn_from(value):
            return f"{key}={MASK}"
    return f"{key}={redact(text)}"
