"""The leaves of the tree that chooses a card and a place. An action fails if it finds nothing to play."""

from math import hypot

from robots.ai import Leaves
from server_stub.bot.board import Sighting
from server_stub.bot.thought import Thought

TACTICS = Leaves()

# Units this close to one another fight as a group.
GROUP_RADIUS = 4.0
# How far behind the front a back or splash unit is put.
SUPPORT_GAP = 2.5
# How far in front of a tower an attacker is met, which keeps the fight under the tower's arrows.
GUARD_GAP = 2.0
# What each attacker after the first adds to the defence rating of a splash unit.
SPLASH_BONUS = 1.0


def _around(centre: Sighting, units: list[Sighting], radius: float) -> list[Sighting]:
    x, y = centre.x, centre.y
    return [unit for unit in units if hypot(unit.x - x, unit.y - y) <= radius]


def _health(units: list[Sighting]) -> float:
    return sum(unit.hp for unit in units)


def _middle(thought: Thought, units: list[Sighting]) -> tuple[float, float]:
    x = sum(unit.x for unit in units) / len(units)
    return x, thought.board.depth(sum(unit.y for unit in units) / len(units))


def _best_attacker(thought: Thought) -> str:
    return max(thought.troops, key=lambda card: thought.opinions[card].attack)


def _join(thought: Thought, group: list[Sighting]) -> bool:
    if not (group and thought.troops):
        return False
    card = _best_attacker(thought)
    x, depth = _middle(thought, group)
    thought.play(card, x, depth + 1 if thought.opinions[card].role == "front" else depth - 1)
    return True


def _not_across(thought: Thought, beyond: float) -> list[Sighting]:
    """Allies that a new unit can still catch up with."""
    board = thought.board
    limit = board.deploy_depth + beyond
    return [unit for unit in thought.allies if unit.kind != "building" and board.depth(unit.y) <= limit]


@TACTICS.condition
def slips(thought: Thought) -> bool:
    """True as often as the profile makes mistakes."""
    return thought.random.random() < thought.profile.mistakes


@TACTICS.condition
def energy_reaches(thought: Thought, amount: float) -> bool:
    """The bot has at least this much energy."""
    return thought.board.energy >= amount


@TACTICS.action
def play_anything(thought: Thought) -> None:
    """Play any affordable card at any legal place."""
    board, random = thought.board, thought.random
    card = random.choice(thought.affordable)
    deepest = board.length if card in board.spells else board.deploy_depth
    thought.play(card, random.uniform(0, board.width), random.uniform(0, deepest))


@TACTICS.action
def cast_spell(thought: Thought, at_least: int) -> bool:
    """Cast a spell where it covers most units, if that is `at_least` enemies, or wounded allies to help."""
    for card in thought.affordable:
        if card not in thought.board.spells:
            continue
        opinion = thought.opinions[card]
        units = thought.enemies if opinion.role != "help" else [u for u in thought.allies if u.hp < u.max_hp]
        if len(units) >= at_least:
            covered = max((_around(unit, units, opinion.radius) for unit in units), key=len)
            if len(covered) >= at_least:
                thought.play(card, *_middle(thought, covered))
                return True
    return False


@TACTICS.action
def defend(thought: Thought, within: float, margin: float) -> bool:
    """Meet the nearest attack `within` tiles of its end, unless defenders have `margin` times its health."""
    board = thought.board
    if not (thought.troops and thought.enemies and thought.own_towers):
        return False
    leader = min(thought.enemies, key=lambda unit: board.depth(unit.y))
    if board.depth(leader.y) > within:
        return False
    attackers = _around(leader, thought.enemies, GROUP_RADIUS)
    if _health(_around(leader, thought.allies, GROUP_RADIUS + GUARD_GAP)) >= margin * _health(attackers):
        return False

    def worth(card: str) -> float:
        opinion = thought.opinions[card]
        return opinion.defence + (SPLASH_BONUS * (len(attackers) - 1) if opinion.role == "splash" else 0.0)

    card = max(thought.troops, key=worth)
    tower = min(thought.own_towers, key=leader.distance_to)
    depth = min(board.depth(tower.y) + GUARD_GAP, board.depth(leader.y))
    if thought.opinions[card].role != "front":
        depth -= SUPPORT_GAP
    thought.play(card, (tower.x + leader.x) / 2, depth)
    return True


@TACTICS.action
def escort_hero(thought: Thought, beyond: float) -> bool:
    """Put the best attacker by a hero who is no more than `beyond` tiles past the deployment line."""
    return _join(thought, [unit for unit in _not_across(thought, beyond) if unit.kind == "hero"][:1])


@TACTICS.action
def join_group(thought: Thought, beyond: float) -> bool:
    """Put the best attacker by the sturdiest group no more than `beyond` tiles past the deployment line."""
    allies = _not_across(thought, beyond)
    return bool(allies) and _join(thought, _around(max(allies, key=lambda u: u.hp), allies, GROUP_RADIUS))


@TACTICS.action
def open_attack(thought: Thought, depth: float) -> bool:
    """Start an attack on the weakest enemy tower, this far from its own end."""
    if not (thought.troops and thought.enemy_towers):
        return False
    thought.play(_best_attacker(thought), min(thought.enemy_towers, key=lambda tower: tower.hp).x, depth)
    return True
