"""A tune on the terminal."""

import shlex

from robots.render.terminal import console, table
from robots.render.text import printable
from robots.tuning.calibrate.tuned import Tuned
from robots.tuning.calibrate.wording import describe_contexts, describe_steps, level_table, settling_places
from robots.tuning.knobs import spell
from robots.tuning.plan import Side


def print_tuned(tuned: Tuned) -> None:
    screen, plan = console(), tuned.plan
    verdict = f"Tuned {len(tuned.levels)} levels" if tuned.passed else "NOT FIT FOR USE"
    screen.print(printable(f"{verdict}: {tuned.game}, {tuned.battles:,} battles, {tuned.draws:,} draws."))
    for finding in tuned.findings:
        screen.print(printable(f"{'Warning: ' * finding.is_warning}{finding.message}"))
    if tuned.levels:
        screen.print("", table(*level_table(tuned), 0), "")
        places = ", ".join(f"{player} {place}" for player, place in settling_places(tuned).items())
        lines = [describe_steps(tuned), f"Where players win {plan.target:.0%}: {places}."]
        screen.print(*map(printable, lines + describe_contexts(tuned)), sep="\n")
    for check in tuned.checks:
        outcome = f"{Side(check.player, check.context)} won {check.wins} of {check.games} fresh battles"
        place = f"At {spell(check.value, 4)} (nearest to level {check.level})"
        screen.print(printable(f"{place}: {outcome}; {check.predicted * check.games:.0f} predicted."))
    if tuned.folder is None:
        screen.print("Wrote nothing. The folder keeps its earlier table and settings.")
        return
    files = "levels.json, levels.csv and report.html" if tuned.levels else "report.html, and no table,"
    screen.print(printable(f"Wrote {files} in {tuned.folder}"))
    screen.print(
        printable(f"To use these battles with other settings, add --refit {shlex.quote(str(tuned.folder))}")
    )
