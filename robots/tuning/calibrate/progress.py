"""How far a tune has come: a bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import MofNCompleteColumn, Progress

from robots.render.terminal import console

LOG_EVERY_S = 15.0


@contextmanager
def showing_progress(total: int) -> Iterator[Callable[[str, int], None]]:
    screen = console(stderr=True)
    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=screen,
        transient=True,
        disable=not screen.is_terminal,
    )
    task = bar.add_task("starting", total=total)
    last_stage, resumed, logged_at = "", 0, 0.0

    def tell_resumed() -> None:
        if last_stage == "resuming":
            screen.print(f"Resumed: {resumed:,} battles were read from the journal.")

    def show(stage: str, done: int) -> None:
        nonlocal last_stage, resumed, logged_at
        bar.update(task, description=stage, completed=done)
        if stage == "resuming":
            resumed = done
            bar.reset(task, completed=done)
        elif stage != last_stage or time.monotonic() - logged_at > LOG_EVERY_S:
            tell_resumed()
            logged_at = time.monotonic()
            if not screen.is_terminal:
                left_s = bar.tasks[0].time_remaining
                left = f", about {left_s:.0f} s left" if left_s else ""
                screen.print(f"{stage}: {done:,} of {total:,} battles{left}")
        last_stage = stage

    with bar:
        yield show
        tell_resumed()
