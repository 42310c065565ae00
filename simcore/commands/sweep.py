"""How does that change across a grid?"""

from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given
    from simcore.results.grid import Grid
    from simcore.results.readings import ByReading


@command(*o.SCENARIO, *o.FIGURES, o.EXACT, o.READINGS, *o.SAMPLING, output=o.CHARTED)
def sweep(given: "Given") -> "Grid | ByReading":
    """Play every combination of the settings that are given as lists or ranges."""
    from simcore.results.grid import Grid
    from simcore.results.readings import ByReading

    return (ByReading if given[o.READINGS] else Grid)(given.request, given.wanted(10_000))
