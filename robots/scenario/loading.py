"""A scenario file in, a checked Scenario out."""

import gc
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from robots.behaviour.definitions import MAIN, Playbook
from robots.files import Document, InputError, Problem, Problems, load_yaml, quote, validate
from robots.metrics.outline import Outline
from robots.metrics.plan import Threshold
from robots.scenario.account_table import Account, TableSummary
from robots.scenario.accounts import accounts_of_master, read_accounts
from robots.scenario.cells import refuse_leading_zeros
from robots.scenario.crosschecks import check_references, used_columns
from robots.scenario.delays import check_delays
from robots.scenario.encodings import Encodings
from robots.scenario.endpoints import LAUNCH_PORT, build_endpoints
from robots.scenario.field_reads import check_field_reads
from robots.scenario.filling import fill_settings
from robots.scenario.finding import DEFAULT_FILE, find_scenario
from robots.scenario.fingerprint import fingerprint
from robots.scenario.importing import import_plugins
from robots.scenario.links import Links
from robots.scenario.load_spec import LaunchSpec, LoadSpec, MetricsSpec
from robots.scenario.metrics_files import check_metrics_files
from robots.scenario.outlining import outline
from robots.scenario.path_tables import read_path_tables
from robots.scenario.pushes import (
    build_push_measures,
    build_push_rules,
    check_push_measures,
    with_rhythms,
)
from robots.scenario.reach import check_reach
from robots.scenario.robot_types import build_robot_types
from robots.scenario.settings import apply_host, apply_settings
from robots.scenario.source import Source
from robots.scenario.spec import FORMAT, ScenarioSpec, TargetSpec
from robots.scenario.thresholds import build_thresholds
from robots.scenario.unused_settings import check_unused_settings
from robots.scenario.walking import build_walking, check_walking
from robots.system.secrets import add_names, redact, remember_in
from robots.verdict.soak_spec import SoakSpec


@dataclass(frozen=True)
class Scenario:
    name: str
    path: Path
    # The command line's changes, with which a worker loads the same scenario.
    host: str | None
    settings: tuple[str, ...]
    playbook: Playbook
    load: LoadSpec
    launch: LaunchSpec | None
    metrics: MetricsSpec | None
    thresholds: tuple[Threshold, ...]
    soak: SoakSpec
    outline: Outline
    # All that it was loaded from, the scenario first.
    files: tuple[Path, ...]
    # The same without the accounts, unless their workbook also holds something else.
    worker_files: tuple[Path, ...]
    fingerprint: str
    warnings: tuple[Problem, ...]

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def url(self) -> str:
        """The target's, with `$port` and other values not filled yet."""
        return self.playbook.endpoints[MAIN].url


