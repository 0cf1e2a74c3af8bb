"""A world with a hand-wound clock, and content written in the test that uses it."""

from textwrap import dedent

from server_stub.rules.buffs import add_buff, run_timers
from server_stub.rules.damage import Hit, deal
from server_stub.rules.skills import cast_skill
from server_stub.rules.unit import Unit
from server_stub.rules.world import World

DUMMY = "dummy: {attributes: {max_hp: 100, attack: 10}}\n"


def write_content(folder, **files):
    for name in ("attributes", "buffs", "skills", "units", *files):
        (folder / f"{name}.yaml").write_text(dedent(files.get(name, "")).lstrip("\n"), encoding="utf-8")
    return folder


class Yard(World):
    clock = 0

    def now(self, unit):
        return self.clock

    def make_unit(self, uid, spec, side, attributes):
        return Unit(uid, spec, side, attributes)

    def line_up(self, *sides):
        """One dummy, with 100 health and 10 attack, for each side given."""
        return [self.spawn("dummy", side) for side in sides]

    def give(self, unit, *buff_ids, source=None):
        for buff_id in buff_ids:
            add_buff(self, unit, buff_id, source or unit)
            self.settle()

    def strike(self, source, target, amount, element="physical"):
        deal(self, Hit(source, target, amount, element))
        self.settle()

    def use(self, caster, skill_id, *targets):
        cast_skill(self, caster, skill_id, targets or None)
        self.settle()

    def wait(self, steps):
        for _ in range(steps):
            self.clock += 1
            for unit in tuple(self.living):
                if self.clock >= unit.next_due:
                    run_timers(self, unit)
            self.settle()


def held(unit):
    return [buff.spec.id for buff in unit.buffs]
