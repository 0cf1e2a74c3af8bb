"""All that the bot knows before a battle, read from one folder and shared by every brain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

from robots.ai import Tree, load_trees
from robots.files import InputError, Location, Problems, load_yaml, validate
from server_stub.bot.knowledge import Opinion, Profile
from server_stub.bot.moments import MOMENTS
from server_stub.bot.tactics import TACTICS

BOT_FOLDER = Path(__file__).parents[1] / "content" / "lane" / "bot"
DECK_SIZE = 8
# One of this many best cards is taken, so that decks are sound without being all alike.
SHORTLIST = 2
NO_OPINION = Opinion()


@dataclass(frozen=True)
class Playbook:
    profiles: Mapping[str, Profile]
    opinions: Mapping[str, Opinion]
    think: Tree
    # By the id of a hero's manual skill.
    moments: Mapping[str, Tree]

    def opinion(self, card: str) -> Opinion:
        return self.opinions.get(card, NO_OPINION)


def load_playbook(folder: Path) -> Playbook:
    """Raises InputError, with the file and line of each mistake."""
    problems = Problems()
    profiles = validate(dict[str, Profile], load_yaml(folder / "profiles.yaml"), problems)
    opinions = validate(dict[str, Opinion], load_yaml(folder / "opinions.yaml"), problems)
    problems.raise_if_any()
    trees = load_trees(folder / "think.yaml", TACTICS)
    if "think" not in trees:
        raise InputError.at(Location(folder / "think.yaml"), 'there is no tree "think" to start from.')
    return Playbook(
        profiles or {}, opinions or {}, trees["think"], load_trees(folder / "moments.yaml", MOMENTS)
    )


@cache
def default_playbook() -> Playbook:
    return load_playbook(BOT_FOLDER)


def draft_deck(random: Random, offered: Sequence[str] | None = None) -> list[str]:
    """One of the two best attack cards, one of the two best defence cards, and the rest at random."""
    playbook = default_playbook()
    left = list(playbook.opinions if offered is None else offered)
    deck = []
    for rating in (lambda card: playbook.opinion(card).attack, lambda card: playbook.opinion(card).defence):
        deck.append(random.choice(sorted(left, key=rating, reverse=True)[:SHORTLIST]))
        left.remove(deck[-1])
    return deck + random.sample(left, DECK_SIZE - len(deck))
