"""A tune on the terminal."""

from robots.render.terminal import console, table
from robots.render.text import printable
from robots.tuning.calibrate.tuned import Tuned


def print_tuned(tuned: Tuned) -> None:
    screen, plan = console(), tuned.plan
    verdict = f"Tuned {plan.levels} levels" if tuned.passed else "NOT FIT FOR USE"
    screen.print(printable(f"{verdict}: {tuned.game}, {tuned.battles:,} battles, {tuned.draws:,} draws."))
    for finding in tuned.findings:
        screen.print(printable(f"{'Warning: ' * finding.is_warning}{finding.message}"))
    if tuned.levels:
        rows = [
            [row.level, f"{row.multiplier:#.4g}", f"{row.low:#.4g} to {row.high:#.4g}"]
            + [f"{rate:.0%}" for rate in row.win_rates.values()]
            for row in tuned.levels
        ]
        screen.print("", table(["level", "multiplier", "95% interval", *plan.players], rows, 0), "")
        places = ", ".join(f"{player} at {level:.1f}" for player, level in tuned.settles_at.items())
        screen.print(printable(f"Players win {plan.target:.0%} at these levels: {places}."))
    for check in tuned.checks:
        outcome = f"{check.player} won {check.wins} of {check.games} fresh battles"
        screen.print(
            printable(f"Level {check.level}: {outcome}; {check.predicted * check.games:.0f} predicted.")
        )
    files = "levels.json, levels.csv and report.html" if tuned.levels else "report.html, and no table,"
    screen.print(printable(f"Wrote {files} in {tuned.folder}"))
