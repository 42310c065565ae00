"""The commands that play a game and say what happens."""

from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.errors import InputError
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.request import Given
    from simcore.results.cascades import Cascades
    from simcore.results.description import Description
    from simcore.results.grid import Grid
    from simcore.results.readings import ByReading
    from simcore.results.story import Story
    from simcore.results.trip import Trip


@command(
    *o.SCENARIO, *o.FIGURES, o.WHERE, o.EXACT, o.READINGS, o.PREP, *o.SAMPLING, output=o.CHARTED
)
def run(given: "Given") -> "Trip | ByReading":
    """What happens on this trip?

    Play one scenario many times, or solve it exactly.
    """
    from simcore.results.trip import Trip

    if given[o.PREP] and given[o.READINGS]:
        raise InputError("give --prep or --readings, not both.")
    asked = given.request.alone(given.request.scenario).also(prep=given[o.PREP])
    if not given[o.READINGS]:
        return Trip(asked, given.wanted(100_000))
    from simcore.results.readings import ByReading

    return ByReading(asked, given.wanted(100_000))


@command(
    *o.SCENARIO,
    o.SCENARIOS,
    *o.FIGURES,
    o.WHERE,
    o.EXACT,
    o.READINGS,
    *o.SAMPLING,
    output=o.CHARTED,
)
def sweep(given: "Given") -> "Grid | ByReading":
    """How does that change across a grid?

    Play every combination of the settings that are given as lists or ranges.
    """
    from simcore.results.grid import Grid

    if not given[o.READINGS]:
        return Grid(given.request, given.wanted(10_000))
    from simcore.results.readings import ByReading

    return ByReading(given.request, given.wanted(10_000))


JOURNEY = o.Option[o.Count | None]("journey", "K", "This journey. The first is 0.")
WORST = o.TextOption("worst", "METRIC", "The one with the highest.")
TYPICAL = o.TextOption("typical", "METRIC", "One with the median.")


@command(*o.SCENARIO, JOURNEY, WORST, TYPICAL, o.WHERE, *o.SAMPLING, output=o.PRINTED)
def tell(given: "Given") -> "Story":
    """What does one journey look like, roll by roll?

    Tell a journey by its number, or the one of `n` that is highest, or median, in a metric.
    """
    from simcore.questions.wanted import whole_number
    from simcore.results.story import Story, chosen_story, first_story
    from simcore.vector.rng import MAX_JOURNEYS

    journey, worst, typical = given[JOURNEY], given[WORST], given[TYPICAL]
    if (journey is not None) + bool(worst) + bool(typical) > 1:
        raise InputError("give only one of --journey, --worst and --typical.")
    asked, method = given.request, given.method(100_000)
    if metric := worst or typical:
        return chosen_story(asked, method.sampling, metric, bool(typical), where=method.where)
    number = whole_number("journey", journey or 0, 0, MAX_JOURNEYS - 1)
    if method.where:
        return first_story(asked, method, method.where, number)
    return Story(asked.also(journey=number, seed=method.sampling.seed))


@command(*o.GAME, output=o.PRINTED)
def describe(given: "Given") -> "Description":
    """What can I set and measure? Which tables are in force?

    List a system's settings, metrics and tables, and what effects can name.
    """
    from simcore.results.description import Description

    return Description(given.request)


SETBACK = o.TextOption("setback", "NAME", "The tally or state that counts as bad luck.")
RUNAWAY = o.FlagOption("runaway", "", "Add a map of where journeys never arrive.", False)


@command(*o.SCENARIO, SETBACK, RUNAWAY, *o.SAMPLING, output=o.CHARTED)
def cascades(given: "Given") -> "Cascades":
    """Does bad luck feed itself, and which first blunder starts it?

    Measure how setbacks bring on more, against the same dice without them.
    """
    from simcore.results.cascades import Cascades

    return Cascades(given.request, given.method(100_000), given[SETBACK], given[RUNAWAY])
