"""What does one journey look like, roll by roll?"""

from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.errors import InputError
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given
    from simcore.results.story import Story

JOURNEY = o.Option[o.Count | None]("journey", "K", "This journey. The first is 0.")
WORST = o.Text("worst", "METRIC", "The one with the highest.")
TYPICAL = o.Text("typical", "METRIC", "One with the median.")


@command(*o.SCENARIO, JOURNEY, WORST, TYPICAL, *o.SAMPLING, output=o.PRINTED)
def tell(given: "Given") -> "Story":
    """Tell a journey by its number, or the one of `n` that is highest, or median, in a metric."""
    from simcore.questions.method import whole_number
    from simcore.results.story import Story, chosen_story
    from simcore.vector.rng import MAX_JOURNEYS

    journey, worst, typical = given[JOURNEY], given[WORST], given[TYPICAL]
    if (journey is not None) + bool(worst) + bool(typical) > 1:
        raise InputError("give only one of --journey, --worst and --typical.")
    asked, sampling = given.request, given.method(100_000).sampling
    if metric := worst or typical:
        return chosen_story(asked, sampling, metric, is_typical=bool(typical))
    number = whole_number("journey", journey or 0, 0, MAX_JOURNEYS - 1)
    return Story(asked.also(journey=number, seed=sampling.seed))
