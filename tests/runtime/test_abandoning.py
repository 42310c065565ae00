import numpy as np

from simcore.compiler.measure import quantity
from simcore.compiler.watch import Watch, Watcher
from simcore.runtime.runner import play_block
from tests.helpers import house, scenario

WALK = """
name = "walk"
tallies = ["days", "steps"]
choices.rest = false
rules.journey = '''
while days < 5:
    days += 1 + choose rest
    repeat 3: steps += 1d2 > 0
'''
"""


class GivingUp(Watcher):
    watch = Watch(choices=True)

    def decides(self, seen):
        self.abandoned = np.array([True, False])


def test_an_abandoned_journey_finishes_its_round_and_leaves_the_loop_that_asks():
    trip = scenario(house(WALK))
    days, steps = (quantity(trip.rulebook, name) for name in ("days", "steps"))
    played = play_block([trip], range(2), 0, [days, steps], GivingUp)
    assert (played[days].tolist(), played[steps].tolist()) == ([1, 5], [3, 15])
