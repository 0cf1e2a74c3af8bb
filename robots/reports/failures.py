"""An error's examples and their histories in words, for the report, the terminal and `trace --from`.

The lines hold servers' text as it came. Whoever shows them makes them harmless.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from robots.metrics import figures
from robots.metrics.run import Run
from robots.metrics.slice import ErrorGroup, Example
from robots.render.text import command_line

_DEPTHS = {"state": 0, "connect": 0, "row": 1}
_DETAIL = 2
_BRIEF_LINES = 4
_BRIEF_CHARS = 150
_OTHERS_LISTED = 30


def as_argument(path: str | Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)


def trace_command(folder: Path, number: int | None = None) -> str:
    error = [] if number is None else ["--error", str(number)]
    return command_line(["sparring", "trace", "--from", as_argument(folder), *error])


def replay_command(
    folder: Path, number: int, robot: str | None, scenario: str, host: str | None, settings: Sequence[str]
) -> str:
    words = [
        "sparring",
        "trace",
        as_argument(scenario),
        "--from",
        as_argument(folder),
        "--error",
        str(number),
    ]
    words += ["--robot", robot] if robot else []
    words += ["--host", host] if host else []
    return command_line([*words, *(word for setting in settings for word in ("--set", setting))])


def title(number: int, group: ErrorGroup) -> str:
    return (
        f"Error {number}, {figures.counted(group.count, 'time')}: {group.kind} {group.name}: {group.message}"
    )


def when(example: Example) -> str:
    """Empty for a run that kept no rounds."""
    if example.round is None:
        return ""
    if example.moment == "state":
        return f"in round {example.round}"
    place = f"after round {example.round}" if example.round else "before its first round"
    return place + " while logging out" * (example.moment == "logout")


def who_and_when(example: Example) -> str:
    text = f"robot {example.robot} ({example.type})"
    if example.at_s is not None:
        text += f" at {example.at_s:.3f} s, {when(example)}"
    return text + (f", state {example.state}" if example.state and example.moment == "state" else "")


def history_lines(run: Run, group: ErrorGroup, example: Example) -> list[str]:
    """As a trace prints them, with times on the run's clock. The error itself is the last."""
    at_s, lines = example.at_s or 0.0, []
    for event in run.histories[example.history].events(example.round or 0):
        text = f"round {event.round}: {event.text}" if event.label.kind == "state" else event.text
        lines.append(_line(at_s - event.age_s, _DEPTHS.get(event.label.kind, _DETAIL), text))
    return [*lines, _line(at_s, _DETAIL, f"FAILED {group.kind} {group.name}: {example.message}")]


def in_brief(run: Run, folder: Path) -> list[str]:
    """The commonest error that has an example."""
    for number, group in enumerate(run.totals.commonest_errors(), 1):
        for example in group.examples[:1]:
            recent = [f"  {line[:_BRIEF_CHARS]}" for line in example.recent[-_BRIEF_LINES:]]
            heading = f"Error {number} was met by {who_and_when(example)}{', after:' if recent else '.'}"
            return [heading, *recent, f"Its history: {trace_command(folder, number)}"]
    return []


def offline_lines(run: Run, number: int, group: ErrorGroup, example: Example) -> Iterator[str]:
    place = f", at {example.row}" if example.row else ""
    yield f"Met by {who_and_when(example)}{place}; seed {run.plan.seed}."
    if example.history in run.histories:
        yield "Times are seconds into the run. Of the bodies that vary, only the newest are kept."
        yield ""
        yield from history_lines(run, group, example)
    else:
        reason = (
            "This run is from a Sparring that kept no histories, times or rounds"
            if example.round is None
            else "The run kept no history of this robot"
        )
        yield f"{reason}. It has only the last messages:"
        yield ""
        yield from (f"  {line}" for line in example.recent)
        yield f"  FAILED {group.kind} {group.name}: {example.message}"
    if others := [each for each in group.examples if each.robot != example.robot]:
        yield ""
        yield f"Other robots that met error {number}, for --robot:"
        yield from (f"  {who_and_when(each)}" for each in others)


def other_errors(run: Run, number: int) -> Iterator[str]:
    others = [each for each in enumerate(run.totals.commonest_errors(), 1) if each[0] != number]
    if others:
        yield ""
        yield "Other errors, for --error:"
    for other, group in others[:_OTHERS_LISTED]:
        yield f"  {other:>3}  {group.count:,} x {group.kind} {group.name}: {group.message[:_BRIEF_CHARS]}"
    if len(others) > _OTHERS_LISTED:
        yield f"  and {len(others) - _OTHERS_LISTED:,} more, which summary.json numbers"


def _line(at_s: float, depth: int, text: str) -> str:
    return f"{max(at_s, 0.0):8.3f}  {'  ' * depth}{text}"