def load_scenario(
    path: str | Path | None = None,
    *,
    host: str | None = None,
    settings: Sequence[str] = (),
    accounts: TableSummary | None = None,
) -> Scenario:
    """Load a scenario, or the starter. Raises InputError with every mistake, and then the warnings.

    A worker gives the `accounts` that its master has read, in place of their file.
    """
    problems = Problems()
    try:
        with _no_garbage_collection():
            return _load(find_scenario(path), host, tuple(settings), accounts, problems)
    except InputError as error:
        raise InputError(_without_secrets([*error.problems, *problems.warnings])) from None


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """What a load makes is kept, so each collection would walk a large table's rows to free nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # This moves all of it to the oldest generation, which spares it the next young collections too.
        gc.freeze()
        gc.unfreeze()
        if was_enabled:
            gc.enable()


def _without_secrets(problems: Sequence[Problem]) -> tuple[Problem, ...]:
    return tuple(replace(problem, message=redact(problem.message)) for problem in problems)


def _load(
    path: Path, host: str | None, settings: tuple[str, ...], accounts: TableSummary | None, problems: Problems
) -> Scenario:
    written = apply_settings(_read(path, problems), settings, problems)
    source = Source(apply_host(written, host) if host else written, path.parent, problems, [path])
    spec = _validated(source)
    add_names(spec.secrets)
    remember_in(spec.vars)
    target = source.salvage(TargetSpec, "target")
    name = spec.name or (path.resolve().parent.name if path.name == DEFAULT_FILE else path.stem)

    imported = import_plugins(spec.plugins, source)
    source.encodings = _encodings(spec, source)
    links = Links(source, read_path_tables(spec.tables, imported, source), imported)
    playbook = _playbook(name, spec, target, accounts, links)
    named = links.unchecked_words()
    check_delays(playbook, named, links)
    check_references(playbook, named, links)
    check_walking(playbook, links)
    check_field_reads(playbook, named, links)
    thresholds = build_thresholds(playbook, check_reach(playbook, named, links), named, links)
    check_push_measures(playbook, links)
    _check_numbers(playbook, spec.load, source)
    source.encodings.refuse_unused(source.document, problems)
    check_metrics_files(target.metrics, source)
    check_unused_settings(playbook, links)
    problems.raise_if_any()

    # Not resolved: a file reached through a link must keep its place beside the scenario.
    needed = [file.absolute() for file in source.files]
    files = tuple(dict.fromkeys(needed))
    if spec.accounts and spec.accounts.file and accounts is None:
        needed.remove((source.folder / spec.accounts.file).absolute())
    is_metrics_launched = target.metrics and LAUNCH_PORT.search(target.metrics.url)
    return Scenario(
        name=name,
        path=files[0],
        host=host,
        settings=settings,
        playbook=playbook,
        load=spec.load,
        launch=target.launch,
        metrics=None if host and is_metrics_launched else target.metrics,
        thresholds=tuple(thresholds),
        soak=spec.soak,
        outline=outline(playbook, links.tables),
        files=files,
        worker_files=tuple(dict.fromkeys(needed)),
        fingerprint=fingerprint(written, links.tables, source),
        warnings=_without_secrets(problems.warnings),
    )


def _read(path: Path, problems: Problems) -> Document:
    is_sheet = path.suffix.lower() in (".csv", ".xlsx")
    document = Document(path, []) if is_sheet else load_yaml(path, problems)
    if not isinstance(document.data, dict):
        advice = (
            " A path table is listed under a scenario's `tables`." if isinstance(document.data, list) else ""
        )
        raise InputError.at(document.locate(), f"a scenario is a mapping with `target` and `robots`.{advice}")
    version = document.get("format")
    if isinstance(version, int) and version > FORMAT:
        message = (
            f"this is format {version}, and this Sparring reads up to format {FORMAT}. Upgrade Sparring."
        )
        raise InputError.at(document.locate("format"), message)
    for keys in (("vars",), ("accounts", "pattern")):
        with problems.collecting():
            refuse_leading_zeros(document, *keys)
    return document


def _validated(source: Source) -> ScenarioSpec:
    unfilled = fill_settings(source)
    found = Problems()
    validate(ScenarioSpec, source.document, found, subject="the scenario")
    for problem in found.errors:
        # A `$value` that could not be filled is of the wrong kind as well, which is no news.
        if not any(quote(text) in problem.message for text in unfilled):
            source.problems.add(problem.location, problem.message)
    return source.salvage(ScenarioSpec)


def _encodings(spec: ScenarioSpec, source: Source) -> Encodings:
    if source.document.get("encoding") is not None and not source.is_sound("encoding"):
        return Encodings(mistake=InputError(source.problems.errors))
    if isinstance(spec.encoding, dict):
        return Encodings(by_file=spec.encoding)
    return Encodings(shared=spec.encoding)


def _playbook(
    name: str, spec: ScenarioSpec, target: TargetSpec, summary: TableSummary | None, links: Links
) -> Playbook:
    measures = build_push_measures(spec.pushes)
    endpoints = with_rhythms(build_endpoints(target, spec.vars, links), measures)
    types = build_robot_types(links)
    accounts: Sequence[Account] | None = None
    if spec.accounts:
        with links.source.problems.collecting():
            if summary and spec.accounts.file:
                accounts = accounts_of_master(spec.accounts.file, summary, links.source)
            else:
                used = used_columns(links.tables.rows, links)
                accounts = read_accounts(spec.accounts, used, spec.vars, links.source)
    return Playbook(
        name=name,
        types=types,
        rows=links.tables.rows,
        endpoints=endpoints,
        push_rules=build_push_rules(spec.pushes),
        push_measures=measures,
        push_handlers=links.imported.plugins.push_handlers,
        accounts=accounts,
        vars=spec.vars,
        plugin_files=links.imported.files,
        walking=build_walking(spec.walking, links),
    )


def _check_numbers(playbook: Playbook, load: LoadSpec, source: Source) -> None:
    """Only warnings, since -u may change the number of robots."""
    users = max((stage.users for stage in load.stages), default=load.users)
    if load.warmup >= (load.length_s or math.inf):
        source.warn(("load", "warmup"), "the warm-up leaves nothing of the run to judge.")
    if load.arrivals and load.arrivals.max_users:
        users = load.arrivals.max_users
    elif not load.model_fields_set & {"users", "stages"}:
        return
    elif playbook.accounts is not None and len(playbook.accounts) < users:
        source.warn(("accounts",), f"there are {len(playbook.accounts)} accounts for {users} robots.")
    for kind in playbook.types.values():
        if kind.party and kind.party.size > users:
            message = f"a party of {kind.party.size} cannot form from {users} robots."
            source.warn(("robots", kind.name, "party"), message)
