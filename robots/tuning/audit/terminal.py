"""An audit on the terminal."""

from rich.console import Console

from robots.files import quote
from robots.metrics.figures import counted
from robots.render.terminal import console, table
from robots.render.text import printable
from robots.tuning.audit.auditing import Audit
from robots.tuning.audit.gaps import ContextAudit, label
from robots.tuning.audit.matchlog import rows_left_out

# The rest are in --json.
PINNED_SHOWN = 10
MAX_NAME_CHARS = 40
_GAP_VERDICTS = {
    "matters": "It matters.",
    "small": "It is too small to matter.",
    "unclear": "It may be luck.",
}


def print_audit(found: Audit) -> None:
    screen, streaks = console(), found.streaks
    players = counted(found.players, "player")
    screen.print(f"{found.games:,} wins and losses of {players}; {found.win_rate:.1%} were won.")
    if scoring := found.scoring:
        rule = "The lower wins." if scoring.lower_wins else "The higher wins; if not, add --lower-wins."
        sides = f"The player's score is {quote(scoring.player)} and the bot's is {quote(scoring.bot)}."
        screen.print(printable(f"{sides} {rule}"))
    if found.left_out:
        screen.print(rows_left_out(found.left_out))
    judged = any(row.verdict in ("harder", "easier", "no harder") for row in found.levels)
    calm = (
        "Nothing stands out."
        if judged
        else "Nothing stands out, but the log is too small to settle any step."
    )
    screen.print("\n".join(f"- {printable(finding)}" for finding in found.findings) or calm)

    screen.print("\nIs each level harder than the one before? Steps are in logits, allowing for who played.")
    steps = [
        [
            printable(row.name or row.level, MAX_NAME_CHARS),
            row.verdict,
            f"{row.games:,}",
            f"{row.win_rate:.1%}",
        ]
        + (["", ""] if row.step is None else [f"{row.step:+.2f}", f"{row.low:+.2f} to {row.high:+.2f}"])
        for row in found.levels
    ]
    screen.print(table(["level", "verdict", "games", "won", "step", "95% interval"], steps, 2))
    if found.unplayed_levels:
        screen.print(printable(f"No wins or losses at {', '.join(map(quote, found.unplayed_levels))}."))
    if found.mean_step is not None:
        screen.print(
            f"The mean step is {found.mean_step:+.2f}, with a standard error of {found.mean_step_error:.2f}."
        )
    if found.sparse_levels:
        order = ",".join(str(row.level) for row in found.levels)
        screen.print(
            "The level numbers are far apart, so a step is from one row to the next. "
            f"To state the ladder, list all its levels, as in --level-order {order}."
        )
    if found.games_fitted < found.games:
        what = "steps and offsets" if found.contexts else "steps"
        screen.print(f"The {what} come from a sample of {found.games_fitted:,} games.")
    for context in found.contexts:
        _print_context(screen, context)

    screen.print(f"\nPlayers pinned at an end: {len(found.pinned):,}")
    for end in ("bottom", "top"):
        there = [each for each in found.pinned if each.end == end]
        for each in there[:PINNED_SHOWN]:
            name = printable(each.player, MAX_NAME_CHARS)
            level = printable(each.level_name or each.level, MAX_NAME_CHARS)
            screen.print(f"  {name}: won {each.win_rate:.0%} of {each.games} recent games at level {level}")
        if len(there) > PINNED_SHOWN:
            screen.print(f"  and {len(there) - PINNED_SHOWN:,} more at the {end}; --json lists them all")

    holder = f", by {printable(streaks.longest_player, MAX_NAME_CHARS)}" if streaks.longest else ""
    screen.print(f"\nThe longest losing streak is {streaks.longest}{holder}.")
    rows = [
        [f"{n} or more", f"{count:,}", f"{streaks.expected[n]:,.1f}"] for n, count in streaks.at_least.items()
    ]
    screen.print(table(["losses in a row", "streaks", "expected at the target"], rows))

    screen.print(
        f"\nAre players near the target of {found.target:.0%}? Spread is how much they differ, beyond luck."
    )
    cohorts = [
        [
            f"{each.name}, games {each.first_game}{f'-{each.last_game}' if each.last_game else ' on'}",
            f"maybe {each.verdict}" if each.in_doubt else each.verdict,
            f"{each.games:,}",
            f"{each.win_rate:.1%}",
            f"{each.low:.1%} to {each.high:.1%}",
            f"{each.spread:.1%}",
        ]
        for each in found.cohorts
    ]
    screen.print(table(["players", "verdict", "games", "won", "95% interval", "spread"], cohorts, 2))


def _print_context(screen: Console, context: ContextAudit) -> None:
    answer = "An offset is the logits it adds to the player's chance, allowing for who played and the level."
    if context.note:
        answer = f"The log cannot say: {context.note}."
    screen.print("\n" + printable(f"Does {quote(context.column)} matter? {answer}"))
    if len(context.rows) < 2:
        return
    unnamed = {"pooled": f"({counted(context.pooled, 'other')})", "empty": "(empty)"}
    headings = [printable(context.column, MAX_NAME_CHARS), "games", "won", "offset", "95% interval"]
    rows = [
        [printable(row.name or unnamed[row.kind], MAX_NAME_CHARS), f"{row.games:,}", f"{row.win_rate:.1%}"]
        + (
            ["", row.note or ""]
            if row.offset is None
            else [f"{row.offset:+.2f}", f"{row.low:+.2f} to {row.high:+.2f}"]
        )
        for row in context.rows
    ]
    width = 3 if context.note else len(headings)
    screen.print(table(headings[:width], [row[:width] for row in rows]))
    if gap := context.gap:
        which = "The gap" if len(context.rows) == 2 else "The clearest gap"
        size = f"{gap.logits:.2f} logits ({gap.low:+.2f} to {gap.high:+.2f})"
        pair = f"{label(gap.easier)} over {label(gap.harder)}"
        screen.print(printable(f"{which} is {size}, for {pair}. {_GAP_VERDICTS[gap.verdict]}"))
